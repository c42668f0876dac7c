"""Curves of one class against the rest, drawn through bins of patients and never through cases."""

from typing import Any

import numpy as np

from hilum.privacy import enough_patients
from hilum.stats.smooth_calibration import smooth_calibration
from hilum.stats.weighted import CALIBRATION_BINS

RANKING_BINS = 60
CASES_PER_CALIBRATION_BIN = 20
THRESHOLDS = np.arange(2, 100, 2) / 100


def curves(
    truth: np.ndarray, scores: np.ndarray, groups: np.ndarray, weights: np.ndarray | None = None
) -> dict[str, Any] | None:
    """ROC, precision-recall, calibration and decision curves; None if there is nothing to draw."""
    if truth.all() or not truth.any() or not enough_patients(groups):
        return None
    weights = np.ones(len(truth)) if weights is None else weights
    smooth = smooth_calibration(truth, scores, groups, weights)
    order = np.argsort(-scores, kind="stable")
    scores, groups, weights = scores[order], groups[order], weights[order]
    seen, found, expected = (
        np.concatenate([[0], np.cumsum(weights * each)]) for each in (1, truth[order], scores)
    )
    false_alarms = seen - found
    cuts = _even_cuts(scores, groups, RANKING_BINS)
    count = min(CALIBRATION_BINS, max(3, len(scores) // CASES_PER_CALIBRATION_BIN))
    bins = _even_cuts(scores, groups, count)
    sizes = np.diff(seen[bins])
    return {
        "share": round(float(found[-1] / seen[-1]), 3),
        "roc": _rounded(x=false_alarms[cuts] / false_alarms[-1], y=found[cuts] / found[-1]),
        "precision_recall": _rounded(
            x=found[cuts[1:]] / found[-1], y=found[cuts[1:]] / seen[cuts[1:]]
        ),
        "calibration": _rounded(x=np.diff(expected[bins]) / sizes, y=np.diff(found[bins]) / sizes),
        "smooth_calibration": smooth and _rounded(**smooth),
        "decision": _decision(scores, groups, found / seen[-1], false_alarms / seen[-1]),
    }


def _decision(
    scores: np.ndarray, groups: np.ndarray, found: np.ndarray, false_alarms: np.ndarray
) -> dict[str, Any]:
    """Net benefit (Vickers and Elkin, 2006) of acting on the model, and of acting on everyone."""
    acted_on = _at_least(scores, THRESHOLDS)
    shown = np.isin(acted_on, _safe_cuts(acted_on, groups))
    thresholds, acted_on = THRESHOLDS[shown], acted_on[shown]
    harm = thresholds / (1 - thresholds)
    return _rounded(
        x=thresholds,
        y=found[acted_on] - harm * false_alarms[acted_on],
        everyone=found[-1] - harm * false_alarms[-1],
    )


def _at_least(falling: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return np.searchsorted(-falling, -thresholds, side="right")


def _even_cuts(falling: np.ndarray, groups: np.ndarray, bins: int) -> np.ndarray:
    """Edges of about `bins` runs of equal length that keep tied scores together."""
    ends = np.ceil(np.arange(1, bins + 1) * len(falling) / bins).astype(int)
    return _safe_cuts(_at_least(falling, falling[ends - 1]), groups)


def _safe_cuts(candidates: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Both ends, and those candidates that leave enough patients between neighbouring edges."""
    cuts = [0]
    for cut in np.unique(np.append(candidates, len(groups))):
        if enough_patients(groups[cuts[-1] : cut]):
            cuts.append(cut)
    # Too few may be left after the last edge; they join the bin before.
    cuts[-1] = len(groups)
    return np.array(cuts)


def _rounded(**series: np.ndarray) -> dict[str, list[float]]:
    return {name: values.round(3).tolist() for name, values in series.items()}
