"""The features that a linear head sees of an embedding."""

from typing import Self

import numpy as np

from hilum.features.rows import Rows
from hilum.parts import Array, Part


class Expansion(Part):
    """The standardised, L2-normalised embedding and its absolute values.

    Normalising keeps an outlier from a confident score. The absolute values let a linear head learn
    "unusual either way", as a kernel would, without keeping any training case.
    """

    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, embeddings: np.ndarray | Rows) -> Self:
        mean, variance = Rows.of(embeddings).moments()
        deviation = np.sqrt(variance)
        floor = max(1e-3 * deviation.mean(), 1e-6)
        return cls(mean=mean, deviation=deviation.clip(min=floor))

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        """[cases, width] to [cases, 2 * width]."""
        direction, _ = self._normalised(embeddings)
        features = np.tile(direction, 2)
        np.abs(direction, out=features[:, direction.shape[1] :])
        return features

    def as_linear(self, embedding: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The slopes with which `(embedding - mean) @ slopes` is its features @ `weights`."""
        (direction,), (length,) = self._normalised(embedding[None])
        signed, absolute = np.split(weights, 2)
        return (signed + np.sign(direction) * absolute) / length / self.deviation

    def _normalised(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        direction = embeddings - self.mean
        direction /= self.deviation
        length = np.sqrt(np.vecdot(direction, direction)[:, None] / len(self.mean)).clip(min=1e-6)
        direction /= length
        return direction, length
