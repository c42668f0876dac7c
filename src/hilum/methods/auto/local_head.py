"""Heads that give a score for each patch of each frame, pooled by a smooth maximum."""

import math
from collections.abc import Iterable

import numpy as np

from hilum.features.rows import slices
from hilum.parts import Array, Part

Patches = tuple[np.ndarray, np.ndarray]
"""One case's, as `ImageEncoder.patches_in` gives them."""


class PatchScorer(Part):
    sharpness: float
    """Towards 0 the pooling is a mean, and towards infinity a maximum."""

    def scores(self, patches: np.ndarray, steps: np.ndarray) -> np.ndarray:
        """[frames, places, outputs], from `ImageEncoder.patches_in`."""
        chunks = slices(len(patches), 4 * patches[0].size)
        return np.concatenate([self._scores(patches[chunk], steps[chunk]) for chunk in chunks])

    def pooled(self, scores: np.ndarray) -> np.ndarray:
        """[outputs]: the logarithm of the mean exponential, over all frames and places."""
        top = scores.max(axis=(0, 1))
        mean = np.exp(self.sharpness * (scores - top)).mean(axis=(0, 1), dtype=float)
        return top + np.log(mean) / self.sharpness

    def __call__(self, cases: Iterable[Patches]) -> np.ndarray:
        """[cases, outputs]"""
        return np.array([self.pooled(self.scores(*case)) for case in cases])

    def contributions(self, scores: np.ndarray) -> np.ndarray:
        """`pooled`, divided between the patches. One that scores 0 gets nothing.

        The mean of exp(s) - 1 over the patches is exp(pooled) - 1, so each has that part.
        """
        pooled = self.sharpness * self.pooled(scores)
        parts = np.expm1(np.minimum(self.sharpness * scores.astype(float), 700))
        ratio = np.divide(pooled, np.expm1(pooled), np.ones_like(pooled), where=pooled != 0)
        return parts * ratio / (self.sharpness * scores[..., 0].size)

    def _scores(self, patches: np.ndarray, steps: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class Detector(PatchScorer):
    """A linear score: how much a patch looks like those that the positive cases share."""

    weights: Array
    """[patch features, outputs]"""
    offset: Array
    """[places, outputs]"""

    @property
    def outputs(self) -> int:
        return self.weights.shape[1]

    def _scores(self, patches: np.ndarray, steps: np.ndarray) -> np.ndarray:
        return patches.astype(np.float32) @ self.weights * steps[:, None, None] + self.offset


class LocalHead(PatchScorer):
    """A linear layer, GELU, a residual depthwise convolution and a linear layer, run by NumPy."""

    projection: Array
    """[patch features, hidden]"""
    hidden_offset: Array
    """[side, side, hidden]. It also removes the mean features at each place."""
    kernel: Array
    """[3, 3, hidden], with the residual connection in its centre."""
    output: Array
    """[hidden, outputs]"""
    prior: Array
    """[side, side, outputs]: where each output's findings usually are."""

    @property
    def outputs(self) -> int:
        return self.output.shape[1]

    def _scores(self, patches: np.ndarray, steps: np.ndarray) -> np.ndarray:
        side = len(self.prior)
        hidden = patches.astype(np.float32) @ self.projection
        hidden *= steps[:, None, None]
        hidden = _gelu(hidden.reshape(len(patches), side, side, -1) + self.hidden_offset)
        padded = np.pad(hidden, [(0, 0), (1, 1), (1, 1), (0, 0)])
        windows = np.lib.stride_tricks.sliding_window_view(padded, (3, 3), axis=(1, 2))
        mixed = sum(windows[..., row, col] * self.kernel[row, col] for row, col in np.ndindex(3, 3))
        return (mixed @ self.output + self.prior).reshape(len(patches), side**2, -1)


def _gelu(values: np.ndarray) -> np.ndarray:
    """The tanh form (Hendrycks and Gimpel, 2016)."""
    inner = math.sqrt(2 / math.pi) * values * (1 + 0.044715 * values * values)
    return values * (1 + np.tanh(inner)) / 2
