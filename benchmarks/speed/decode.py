"""Decoding to encoder input, against a full decode and resize by Pillow or imagecodecs.

Usage: python -m benchmarks decode FOLDER_OF_LARGE_IMAGES
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

import imagecodecs
import numpy as np
from PIL import Image

from hilum.imaging.picture import picture_of
from hilum.imaging.read import read_picture

SIZE = 224


def with_pillow(path: Path, mode: str) -> np.ndarray:
    with Image.open(path) as image:
        return np.asarray(image.convert(mode).resize((SIZE, SIZE), Image.Resampling.BICUBIC))


def with_imagecodecs(path: Path) -> object:
    """A plain decode, then hilum's own resizing."""
    image = Image.fromarray(imagecodecs.imread(path))
    return picture_of([image if image.mode == "L" else image.convert("L")], SIZE, "")


READERS: dict[str, Callable[[Path], object]] = {
    "Pillow RGB": lambda path: with_pillow(path, "RGB"),
    "Pillow grey": lambda path: with_pillow(path, "L"),
    "imagecodecs": with_imagecodecs,
    "hilum": lambda path: read_picture(path, SIZE),
}


def best_milliseconds(path: Path, repeats: int) -> np.ndarray:
    """Each reader's least CPU time. They take turns, so that they share any noise."""
    times = np.empty((repeats, len(READERS)))
    for repeat in range(repeats):
        for column, read in enumerate(READERS.values()):
            start = time.process_time()
            read(path)
            times[repeat, column] = time.process_time() - start
    return 1000 * times.min(axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    options = parser.parse_args()
    totals: dict[str, np.ndarray] = {}
    largest_difference = 0.0
    for path in sorted(options.folder.iterdir()):
        picture = read_picture(path, SIZE)
        difference = np.abs(picture.frames[0] - with_pillow(path, "L").astype(float)).mean()
        largest_difference = max(largest_difference, difference)
        times = best_milliseconds(path, options.repeats)
        for group in ("all", picture.format):
            totals[group] = totals.get(group, 0) + times
    for group, (colour, grey, codecs, ours) in totals.items():
        print(
            f"{group:5} hilum {ours:4.0f} ms; Pillow to RGB {colour:4.0f} ms "
            f"({colour / ours:.1f}x); Pillow to grey {grey:4.0f} ms ({grey / ours:.1f}x); "
            f"imagecodecs {codecs:4.0f} ms ({codecs / ours:.1f}x)"
        )
    print(f"Largest mean difference from Pillow: {largest_difference:.2f} of 255 levels")


if __name__ == "__main__":
    main()
