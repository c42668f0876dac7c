"""Laying one picture over another, to see whether their fine texture agrees.

A move is three complex numbers (a, b, c), the affine map from z to a * z + b * conj(z) + c.
"""

import numpy as np

from hilum.checks.texture import PIXELS, clear_of, exposed, inside, sampled, texture

UNMOVED = np.array([1, 0, 0], np.complex64)
FINE = 0.7
_STEPS = (2.0, 4), (1.0, 3)
"""The texture's scale, and how many steps are taken at it."""
_MIN_OVERLAP = 0.05
"""How much of the picture must be shared, each pixel weighted by its texture."""
_GRID = np.s_[..., 2:-2:2, 2:-2:2]


def moved(moves: np.ndarray, points: np.ndarray) -> np.ndarray:
    """[moves, *points.shape]"""
    return np.tensordot(moves, np.stack([points, points.conj(), np.ones_like(points)]), 1)


def aligned(ones: np.ndarray, others: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """Rough moves from `ones` to `others`, refined by Lucas and Kanade's method."""
    points = PIXELS[_GRID].ravel()
    basis = np.stack([points.real, points.imag, np.ones_like(points.real)])
    usable_one, usable_other = exposed(ones), exposed(others)
    for scale, steps in _STEPS:
        one, other = texture(ones, usable_one, scale), texture(others, usable_other, scale)
        down, across = (
            each[_GRID].reshape(len(one), 1, -1) for each in np.gradient(one, axis=(1, 2))
        )
        slopes = np.concatenate([across * basis, down * basis], axis=1)
        one = one[_GRID].reshape(len(one), -1)
        for _ in range(steps):
            there = moved(moves, points)
            seen = sampled(other, there)
            weighted = slopes * (inside(there, 1) & (seen != 0) & (one != 0))[:, None]
            normal = weighted @ slopes.transpose(0, 2, 1) + np.eye(6, dtype=np.float32)
            step = np.linalg.solve(normal, weighted @ (one - seen)[..., None])[..., 0]
            moves = _after_step(moves, 1.3 * (step[:, :3] + 1j * step[:, 3:]))
    return moves


def agreement(ones: np.ndarray, others: np.ndarray, moves: np.ndarray) -> np.ndarray:
    """The correlation of fine texture where the pictures overlap; 0 if they hardly do."""
    there = moved(moves, PIXELS)
    laid = sampled(others, there)
    shared = exposed(ones) & exposed(laid) & inside(there, 1) & inside(PIXELS, 1)
    shared &= clear_of((ones > 253) != (laid > 253))  # Burnt out in one of the two.
    one, other = (texture(each, shared, FINE) for each in (ones, laid))
    both, first, second = (
        (a * b).sum(axis=(1, 2)) for a, b in ((one, other), (one, one), (other, other))
    )
    return np.asarray(both / np.sqrt(first * second + 1) * (first > _MIN_OVERLAP * PIXELS.size))


def _after_step(moves: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Each move, applied after a small displacement of step[0] * x + step[1] * y + step[2]."""
    by_x, by_y, shift = step.T
    first = np.stack([1 + (by_x - 1j * by_y) / 2, (by_x + 1j * by_y) / 2, shift], axis=1)
    a, b, c = moves.T[..., None]
    return np.asarray(a * first + b * first[:, [1, 0, 2]].conj() + c * [0, 0, 1], np.complex64)
