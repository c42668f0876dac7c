"""What a Ray worker does: the local image store's own steps, with no cache."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import pyarrow as pa
import ray

from hilum import __version__
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features.image_store import AnyImage, ImageStore
from hilum.features.pixels import packed, unpacked
from hilum.imaging.sampling import Sampling
from hilum.prepare.blanking import Blanking
from hilum.runtime.device import cpu_back_end, device_and_precision

Job = Callable[[ImageStore, list[Path | bytes]], Iterable[bytes | None]]


class WorkerResult(NamedTuple):
    value: bytes | None
    failure: str
    """Why there is no value."""


@dataclass(frozen=True)
class WorkerConfig:
    """Workers must use the driver's version, device, precision and back end: cache keys do."""

    version: str
    variables: dict[str, str]

    @classmethod
    def of_driver(cls) -> Self:
        device, precision = device_and_precision()
        path = {"DEVICE": device, "PRECISION": precision, "BACKEND": cpu_back_end()}
        return cls(__version__, {f"HILUM_{name}": value for name, value in path.items()})

    def apply(self) -> None:
        if self.version != __version__:
            raise HilumError(f"A node has hilum {__version__}. Install {self.version} on each.")
        os.environ.update(self.variables)


def as_task(images: Sequence[Path | bytes]) -> pa.Table:
    paths = [bytes(image.absolute()) if isinstance(image, Path) else None for image in images]
    pixels = [None if isinstance(image, Path) else image for image in images]
    return pa.table({"path": pa.array(paths, pa.binary()), "pixels": pa.array(pixels, pa.binary())})


def run(config: WorkerConfig, job: Job, task: pa.Table) -> pa.Table:
    config.apply()
    images = [row["pixels"] or Path(os.fsdecode(row["path"])) for row in task.to_pylist()]
    image_store = ImageStore()
    values = pa.array(list(job(image_store, images)), pa.large_binary())
    return pa.table({"value": values, "failure": list(map(image_store.failure, images))})


def digests(image_store: ImageStore, files: list[Path | bytes]) -> Iterator[bytes | None]:
    return (digest.encode() if digest else None for digest in map(image_store.digest, files))


def pictures(
    size: int, sampling: Sampling, image_store: ImageStore, files: list[Path | bytes]
) -> Iterator[bytes | None]:
    decoded = image_store.sampled(sampling).pictures(files, size)
    return (packed(picture) if picture else None for picture in decoded)


def embeddings(
    reference: Any,
    blanking: Blanking,
    sampling: Sampling,
    image_store: ImageStore,
    images: list[Path | bytes],
) -> Iterator[bytes | None]:
    encoder = _encoder(reference)
    sources: list[AnyImage] = [
        image if isinstance(image, Path) else unpacked(image, encoder.size) for image in images
    ]
    encoded = image_store.sampled(sampling).encode(sources, encoder, blanking)
    return (None if frames is None else encoder.packed(frames) for frames in encoded)


@cache
def _encoder(reference: Any) -> ImageEncoder:
    """Fetched and compiled once per worker process, which serves many tasks."""
    return ray.get(reference)
