"""Which inputs carry the score, and what is left of it without them.

Cross-validating the method again would double the time of `train`. So a ridge regression stands in
for it, on the fields and on what the method made of each image and note alone.
"""

from collections.abc import Mapping

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.evaluation.reliance import Reliance
from hilum.prepare.fields import FieldScales
from hilum.stats.resampling import patient_weights

PENALTY = 2.0
"""In units of the mean squared norm of a case's fields: they explain about a third of a label."""
AS_STRONG = (1 / 5,) * 2 + (1 / 3,) * 5 + (3 / 5,)
"""To be named, what the second, third and later inputs must explain of what the strongest does."""
_BEYOND_CHANCE = 6.0
"""Variance explained, in patients, above what chance gives on average."""


def find_reliance(
    cohort: Cohort, used: list[str], alone: Mapping[str, np.ndarray], folds: np.ndarray
) -> Reliance | None:
    """`used` are the model's columns; `alone` has out-of-fold estimates from images and notes."""
    task, weights = cohort.task, patient_weights(cohort.groups)
    targets = task.encoded(cohort.labels)
    prior = task.link.inverse(np.tile(task.link.prior(targets), (len(cohort), 1)))
    # The loss's gradient is the label's residual for any kind of task, and 0 where it is unknown.
    residuals = -task.link.loss(prior, targets)[1]
    fields = {name: block for name, block in _field_features(cohort).items() if name in used}
    others = {name: alone[name] for name in (*cohort.images, *cohort.texts) if name in used}
    if not fields and not others:
        return None
    named = _strongest(fields | others, residuals, weights)
    design, penalty = _design(
        [block for name, block in fields.items() if name not in named],
        [block for name, block in others.items() if name not in named],
        len(cohort),
    )
    fitted = _out_of_fold_ridge(design, residuals, np.sqrt(weights), folds, penalty)
    # One step of Fisher scoring from the prior, so that a rare class gets logits of its own size.
    information = np.square(residuals).mean(axis=0).clip(min=1e-6)
    return Reliance(named, task.link(prior + fitted / information))


def _field_features(cohort: Cohort) -> dict[str, np.ndarray]:
    """For a number: its value, its distance from the mean and whether it was measured."""
    scales = FieldScales.fit(cohort)
    fields = scales.apply(cohort)
    blocks = {}
    for name, values, measured in zip(
        scales.numbers, fields.numbers.T.copy(), fields.measured.T.copy(), strict=True
    ):
        gaps = [] if measured.all() else [measured]
        blocks[name] = np.stack([values, np.abs(values), *gaps]).T
    for (name, levels), codes in zip(scales.levels.items(), fields.codes.T, strict=True):
        blocks[name] = (codes[:, None] == np.arange(1, len(levels) + 1)).astype(np.float32)
    return blocks


def _strongest(
    blocks: dict[str, np.ndarray], residuals: np.ndarray, weights: np.ndarray
) -> list[str]:
    """Each input is judged alone, so that two which tell the same thing do not hide each other."""
    root, shares = np.sqrt(weights)[:, None], weights / weights.sum()
    residuals = (residuals - shares @ residuals) * root
    residuals /= max(np.sqrt(np.square(residuals).sum() / weights.sum()), 1e-12)
    strength = {}
    for name, block in blocks.items():
        design = (block - shares @ block) * root
        products = design.T @ residuals
        coefficients, _, rank, _ = np.linalg.lstsq(design.T @ design, products, rcond=1e-6)
        strength[name] = (coefficients * products).sum() - rank
    first, *rest = sorted(strength, key=lambda name: -strength[name])
    bars = np.take(AS_STRONG, np.arange(len(rest)), mode="clip") * strength[first]
    return [first] + [
        name
        for name, bar in zip(rest, bars, strict=True)
        if strength[name] >= max(bar, _BEYOND_CHANCE)
    ]


def _design(
    fields: list[np.ndarray], estimates: list[np.ndarray], cases: int
) -> tuple[np.ndarray, float]:
    """Centred features, and the penalty for them."""
    design = np.hstack([np.empty((cases, 0)), *fields, *estimates], dtype=np.float32)
    design -= design.mean(axis=0)
    width = sum(block.shape[1] for block in fields)
    variances = np.einsum("ij,ij->j", design, design) / cases
    norm = max(float(variances[:width].sum()), 1.0)
    # An estimate sums up a whole input, so it weighs as much as all the fields together.
    design[:, width:] *= np.sqrt(norm / variances[width:].clip(min=1e-6))
    return design, PENALTY * norm


def _out_of_fold_ridge(
    design: np.ndarray, targets: np.ndarray, weights: np.ndarray, folds: np.ndarray, penalty: float
) -> np.ndarray:
    """Without an intercept, whose changes between folds would be ranked as if they were a score."""
    root = np.sqrt(weights / weights.mean())[:, None].astype(np.float32)
    weighted = design * root
    wide = design.shape[1] > len(design)
    gram = weighted @ weighted.T if wide else weighted.T @ weighted
    fitted = np.zeros(targets.shape)
    for fold in np.unique(folds):
        scored = folds == fold
        centred = (targets - np.average(targets[~scored], 0, weights[~scored])) * root
        centred = np.where(scored[:, None], 0, centred).astype(np.float32)
        if wide:
            centred[~scored] = _solved(gram[np.ix_(~scored, ~scored)], centred[~scored], penalty)
            coefficients = weighted.T @ centred
        else:
            own = weighted[scored]
            coefficients = _solved(gram - own.T @ own, weighted.T @ centred, penalty)
        fitted[scored] = design[scored] @ coefficients
    return fitted


def _solved(gram: np.ndarray, right: np.ndarray, penalty: float) -> np.ndarray:
    return np.linalg.solve(gram + penalty * np.eye(len(gram), dtype=gram.dtype), right)
