"""A U-Net of ten thousand weights, in NumPy: what kind of image this is, and where a chest lies.

`python -m benchmarks fit_chest_network` makes the weights, from the lung masks that V7 Labs and
CloudFactory drew for the COVID-19 Image Data Collection (CC BY 4.0).
"""

from functools import lru_cache
from pathlib import Path

import numpy as np

WEIGHTS = Path(__file__).with_name("chest_network.npz")
KINDS = "film", "ct", "other"
SIDE = 64
CORNER = 9
"""The side of the corner squares that are never read, so that a mark there changes nothing."""

_NEAR_EDGE = np.minimum(np.arange(SIDE), np.arange(SIDE)[::-1]) < CORNER
READ = ~np.outer(_NEAR_EDGE, _NEAR_EDGE)


def standardised(small: np.ndarray) -> np.ndarray:
    """[..., SIDE, SIDE] greys as the network takes them."""
    read = small[..., READ].astype(np.float32)
    mean, deviation = (each(read, axis=-1)[..., None, None] for each in (np.mean, np.std))
    return np.asarray((small - mean) / (deviation + 2) * READ, np.float32)


def read_chest(small: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The probability of each of `KINDS`, and [SIDE / 2, SIDE / 2] log-odds of lung or heart."""
    values, skipped = standardised(small)[..., None], []
    for layer in range(4):
        values = np.maximum(_convolved(values, layer, stride=2), 0)
        skipped.append(values)
    values = np.maximum(_convolved(values, 4), 0)
    odds = np.exp(_convolved(values, 9).mean(axis=(0, 1), dtype=np.float64))
    for layer, skip in zip((5, 6, 7), skipped[2::-1], strict=True):
        values = np.maximum(_convolved(values.repeat(2, 0).repeat(2, 1) + skip, layer), 0)
    return odds / odds.sum(), _convolved(values, 8)[..., 0]


def _convolved(values: np.ndarray, layer: int, stride: int = 1) -> np.ndarray:
    """A 3 x 3 convolution of [side, side, channels], padded with zeros."""
    kernel, bias = _layers()[layer]
    side = len(values)
    padded = np.zeros((side + 2, side + 2, values.shape[2]), np.float32)
    padded[1:-1, 1:-1] = values
    shifts = [padded[y : y + side : stride, x : x + side : stride] for y, x in np.ndindex(3, 3)]
    return np.asarray(np.concatenate(shifts, axis=2) @ kernel + bias)


@lru_cache(maxsize=1)
def _layers() -> list[tuple[np.ndarray, np.ndarray]]:
    """Each layer's [9 * inputs, outputs] kernel and its bias. Kernels are stored in 8 bits."""
    with np.load(WEIGHTS) as stored:
        kernels, (scales, biases), shapes = stored["kernels"], stored["outputs"], stored["shapes"]
    ends = shapes[:, 1].cumsum()
    return [
        (kernel.reshape(shape) * scale, bias)
        for kernel, shape, scale, bias in zip(
            np.split(kernels, shapes.prod(axis=1).cumsum()[:-1]),
            shapes,
            np.split(scales, ends[:-1]),
            np.split(biases, ends[:-1]),
            strict=True,
        )
    ]
