"""Whether `train` finds a simulated lesion in three of a CT's 64 slices.

python -m benchmarks planted_lesion [--drawn] [--width-mm 20] [--volumes 80] [--eight-slices]

Each volume is a real CT under a random warp, or with --drawn a drawn chest. The label decides
nothing but whether the lesion is added, and the noise is added after it.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import ndimage

import hilum
from benchmarks.shared.phantoms import clouds
from benchmarks.shared.tasks import markdown
from benchmarks.shared.volumes import Volume, real_volumes
from hilum.console import silence

SLICES, SIDE = 64, 224
AIR_HU, LUNG_HU, TISSUE_HU, NOISE_HU = -1000, -850, 40, 20
DOWN, ACROSS = (np.indices((SIDE, SIDE), np.float32) + 0.5) / SIDE - 0.5


def smooth(random: np.random.Generator, cells: int) -> np.ndarray:
    field = clouds(random, cells)
    return ndimage.zoom(field, SIDE / len(field), order=1)


def warped(real: Volume, random: np.random.Generator) -> Volume:
    """Another stretch of the scan, mirrored or not, and bent, so that no two volumes are copies."""
    count = len(real.hounsfield)
    first, last = random.uniform((0, 0.7), (0.25, 1)) * (count - 1)
    picks = np.linspace(first, last, SLICES).round().astype(int)
    down, across = random.uniform(0.88, 1.12, 2) * (1, random.choice([-1, 1]))
    places = [
        SIDE * (0.5 + axis + 0.025 * smooth(random, 4) + 0.008 * smooth(random, 10))
        for axis in (down * DOWN, across * ACROSS)
    ]
    slices = [
        ndimage.map_coordinates(each, places, order=1, mode="nearest")
        for each in real.hounsfield[picks]
    ]
    return Volume(np.stack(slices), real.step_mm * (last - first) / (SLICES - 1))


def drawn(random: np.random.Generator) -> Volume:
    """A body with tapering lungs, which hold vessels."""
    height, width, lung_height, lung_width = random.uniform(
        (0.3, 0.4, 0.2, 0.13), (0.38, 0.47, 0.25, 0.16)
    )
    body = (DOWN / height) ** 2 + (ACROSS / width) ** 2 + 0.04 * smooth(random, 5) < 1
    lung = (DOWN / lung_height) ** 2 + ((np.abs(ACROSS) - 0.19) / lung_width) ** 2
    taper = 1 - np.linspace(-1.05, 1.05, SLICES, dtype=np.float32)[:, None, None] ** 4
    coarse = random.standard_normal((16, 56, 56), np.float32)
    texture = ndimage.zoom(coarse, (SLICES / 16, 4, 4), order=1)
    inside = np.minimum(LUNG_HU + 1200 * np.maximum(texture - 1.2, 0), TISSUE_HU)
    outside = np.where(body, TISSUE_HU + 20 * texture, AIR_HU)
    return Volume(np.where(lung + 0.1 * smooth(random, 7) < taper, inside, outside), 5)


def lesion(volume: Volume, width_mm: float, random: np.random.Generator) -> np.ndarray:
    """From 0 to 1 per voxel: a round nodule at a random place within a lung."""
    radius = width_mm / 2 / volume.pixel_mm
    for middle in random.permutation(np.arange(1, SLICES - 1)):
        tissue = ndimage.uniform_filter(volume.hounsfield[middle], 3) > -500
        lungs = ndimage.binary_fill_holes(tissue) & ~tissue
        places = np.argwhere(ndimage.distance_transform_edt(lungs) > radius)
        if lungs.mean() > 0.08 and len(places):
            break
    row, column = random.choice(places)
    distance = np.hypot(*(np.indices((SIDE, SIDE)) - np.array([row, column])[:, None, None]))
    density = np.zeros_like(volume.hounsfield)
    for offset, size in zip((-1, 0, 1), (0.75, 1, 0.75), strict=True):
        density[middle + offset] = (size * radius + 0.5 - distance).clip(0, 1)
    return density


def simulate(folder: Path, given: argparse.Namespace) -> pd.DataFrame:
    real, rows = [] if given.drawn else real_volumes(SIDE), []
    labels = np.random.default_rng(0).permutation(given.volumes) % 2
    for case, label in enumerate(labels):
        random = np.random.default_rng([1, case])
        volume = warped(real[case % len(real)], random) if real else drawn(random)
        values = volume.hounsfield
        values += label * lesion(volume, given.width_mm, random) * (TISSUE_HU - values)
        values += NOISE_HU * random.standard_normal(values.shape, np.float32)
        path = volume.write_nifti(folder / f"{case}.nii")
        rows.append({"image": str(path), "label": ["clear", "lesion"][label]})
    return pd.DataFrame(rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--drawn", action="store_true")
    parser.add_argument("--width-mm", type=float, default=20)
    parser.add_argument("--volumes", type=int, default=80)
    parser.add_argument("--eight-slices", action="store_true", help="also as hilum 0.3 read them")
    given = parser.parse_args()
    readings = {"Slabs through the lungs": {}}
    if given.eight_slices:
        readings["Eight slices"] = {"frames": 8, "slab_mm": 0}
    rows = []
    with tempfile.TemporaryDirectory() as folder, silence():
        table = simulate(Path(folder), given)
        for name, options in readings.items():
            metrics = hilum.train(table, "label", **options).metrics
            auroc = "{value:.3f} ({low:.2f} to {high:.2f})".format(**metrics["auroc"])
            rows.append({"Read as": name, "Patients": metrics["patients"], "AUROC": auroc})
    print(markdown(rows))
    source = "drawn chests" if given.drawn else "random warps of three real CTs"
    print(
        f"\n{given.volumes} simulated volumes of {SLICES} slices, which are {source}. Half have a "
        f"solid nodule, {given.width_mm:g} mm wide, in three slices. Cross-validated by `train`; "
        "this shows that such a lesion is read, and is no evidence of accuracy on patients."
    )


if __name__ == "__main__":
    main()
