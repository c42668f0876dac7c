"""A frozen image encoder, with the preprocessing that belongs to it."""

import math
from functools import cached_property

import numpy as np

from hilum.compression import zstd
from hilum.parts import Part
from hilum.runtime.network import Network
from hilum.runtime.pooling import Level

DEFAULT_IMAGE_ENCODER = "timm/vit_small_patch14_dinov2.lvd142m"
STEPS_PER_DEVIATION = 4
"""Patch features are kept as whole numbers of such steps, which compress to about four bits."""


class Grid(Part):
    """The shape of an image's patch features."""

    side: int
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        return self.side**2, self.width


class ImageEncoder(Part):
    name: str
    revision: str
    """A hash of the weights and their settings."""
    licence: str
    size: int
    mean: tuple[float, float, float]
    deviation: tuple[float, float, float]
    width: int
    network: Network
    grid: Grid | None = None
    """If set, it gives patch features as well as an embedding."""
    crops: bool = False
    """Whether a blanked film is cropped to its chest before it is encoded."""

    @property
    def identity(self) -> tuple[object, ...]:
        preprocessing = self.size, self.mean, self.deviation, *["cropped"] * self.crops
        return self.revision, *preprocessing, *self.network.path

    def normalised(self, frames: np.ndarray) -> np.ndarray:
        """Grey bytes [frames, size, size] as the network's floats [frames, 3, size, size]."""
        mean, deviation = np.array([self.mean, self.deviation], np.float32)[:, :, None, None]
        return (frames[:, None] / np.float32(255) - mean) / deviation

    def encode(self, frames: np.ndarray) -> np.ndarray:
        """A row per frame, as the cache holds it."""
        output = self.network(pixels=self.normalised(frames))
        if not self.grid:
            return output
        rows = np.empty(len(output), self._row)
        rows["embedding"], patches = np.hsplit(output, [self.width])
        for row, values in zip(rows, patches, strict=True):
            row["step"] = max(values.std() / STEPS_PER_DEVIATION, 1e-12)
            row["patches"].flat = np.rint(values / row["step"]).clip(-127, 127).astype(np.int8)
        return rows

    def levels(self, frame: np.ndarray) -> list[Level]:
        return self.network.runner.levels(self.normalised(frame[None])[0])

    @cached_property
    def keeps_places(self) -> bool:
        """Whether its `levels` are square grids. VGG's dense layer is none."""
        blank = np.zeros((self.size, self.size), np.uint8)
        counts = [places.shape[1] for _, places in self.levels(blank)]
        return bool(counts) and all(1 < count == math.isqrt(count) ** 2 for count in counts)

    @property
    def row_bytes(self) -> int:
        return self._row.itemsize

    def packed(self, rows: np.ndarray) -> bytes:
        return zstd.compress(rows.tobytes(), level=1) if self.grid else rows.tobytes()

    def rows_in(self, packed: bytes) -> np.ndarray:
        return np.frombuffer(zstd.decompress(packed) if self.grid else packed, self._row)

    def embeddings_in(self, rows: np.ndarray) -> np.ndarray:
        """[frames, width]."""
        return rows["embedding"] if self.grid else rows

    def patches_in(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whole numbers [frames, places, width], and each frame's factor for them."""
        return rows["patches"], rows["step"]

    @property
    def _row(self) -> np.dtype:
        embedding = np.dtype((np.float32, (self.width,)))
        if not self.grid:
            return embedding
        patches = "patches", np.int8, self.grid.shape
        return np.dtype([("embedding", embedding), ("step", np.float32), patches], align=True)
