"""How many augmented copies of real images are found, and which patients are joined without them.

python -m benchmarks copies
"""

import io
import time
from collections.abc import Callable

import numpy as np
import pandas as pd
from PIL import Image, ImageEnhance

from benchmarks.shared.tasks import data_folder, markdown
from hilum.checks.duplicates import picture_ids
from hilum.checks.fingerprint import fingerprint
from hilum.checks.neighbours import components
from hilum.checks.texture import miniature
from hilum.imaging.read import read_picture

TABLES = (
    "cohen/diagnosis",
    *(f"{name}/cases" for name in ("nih14", "ralo", "kermany", "covid-ct", "pocus")),
)
EACH = 60
RANDOM = np.random.default_rng(1)


def mirrored(image: Image.Image) -> Image.Image:
    return image.transpose(Image.Transpose.FLIP_LEFT_RIGHT)


def turned(image: Image.Image) -> Image.Image:
    return image.rotate(RANDOM.uniform(3, 20) * RANDOM.choice([-1, 1]), Image.Resampling.BILINEAR)


def cropped(image: Image.Image) -> Image.Image:
    kept = RANDOM.uniform(0.7, 0.92) * RANDOM.uniform(0.96, 1.04, 2)
    start = RANDOM.uniform(0, 1 - kept)
    return image.crop((*start * image.size, *(start + kept) * image.size))


def combined(image: Image.Image) -> Image.Image:
    return ImageEnhance.Brightness(cropped(turned(mirrored(image)))).enhance(
        RANDOM.uniform(0.75, 1.25)
    )


CHANGES: dict[str, Callable[[Image.Image], Image.Image]] = {
    "Mirrored": mirrored,
    "Quarter turns": lambda image: image.rotate(90 * RANDOM.integers(1, 4), expand=True),
    "Turned": turned,
    "Cropped": cropped,
    "Combined": combined,
}


def as_jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()


def summaries(sources: list) -> list[np.ndarray]:
    frames = [read_picture(source).frames[0] for source in sources]
    return [np.array(list(map(each, frames))) for each in (fingerprint, miniature)]


def patients_left(patients: np.ndarray, ids: np.ndarray) -> int:
    first = pd.Series(patients).groupby(ids).transform("first").to_numpy()
    return components(patients.max() + 1, np.stack([patients, first], axis=1)).max() + 1


def main() -> None:
    rows, everything = [], []
    for name in TABLES:
        table = pd.read_csv(path := data_folder() / f"{name}.csv")
        patients = pd.factorize(table.get("patient_id", table.index))[0]
        paths = [path.parent / each for each in table.image]
        clean = summaries(paths)
        chosen = RANDOM.choice(len(paths), (len(CHANGES), EACH), replace=False)
        files = [
            as_jpeg(change(Image.open(paths[at]).convert("L")))
            for change, own in zip(CHANGES.values(), chosen, strict=True)
            for at in own
        ]
        everything.append(list(map(np.concatenate, zip(clean, summaries(files), strict=True))))
        ids = picture_ids(*everything[-1])
        found = (ids[chosen] == ids[len(paths) :].reshape(chosen.shape)).mean(axis=1)
        rows.append(
            {"Table": path.parent.name}
            | {change: f"{share:.0%}" for change, share in zip(CHANGES, found, strict=True)}
            | {
                "Patient ids": patients.max() + 1,
                "After fingerprints": patients_left(patients, picture_ids(clean[0])),
                "After alignment": patients_left(patients, picture_ids(*clean)),
            }
        )
    print(markdown(rows))
    pooled = list(map(np.concatenate, zip(*everything, strict=True)))
    for step in 10, 1:
        started = time.process_time()
        count = len(picture_ids(*(each[::step] for each in pooled)))
        print(f"{count:,} pictures: {time.process_time() - started:.1f} s of CPU time")


if __name__ == "__main__":
    main()
