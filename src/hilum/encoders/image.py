"""A frozen image encoder, with the preprocessing that belongs to it."""

import numpy as np

from hilum.parts import Part
from hilum.runtime.network import Network

DEFAULT_IMAGE_ENCODER = "timm/vit_small_patch14_dinov2.lvd142m"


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

    @property
    def identity(self) -> tuple[object, ...]:
        return self.revision, self.size, self.mean, self.deviation, *self.network.path

    def normalised(self, frames: np.ndarray) -> np.ndarray:
        """Grey bytes [frames, size, size] as the network's floats [frames, 3, size, size]."""
        mean, deviation = np.array([self.mean, self.deviation], np.float32)[:, :, None, None]
        return (frames[:, None] / np.float32(255) - mean) / deviation

    def encode(self, frames: np.ndarray) -> np.ndarray:
        """A row per frame, as the cache holds it."""
        return self.network(pixels=self.normalised(frames))

    @property
    def row_bytes(self) -> int:
        return self.width * np.float32().itemsize

    def rows_in(self, stored: bytes) -> np.ndarray:
        """What `encode` gave, from its bytes."""
        return np.frombuffer(stored, np.float32).reshape(-1, self.width)

    def embeddings_in(self, rows: np.ndarray) -> np.ndarray:
        """[frames, width]."""
        return rows
