"""The features that a linear head sees of an embedding."""

from typing import Self

import numpy as np

from hilum.parts import Array, Part


class Expansion(Part):
    """The standardised embedding at a fixed length, and beside it the size of each coordinate.

    The fixed length keeps an odd picture from a confident score. The sizes let a linear head learn
    "unusual either way", as a kernel would, without keeping any training case.
    """

    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, embeddings: np.ndarray) -> Self:
        deviation = embeddings.std(axis=0)
        floor = max(1e-3 * deviation.mean(), 1e-6)
        return cls(mean=embeddings.mean(axis=0), deviation=deviation.clip(min=floor))

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        """[cases, width] to [cases, 2 * width]."""
        direction, _ = self._direction(embeddings)
        features = np.tile(direction, 2)
        np.abs(direction, out=features[:, direction.shape[1] :])
        return features

    def slopes(self, embeddings: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """[cases, width, classes]: the derivative of `self(embeddings) @ weights`."""
        direction, length = (part[:, :, None] for part in self._direction(embeddings))
        signed, sized = np.split(weights, 2)
        slopes = signed + np.sign(direction) * sized
        along = direction * (direction * slopes).mean(axis=1, keepdims=True)
        return (slopes - along) / length / self.deviation[:, None]

    def _direction(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        direction = embeddings - self.mean
        direction /= self.deviation
        length = np.sqrt(np.vecdot(direction, direction)[:, None] / len(self.mean)).clip(min=1e-6)
        direction /= length
        return direction, length
