"""Estimating the prevalence at the target, and setting thresholds to match it."""

from collections.abc import Collection

import numpy as np

from hilum.methods.stacking import Stacking
from hilum.model.scorer import Scorer
from hilum.tasks.links import SOFTMAX
from hilum.tasks.prevalence import at_prevalence

PASSES = 20
ABSENT_MARGIN = 2.0
"""How far, in logits, a class that the target lacks stays below the top class in every case."""
_EM_STEPS = 100


def estimate_prevalence(probabilities: np.ndarray, trained: np.ndarray) -> np.ndarray:
    """By maximum likelihood (Saerens et al., 2002). It assumes label shift alone."""
    shares = trained
    for _ in range(_EM_STEPS):
        shares = at_prevalence(probabilities, trained, shares).mean(axis=0)
    return shares


def offset_for_mean(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """[classes]: added to `logits`, it makes each class's mean probability its share.

    That is the maximum likelihood offset if every case's label were `shares`.
    """
    from scipy.optimize import minimize

    def loss(offset: np.ndarray) -> tuple[float, np.ndarray]:
        losses, gradient = SOFTMAX.loss(logits + offset, shares[None])
        return losses.mean(), gradient.mean(axis=0)

    start = np.log(shares) - logits.mean(axis=0)
    offset = minimize(loss, start, jac=True, method="BFGS").x
    return offset - offset.mean()


def offset_for(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """[classes]: added to `logits`, it makes each class the likeliest for its share of cases."""
    counts = np.round(shares * len(logits))
    offset = np.where(counts > 0, -logits.mean(axis=0), -np.inf)

    def leads(label: int) -> np.ndarray:
        return logits[:, label] - np.delete(logits + offset, label, axis=1).max(axis=1)

    present = np.flatnonzero(counts).tolist()
    for _ in range(PASSES):
        for label in present if len(present) > 1 else ():
            offset[label] = -_threshold(leads(label), counts[label])
    offset[present] -= offset[present].mean()
    for label in np.flatnonzero(counts == 0).tolist():
        offset[label] = min(0, -np.ceil(leads(label).max()) - ABSENT_MARGIN)
    return offset


def _threshold(scores: np.ndarray, above: float) -> float:
    """Halfway between two scores, so that it splits no tie and is no patient's own score."""
    distinct, counts = np.unique(scores.round(6), return_counts=True)
    bounds = np.concatenate([distinct[:1] - 1, distinct, distinct[-1:] + 1])
    over = len(scores) - np.append(0, np.cumsum(counts))
    best = np.abs(over - above).argmin()
    return float(bounds[best : best + 2].mean())


def with_offset(scorer: Scorer, offset: np.ndarray, columns: Collection[list[str]]) -> Scorer:
    """Adds `offset` to the calibrated logits. If the predictor can, only for the cases that have
    the inputs made of these columns: a case without the shifted input has no shift to undo.
    """
    slope = scorer.calibration.weights[0]
    if columns and slope and (predictor := scorer.predictor.with_offset(offset / slope, columns)):
        return scorer.model_copy(update={"predictor": predictor})
    return recalibrated(scorer, Stacking(weights=np.ones(1), offset=offset))


def recalibrated(scorer: Scorer, stacking: Stacking) -> Scorer:
    """`stacking` follows the scorer's own calibration."""
    first = scorer.calibration
    both = Stacking(
        weights=stacking.weights * first.weights,
        offset=stacking.weights * first.offset + stacking.offset,
    )
    return scorer.model_copy(update={"calibration": both})
