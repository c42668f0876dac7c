"""Spots that a mirrored, turned or cropped copy keeps, each with a descriptor, as in SIFT."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.checks.texture import PIXELS, SIDE, blurred, exposed, inside, sampled, texture
from hilum.features.spill import disk_backed_zeros

SCALES = 1.1, 1.35, 1.65
PER_SCALE = 20, 16, 12
_AT_ONCE = 32
_LATTICE = (np.arange(-4, 5) + 1j * np.arange(-4, 5)[:, None]).ravel()
_PATCH = (2.0 * _LATTICE[np.abs(_LATTICE) < 4.2]).astype(np.complex64)
"""Where a descriptor samples the texture, in units of the scale."""


@dataclass(frozen=True)
class Keypoints:
    """Every array has an entry per keypoint, in order of their pictures."""

    picture: np.ndarray
    point: np.ndarray
    axis: np.ndarray
    """Complex: the patch's direction and scale."""
    mirrored: np.ndarray
    descriptor: np.ndarray

    @classmethod
    def of(cls, pictures: np.ndarray) -> Self:
        columns: list[np.ndarray] = []
        most, count = len(pictures) * sum(PER_SCALE), 0
        for start in range(0, len(pictures), _AT_ONCE):
            found = _in_batch(pictures[start : start + _AT_ONCE].astype(np.float32))
            found[0] += start
            columns = columns or [disk_backed_zeros((most, *a.shape[1:]), a.dtype) for a in found]
            for column, values in zip(columns, found, strict=True):
                column[count : count + len(values)] = values
            count += len(found[0])
        return cls(*(column[:count] for column in columns))


def _in_batch(pictures: np.ndarray) -> list[np.ndarray]:
    usable = exposed(pictures)
    scales = (_at_scale(pictures, usable, *each) for each in zip(SCALES, PER_SCALE, strict=True))
    found = list(map(np.concatenate, zip(*scales, strict=True)))
    order = np.argsort(found[0], kind="stable")
    return [values[order] for values in found]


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
