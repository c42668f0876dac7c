"""Ridge regression with its penalty chosen out of fold, from one decomposition.

With hat matrix H and residuals e of the fit to all cases, the residuals of a fold B under the fit
that leaves it out are exactly (I - H[B, B])^-1 e[B]. So no fold and no penalty needs a refit.
"""

import numpy as np

from hilum.methods.heads import Linear

PENALTIES = np.array([0.1, 0.3, 1, 3, 10, 30, 100])
"""In units of the mean squared norm of a case's features."""
EXACT_RANK = 1500
SKETCH_RANK = 1000


def fit_ridge(
    features: np.ndarray,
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
    weights = weights / weights.mean()
    root = np.sqrt(weights)[:, None]
    centre = (weights.astype(np.float32) @ features) / len(features)
    design = features - centre
    design *= root.astype(np.float32)
    scale = np.ones(design.shape[1], np.float32)
    if standardise:
        scale = np.sqrt(np.einsum("ij,ij->j", design, design) / len(design))
        scale = scale.clip(min=max(1e-3 * scale.mean(), 1e-6))
        design /= scale
    mean_target = np.average(targets, axis=0, weights=weights)
    centred = (targets - mean_target) * root

    basis, eigenvalues = _left_singular(design)
    penalties = PENALTIES * max(np.einsum("ij,ij->", design, design) / len(design), 1e-6)
    projected = basis.T @ centred
    shrinkage = eigenvalues / (eigenvalues + penalties[:, None])
    residuals = centred - basis @ (shrinkage[:, :, None] * projected)
    for fold in np.unique(folds):
        rows = np.flatnonzero(folds == fold)
        intercept = root[rows] @ root[rows].T / len(design)
        hat = (basis[rows] * shrinkage[:, None]) @ basis[rows].T + intercept
        residuals[:, rows] = np.linalg.solve(np.eye(len(rows)) - hat, residuals[:, rows])

    errors = np.square(residuals).sum(axis=1)
    best = (errors if each_output else errors.sum(axis=1, keepdims=True)).argmin(axis=0)
    dual = basis @ (projected / (eigenvalues[:, None] + penalties[best]))
    coefficients = (design.T @ dual.astype(np.float32)) / scale[:, None]
    head = Linear(weights=coefficients, offset=mean_target - centre @ coefficients.astype(float))
    return head, targets - np.take_along_axis(residuals, best[None, None], axis=0)[0] / root


def _left_singular(design: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Left singular vectors and squared singular values, through the smaller Gram matrix."""
    if min(design.shape) > EXACT_RANK:
        # Randomised range finder: the penalty would shrink the dropped directions anyway.
        probes = np.random.default_rng(0).standard_normal((len(design), SKETCH_RANK), np.float32)
        design = design @ np.linalg.qr(design.T @ probes)[0]
    wide = design.shape[0] <= design.shape[1]
    gram = design @ design.T if wide else design.T @ design
    eigenvalues, vectors = np.linalg.eigh(gram.astype(float))
    kept = eigenvalues > 1e-6 * max(eigenvalues[-1], 1e-6)
    eigenvalues, vectors = eigenvalues[kept], vectors[:, kept]
    return vectors if wide else design @ (vectors / np.sqrt(eigenvalues)), eigenvalues
