"""How the duplicate search grows from 10,000 fingerprints to 100,000.

Usage: python -m benchmarks duplicate_search FOLDER_OF_CHEST_FILMS

The fingerprints are simulated: drawn with the mean and covariance of the films' own, so that they
resemble each other as chests do. One in a hundred is a copy of another, changed as much as a
real film's is by halving its size and saving it at JPEG quality 50.
"""

import argparse
import io
import time
from pathlib import Path

import numpy as np
from PIL import Image

from hilum.checks.duplicates import picture_ids
from hilum.checks.fingerprint import fingerprint
from hilum.imaging.read import read_picture

SIZES = 10_000, 100_000
REPEATS = 3


def shrunk(film: Path) -> bytes:
    saved = io.BytesIO()
    with Image.open(film) as image:
        image.convert("L").reduce(2).save(saved, "JPEG", quality=50)
    return saved.getvalue()


def fingerprints(films: list[Path] | list[bytes]) -> np.ndarray:
    return np.array([fingerprint(read_picture(film).frames[0]) for film in films], np.float32)


def simulated(
    real: np.ndarray, damage: np.ndarray, count: int, random: np.random.Generator
) -> np.ndarray:
    """The last hundredth are copies of the first."""
    spread = (real - real.mean(axis=0)) / np.float32(np.sqrt(len(real)))
    drawn = real.mean(axis=0) + random.standard_normal((count, len(real)), np.float32) @ spread
    copies = count // 100
    drawn[-copies:] = drawn[:copies] + random.choice(damage, copies)
    return (drawn / np.linalg.norm(drawn, axis=1, keepdims=True)).astype(np.float16)


def measure(fingerprints: np.ndarray) -> float:
    seconds = []
    for _ in range(REPEATS):
        start = time.process_time()
        ids = picture_ids(fingerprints)
        seconds.append(time.process_time() - start)
    copies = len(ids) // 100
    found = int((ids[:copies] == ids[-copies:]).sum())
    false = len(ids) - len(np.unique(ids)) - found
    print(f"{len(ids):,}: {min(seconds):.2f} s of CPU, {found} of {copies} copies, {false} false")
    return min(seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("films", type=Path)
    films = sorted(parser.parse_args().films.iterdir())
    real = fingerprints(films)
    damage = fingerprints(list(map(shrunk, films))) - real
    random = np.random.default_rng(0)
    small, large = (measure(simulated(real, damage, count, random)) for count in SIZES)
    print(f"Ratio: {large / small:.1f}")


if __name__ == "__main__":
    main()
