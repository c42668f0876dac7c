"""Ridge regression with its penalty chosen out of fold, from one decomposition.

With hat matrix H and residuals e of the fit to all cases, the residuals of a fold B under the fit
that leaves it out are exactly (I - H[B, B])^-1 e[B]. So no fold and no penalty needs a refit.

A table that is both long and wide is fitted in parts, whose coefficients are averaged (Zhang, Duchi
and Wainwright, "Divide and conquer kernel ridge regression", 2013). Every case and every feature is
used, the time is linear in the cases, and the memory is that of one part.
"""

import math
from dataclasses import dataclass

import numpy as np

from hilum.features.rows import Rows
from hilum.methods.heads import Linear

PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30, 100])
"""In units of the mean squared norm of a case's features."""
LARGEST_GRAM = 1500
"""The side of the largest matrix that is decomposed."""


@dataclass(frozen=True)
class _Path:
    """The fits at every penalty."""

    coefficients: np.ndarray
    """[features, penalties, outputs]"""
    offset: np.ndarray
    """[penalties, outputs]"""
    fitted: np.ndarray
    """[cases, penalties, outputs]"""
    held_out: np.ndarray


def count_parts(cases: int, width: int) -> int:
    return 1 if width <= LARGEST_GRAM else math.ceil(cases / LARGEST_GRAM)


def fit_ridge(
    features: np.ndarray | Rows,
    targets: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    *,
    standardise: bool,
    each_output: bool = False,
) -> tuple[Linear, np.ndarray]:
    """The fit to all cases, and each case's prediction from the fit without its fold.

    With `each_output`, every column of `targets` has a penalty of its own.
    """
    rows = Rows.of(features)
    numbers, fold = np.unique(folds, return_inverse=True)
    parts = max(1, min(count_parts(*rows.shape), len(numbers) // 2))
    shape = len(PENALTIES), targets.shape[1]
    coefficients, offset = np.zeros((rows.width, *shape), np.float32), np.zeros(shape)
    held_out = np.empty((len(rows), *shape), np.float32 if parts > 1 else float)
    for part in range(parts):
        own = fold % parts == part
        share = weights[own].sum() / weights.sum()
        # Each part is penalised as lightly as the whole would be: the average removes the noise.
        cases = rows[own], targets[own], weights[own], fold[own]
        path = _fit_path(*cases, PENALTIES * share, standardise)
        coefficients += np.float32(share) * path.coefficients
        offset += share * path.offset
        held_out[own] = path.held_out if parts == 1 else share * (path.held_out - path.fitted)
    if parts > 1:
        flat = coefficients.reshape(rows.width, -1)
        held_out += rows.apply(lambda chunk: chunk @ flat).reshape(held_out.shape)
        held_out += offset

    errors = np.array([weights @ (each - targets) ** 2 for each in held_out.transpose(1, 0, 2)])
    best = (errors if each_output else errors.sum(axis=1, keepdims=True)).argmin(axis=0)
    chosen = np.s_[..., best, np.arange(targets.shape[1])]
    head = Linear(weights=coefficients[chosen].astype(np.float32, "C"), offset=offset[chosen])
    return head, held_out[chosen].astype(float, "C")


def _fit_path(
    design: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    penalties: np.ndarray,
    standardise: bool,
) -> _Path:
    """Exact. It overwrites `design`."""
    weights = weights / weights.mean()
    root = np.sqrt(weights)[:, None]
    centre = (weights.astype(np.float32) @ design) / len(design)
    design -= centre
    design *= root.astype(np.float32)
    variance = np.einsum("ij,ij->j", design, design) / len(design)
    scale = np.ones_like(variance)
    if standardise:
        scale = np.sqrt(variance)
        scale = scale.clip(min=max(1e-3 * scale.mean(), 1e-6))
        design /= scale
    mean_target = np.average(targets, axis=0, weights=weights)
    centred = (targets - mean_target) * root

    basis, eigenvalues = _left_singular(design)
    penalties = penalties * max((variance / scale**2).sum(), 1e-6)
    projected = basis.T @ centred
    shrinkage = eigenvalues / (eigenvalues + penalties[:, None])
    residuals = centred - basis @ (shrinkage[:, :, None] * projected)
    fitted = targets - residuals / root
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        intercept = root[rows] @ root[rows].T / len(design)
        hat = (basis[rows] * shrinkage[:, None]) @ basis[rows].T + intercept
        residuals[:, rows] = np.linalg.solve(np.eye(len(rows)) - hat, residuals[:, rows])

    dual = projected[:, None] / (eigenvalues[:, None] + penalties)[:, :, None]
    dual = np.tensordot(basis, dual, 1).astype(np.float32)
    coefficients = np.tensordot(design.T, dual, 1) / scale[:, None, None]
    offset = mean_target - np.einsum("f,fpo->po", centre, coefficients, dtype=float)
    held_out = targets - residuals / root
    return _Path(coefficients, offset, fitted.transpose(1, 0, 2), held_out.transpose(1, 0, 2))


def _left_singular(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Left singular vectors and squared singular values, through the smaller Gram matrix."""
    wide = design.shape[0] <= design.shape[1]
    gram = design @ design.T if wide else design.T @ design
    eigenvalues, vectors = np.linalg.eigh(gram.astype(float))
    kept = eigenvalues > 1e-6 * max(eigenvalues[-1], 1e-6)
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    return vectors if wide else design @ (vectors / np.sqrt(eigenvalues)), eigenvalues
