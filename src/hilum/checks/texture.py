"""Filtering and sampling of stacks of small square pictures, [pictures, SIDE, SIDE].

A point is a complex number, across + down * 1j, in pixels from the picture's centre.
"""

from functools import lru_cache

import numpy as np
from PIL import Image

SIDE = 64
CENTRE = (SIDE - 1) / 2
_FAINT = 0.4
"""Grey levels. Fainter texture is rounding, and is not amplified."""


def miniature(frame: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(frame).resize((SIDE, SIDE), Image.Resampling.LANCZOS))


def blurred(pictures: np.ndarray, deviation: float) -> np.ndarray:
    gaussian = _gaussian(deviation)
    return np.asarray(gaussian @ pictures @ gaussian.T)


def exposed(pictures: np.ndarray) -> np.ndarray:
    """False on and beside pure black, such as the fill around a turned picture."""
    return clear_of(pictures < 2)


def clear_of(pixels: np.ndarray) -> np.ndarray:
    return blurred(pixels.astype(np.float32), 0.8) < 0.05


def texture(pictures: np.ndarray, usable: np.ndarray, deviation: float) -> np.ndarray:
    """A band-pass of the `usable` pixels over its local strength: ribs count as much as edges."""
    weights = usable.astype(np.float32)

    def mean(values: np.ndarray, scale: float) -> np.ndarray:
        return blurred(values * weights, scale) / (blurred(weights, scale) + 1e-6)

    band = (mean(pictures, deviation) - mean(pictures, 2 * deviation)) * weights
    return np.asarray(band / np.sqrt(mean(band**2, 4 * deviation) + _FAINT**2))


def sampled(pictures: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Each picture at its own [pictures, ...] points, bilinearly. Its edge repeats beyond it."""
    x, y = ((part + CENTRE).clip(0, SIDE - 1.001) for part in (points.real, points.imag))
    left, top = np.floor(x), np.floor(y)
    first = np.arange(len(pictures)).reshape(-1, *[1] * (points.ndim - 1)) * SIDE**2
    at, flat = first + (top * SIDE + left).astype(int), pictures.ravel()
    x, y = x - left, y - top
    upper, lower = (flat[row] * (1 - x) + flat[row + 1] * x for row in (at, at + SIDE))
    return np.asarray(upper + y * (lower - upper))


def inside(points: np.ndarray, border: float) -> np.ndarray:
    return np.asarray(np.maximum(np.abs(points.real), np.abs(points.imag)) <= CENTRE - border)


@lru_cache(maxsize=32)
def _gaussian(deviation: float) -> np.ndarray:
    distance = np.abs(np.arange(SIDE) - np.arange(SIDE)[:, None]) / deviation
    weights = np.exp(-(distance**2) / 2) * (distance < 4)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


_ALONG = np.arange(SIDE, dtype=np.float32) - CENTRE
PIXELS = (_ALONG + 1j * _ALONG[:, None]).astype(np.complex64)
"""[SIDE, SIDE]: the point at each pixel."""
