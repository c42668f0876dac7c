"""The linear baseline of a task that is not plain classes, as a ridge-penalised GLM.

It is linear regression for a number, a logistic regression per finding, an adjacent-category
ordinal regression for grades, and the discrete-time proportional model of Cox (1972) for survival.
"""

import numpy as np
from scipy.optimize import minimize

from hilum.cohort.splits import grouped_folds
from hilum.methods.baselines.field_data import INNER_FOLDS, FieldData
from hilum.methods.heads import Linear
from hilum.stats.resampling import patient_weights
from hilum.tasks.protocol import Task

OFFSET_PENALTY = 0.05
"""It keeps the offset finite for an output that has one value only."""


def fit_glm(
    data: FieldData, task: Task, penalties: tuple[float, ...], seed: int
) -> tuple[Linear, np.ndarray]:
    """The fit with the penalty of least out-of-fold loss, and its out-of-fold logits."""
    folds = grouped_folds(task.strata(data.labels), data.groups, INNER_FOLDS, seed)
    trials = np.empty((len(penalties), len(folds), task.outputs))
    for held in (folds == fold for fold in np.unique(folds)):
        for logits, penalty in zip(trials, penalties, strict=True):
            logits[held] = _learn(data.take(~held), task, penalty)(data.features[held])
    targets = task.encoded(data.labels)
    best = int(np.argmin([task.link.loss(logits, targets)[0].sum() for logits in trials]))
    return _learn(data, task, penalties[best]), trials[best]


def _learn(data: FieldData, task: Task, penalty: float) -> Linear:
    features, targets = data.features.astype(float), task.encoded(data.labels)
    weights = patient_weights(data.groups)
    prior = task.link.inverse(task.link.prior(targets, weights))
    basis = np.eye(task.outputs) if task.direction is None else task.direction[None]
    centre = features.mean(axis=0)
    features -= centre

    def split(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return values[task.outputs :].reshape(-1, len(basis)), values[: task.outputs]

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, shift = split(values)
        losses, gradient = task.link.loss(features @ slopes @ basis + prior + shift, targets)
        gradient *= weights[:, None]
        by_slopes = features.T @ (gradient @ basis.T) + penalty * slopes
        penalties = penalty * np.square(slopes).sum() + OFFSET_PENALTY * shift @ shift
        by_shift = gradient.sum(axis=0) + OFFSET_PENALTY * shift
        return weights @ losses + penalties / 2, np.concatenate([by_shift, by_slopes.ravel()])

    start = np.zeros(task.outputs + features.shape[1] * len(basis))
    slopes, shift = split(minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-7).x)
    return Linear(weights=slopes @ basis, offset=prior + shift - centre @ slopes @ basis)
