"""An image store whose files are read, decoded and encoded on a cluster."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from hilum.console import progress, silence
from hilum.encoders.image import ImageEncoder
from hilum.errors import HilumError
from hilum.features.cluster import Cluster
from hilum.features.cluster_work import WorkerResult
from hilum.features.image_store import SIZE, AnyImage, ImageStore
from hilum.features.pixels import unpacked
from hilum.features.spill import DiskBackedArrays
from hilum.imaging.picture import Picture
from hilum.prepare.blanking import Blanking

ROUND_BYTES = 500_000_000


class ClusterImageStore(ImageStore):
    """The first request for an image sends that image's whole column to the cluster.

    So a method that reads a few cases at a time still keeps every worker busy.
    """

    def __init__(self, cluster: Cluster, columns: Mapping[str, np.ndarray]) -> None:
        super().__init__(keep_pixels=True)
        self._cluster = cluster
        self._columns = {
            name: dict.fromkeys(cell for cell in cells if isinstance(cell, Path))
            for name, cells in columns.items()
        }
        self._started: set[tuple[str, object]] = set()
        self._pixels = DiskBackedArrays()

    def pictures(
        self, sources: Iterable[AnyImage | None], size: int = SIZE
    ) -> Iterator[Picture | None]:
        sources = list(sources)
        for files in self._rounds(sources, "Decoding on the cluster", size, size**2):
            self._digest_all(files)
            new = [f for f in files if not (self.failure(f) or self._stored_pixels(f, size))]
            for file, result in zip(
                new, self._cluster.pictures(new, size, self.sampling), strict=True
            ):
                if (pixels := self._value(file, result)) and (key := self._pixels_key(file, size)):
                    self._pixels[key] = np.frombuffer(pixels, np.uint8)
                    self._store_pixels(file, size, unpacked(pixels, size))
        return super().pictures(sources, size)

    def embeddings(
        self, sources: Sequence[AnyImage | None], encoder: ImageEncoder, blanking: Blanking
    ) -> list[np.ndarray | None]:
        settings = encoder.identity, blanking
        for files in self._rounds(sources, "Encoding on the cluster", settings, encoder.row_bytes):
            with silence():
                super().embeddings(files, encoder, blanking)
        return super().embeddings(sources, encoder, blanking)

    def encode(
        self, sources: Sequence[AnyImage], encoder: ImageEncoder, blanking: Blanking
    ) -> Iterator[np.ndarray | None]:
        if not all(isinstance(source, Path) for source in sources):
            yield from super().encode(sources, encoder, blanking)
            return
        files = [file for file in sources if isinstance(file, Path) and not self.failure(file)]
        images = [self._stored_pixels(file, encoder.size) or file for file in files]
        results, sent = (
            self._cluster.embeddings(images, encoder, blanking, self.sampling),
            set(files),
        )
        for file in sources:
            value = self._value(file, next(results)) if file in sent else None
            yield encoder.rows_in(value) if value else None
        next(results, None)  # Exhausts the iterator, which ends Ray's job.

    def _rounds(
        self, asked: Sequence[AnyImage | None], description: str, settings: object, bytes_each: int
    ) -> Iterator[list[Path]]:
        """The files of each column that holds one of `asked`, the first time for these settings."""
        settings = settings, self.sampling
        first = next((source for source in asked if isinstance(source, Path)), None)
        for name, column in self._columns.items():
            if first in column and (name, settings) not in self._started:
                self._started.add((name, settings))
                files, step = (
                    list(column),
                    min(self._cluster.files_per_round, ROUND_BYTES // bytes_each),
                )
                with progress(description, len(files)) as advance:
                    for start in range(0, len(files), step):
                        yield (round_ := files[start : start + step])
                        advance(len(round_))

    def _digest_all(self, sources: Iterable[AnyImage | None]) -> None:
        files = [file for file in self._undigested(sources) if isinstance(file, Path)]
        for file, result in zip(files, self._cluster.digests(files), strict=True):
            digest = self._value(file, result)
            self._digests[file] = digest.decode() if digest else None

    def _stored_pixels(self, source: AnyImage, size: int) -> bytes | None:
        # The cache may be too small to hold a whole column.
        held = self._pixels.get(self._pixels_key(source, size))
        return super()._stored_pixels(source, size) if held is None else held.tobytes()

    def _value(self, file: AnyImage, result: WorkerResult) -> bytes | None:
        """A file that fails on a worker is retried locally: the fault may be the cluster's."""
        if result.value is None:
            local = ImageStore(sampling=self.sampling)
            if local.picture(file):
                raise HilumError(
                    f"A Ray worker failed on an image that opens here. {result.failure} Every "
                    "node must see the images at the same path, and have the same extras of hilum."
                )
            assert isinstance(file, Path)
            self._failures[file] = local.failure(file)
        return result.value
