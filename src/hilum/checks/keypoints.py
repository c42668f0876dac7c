"""Spots that a mirrored, turned or cropped copy keeps, each with a descriptor, as in SIFT."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.checks.texture import PIXELS, SIDE, blurred, exposed, inside, sampled, texture

SCALES = 1.1, 1.35, 1.65
PER_SCALE = 20, 16, 12
_AT_ONCE = 32
_LATTICE = (np.arange(-4, 5) + 1j * np.arange(-4, 5)[:, None]).ravel()
_PATCH = (2.0 * _LATTICE[np.abs(_LATTICE) < 4.2]).astype(np.complex64)
"""Where a descriptor samples the texture, in units of the scale."""


@dataclass(frozen=True)
class Keypoints:
    """Every array has an entry per keypoint."""

    picture: np.ndarray
    point: np.ndarray
    axis: np.ndarray
    """Complex: the patch's direction and scale."""
    mirrored: np.ndarray
    descriptor: np.ndarray

    @classmethod
    def of(cls, pictures: np.ndarray) -> Self:
        found = []
        for start in range(0, len(pictures), _AT_ONCE):
            batch = pictures[start : start + _AT_ONCE].astype(np.float32)
            usable = exposed(batch)
            for scale, count in zip(SCALES, PER_SCALE, strict=True):
                picture, *rest = _at_scale(batch, usable, scale, count)
                found.append((start + picture, *rest))
        return cls(*map(np.concatenate, zip(*found, strict=True)))


def _at_scale(
    pictures: np.ndarray, usable: np.ndarray, scale: float, count: int
) -> tuple[np.ndarray, ...]:
    detail = texture(pictures, usable, scale)
    point, real = _peaks(np.abs(blurred(detail, scale)), usable & inside(PIXELS, 5 * scale), count)
    # The patch faces the brighter side, and is mirrored so that its lower half is the brighter.
    shade = blurred(pictures, 3 * scale)
    right, left, below, above = (sampled(shade, point + step) for step in (1, -1, 1j, -1j))
    axis = (scale * np.exp(1j * np.arctan2(below - above, right - left))).astype(np.complex64)
    patch = sampled(detail, point[..., None] + axis[..., None] * _PATCH)
    mirrored = patch @ _PATCH.imag < 0
    reflection = np.abs(_PATCH - _PATCH.conj()[:, None]).argmin(axis=1)
    patch = np.where(mirrored[..., None], patch[..., reflection], patch).astype(np.float16)
    return np.nonzero(real)[0], point[real], axis[real], mirrored[real], patch[real]


def _peaks(height: np.ndarray, allowed: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """[pictures, count] points of the highest peaks, between pixels; and which of them exist."""
    highest = height
    for axis in 1, 2:
        highest = np.maximum(highest, np.maximum(*(np.roll(highest, by, axis) for by in (1, -1))))
    peaks = (height * (allowed & (height == highest))).reshape(len(height), -1)
    at = np.argsort(-peaks, axis=1)[:, :count]

    def beside(step: int) -> np.ndarray:
        return np.take_along_axis(height.reshape(peaks.shape), (at + step) % SIDE**2, axis=1)

    across, down = (
        (beside(step) - beside(-step)) / (4 * beside(0) - 2 * (beside(step) + beside(-step)) + 1e-6)
        for step in (1, SIDE)
    )
    real = np.take_along_axis(peaks, at, axis=1) > 0.1
    return PIXELS.ravel()[at] + np.where(real, across + 1j * down, 0), real
