"""Reading and encoding a CT of 150 slices, over encoding one film.

python -m benchmarks volume_speed [--repeats 3]
"""

import argparse
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.shared.tasks import data_folder, markdown
from benchmarks.shared.volumes import Volume, real_volumes
from hilum.console import silence
from hilum.features.image_store import ImageStore
from hilum.imaging.read import read_picture
from hilum.methods.auto import FRAMES_FOR_LOCAL_HEAD
from hilum.methods.registry import method_named
from hilum.prepare.blanking import Blanking

SLICES, SIDE, FILMS = 150, 512, 32
NOISE_HU = 10
"""Put back, since enlarged slices would be unrealistically quick to decompress."""


def scans(folder: Path) -> dict[str, Path]:
    real = real_volumes(SIDE)[-1]
    noise = np.random.default_rng(0).standard_normal((SLICES, SIDE, SIDE), np.float32)
    volume = Volume(real.hounsfield[:SLICES] + NOISE_HU * noise, real.step_mm)
    template = min((data_folder() / "formats/ct_series").iterdir())
    return {
        "DICOM series": volume.write_series(folder / "series", template),
        "NIfTI": volume.write_nifti(folder / "ct.nii"),
        "NIfTI, gzipped": volume.write_nifti(folder / "ct.nii.gz"),
    }


def seconds(work: Callable[[], object], folder: Path) -> float:
    """With an empty cache."""
    os.environ["HILUM_CACHE"] = tempfile.mkdtemp(dir=folder)
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def main(repeats: int, folder: Path) -> None:
    settings = method_named("auto").configure("default", {}).for_frames(FRAMES_FOR_LOCAL_HEAD)
    encoder = settings.load_image_encoder()
    paths = sorted((data_folder() / "nih/images").iterdir())[:FILMS]
    films = [read_picture(path, encoder.size) for path in paths]
    volumes = scans(folder)

    def encoded(*sources: object) -> object:
        return ImageStore().embeddings(sources, encoder, Blanking())

    works = [partial(encoded, *films), *(partial(encoded, path) for path in volumes.values())]
    works += [partial(read_picture, path, encoder.size) for path in volumes.values()]
    works[0]()  # Loads the network.
    film, *times = np.min([[seconds(work, folder) for work in works] for _ in range(repeats)], 0)
    film /= FILMS
    rows = [
        {
            "Format": name,
            "Slabs": len(read_picture(path).frames),
            "Seconds": f"{whole:.2f}",
            "Of which decoding": f"{decoding:.2f}",
            "Over one film's encoding": f"{whole / film:.0f}",
        }
        for (name, path), whole, decoding in zip(
            volumes.items(), times[: len(volumes)], times[len(volumes) :], strict=True
        )
    ]
    print(markdown(rows))
    print(
        f"\nA real chest CT, enlarged to {SLICES} slices of {SIDE} by {SIDE}, is hashed, decoded, "
        f"encoded and cached. One film's encoding, {1000 * film:.0f} ms, is by the same encoder, "
        f"without decoding, in a batch of {FILMS}. Each time is the shortest of {repeats}."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=3)
    with tempfile.TemporaryDirectory() as work, silence():
        main(parser.parse_args().repeats, Path(work))
