"""Overlap of the lung crop's box with the box of a reference lung mask.

Usage: python -m benchmarks lung_crop TABLE_WITH_IMAGE_AND_MASK_COLUMNS
"""

import argparse
import csv
from pathlib import Path

import numpy as np

from hilum.imaging.lungs import lung_box
from hilum.imaging.read import read_picture


def filled(box: tuple[int, int, int, int], shape: tuple[int, ...]) -> np.ndarray:
    top, left, bottom, right = box
    area = np.zeros(shape, dtype=bool)
    area[top:bottom, left:right] = True
    return area


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path)
    table = parser.parse_args().table
    overlaps, uncropped, kept = [], [], []
    for row in csv.DictReader(table.read_text().splitlines()):
        frame = read_picture(table.parent / row["image"]).frames[0]
        mask = read_picture(table.parent / row["mask"]).frames[0] > 127
        rows, columns = np.nonzero(mask)
        truth = filled((rows.min(), columns.min(), rows.max() + 1, columns.max() + 1), mask.shape)
        found = filled(lung_box(frame), mask.shape)
        overlaps.append((truth & found).sum() / (truth | found).sum())
        uncropped.append(truth.mean())
        kept.append(found[mask].mean())
    print(f"{len(overlaps)} slices")
    print(f"Median IoU {np.median(overlaps):.3f} (with no crop: {np.median(uncropped):.3f})")
    print(f"IoU of 0.8 or more: {np.mean(np.array(overlaps) >= 0.8):.1%} of slices")
    print(f"Least share of the lungs kept: {min(kept):.3f}")


if __name__ == "__main__":
    main()
