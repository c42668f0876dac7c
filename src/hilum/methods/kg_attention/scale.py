"""L2-normalised vectors, so that all inputs have one scale and a dot product is a cosine."""

from typing import Self

import numpy as np

from hilum.parts import Array, Part
from hilum.stats.resampling import patient_weights


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows of length one; a row of zeros stays."""
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-9)


class Scale(Part):
    """Standardises an encoder's embeddings, with every patient counting once."""

    mean: Array
    deviation: Array

    @classmethod
    def fit(cls, embeddings: np.ndarray, groups: np.ndarray) -> Self:
        weights = patient_weights(groups).astype(np.float32)
        weights /= weights.sum()
        mean = weights @ embeddings
        deviation = np.sqrt(weights @ np.square(embeddings - mean))
        # A unit that seldom fires, as in VGG's last layer, must not drown the others.
        return cls(mean=mean, deviation=deviation.clip(min=max(0.1 * deviation.mean(), 1e-6)))

    def __call__(self, embeddings: np.ndarray) -> np.ndarray:
        return unit((embeddings - self.mean) / self.deviation)
