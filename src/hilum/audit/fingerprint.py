"""A picture's fine structure as a short vector, unmoved by resizing, recompression or contrast."""

from functools import lru_cache

import numpy as np

FREQUENCIES = 24
LENGTH = FREQUENCIES**2
_FAINTEST = 0.05
"""Grey levels. A picture with less structure than this is blank."""


def fingerprint(frame: np.ndarray) -> np.ndarray:
    """A unit vector of cosine coefficients, coarsest first; zeros for a blank square frame.

    All chests share their coarse shape, so each coefficient is scaled by its frequency: ribs and
    vessels then count for as much as the outline. The edges fade out, and their marks with them.
    """
    basis, fade = _basis(len(frame))
    pixels = frame.astype(np.float32)
    coefficients = basis @ (pixels - fade @ pixels @ fade) @ basis.T
    if np.linalg.norm(coefficients) < _FAINTEST:
        return np.zeros(LENGTH, np.float16)
    order, gain = _emphasis()
    sharpened = coefficients.ravel()[order] * gain
    return (sharpened / np.linalg.norm(sharpened)).astype(np.float16)


@lru_cache(maxsize=2)
def _basis(side: int) -> tuple[np.ndarray, np.ndarray]:
    place = (np.arange(side) + 0.5) / side
    from_edge = np.minimum(place, 1 - place)
    fade = np.sin(np.pi / 2 * np.clip((from_edge - 0.04) / 0.25, 0, 1)) ** 2
    fade /= fade.sum()
    waves = np.cos(np.pi * np.arange(FREQUENCIES)[:, None] * place)
    return (waves * fade).astype(np.float32), fade.astype(np.float32)


@lru_cache(maxsize=1)
def _emphasis() -> tuple[np.ndarray, np.ndarray]:
    frequency = np.hypot(*np.indices((FREQUENCIES, FREQUENCIES))).ravel()
    order = np.argsort(frequency, kind="stable")
    return order, (frequency[order] ** 2 + 1).astype(np.float32)
