"""Curves of one class against the rest, drawn through bins of patients and never through cases."""

from typing import Any

import numpy as np

from hilum.privacy import enough_patients
from hilum.stats.weighted import CALIBRATION_BINS

RANKING_BINS = 60
CASES_PER_CALIBRATION_BIN = 20
THRESHOLDS = np.arange(2, 100, 2) / 100


def curves(truth: np.ndarray, scores: np.ndarray, groups: np.ndarray) -> dict[str, Any] | None:
    """ROC, precision-recall, calibration and decision curves; None if there is nothing to draw."""
    if truth.all() or not truth.any() or not enough_patients(groups):
        return None
    order = np.argsort(-scores, kind="stable")
    scores, groups, cases = scores[order], groups[order], len(order)
    found = np.concatenate([[0], np.cumsum(truth[order])])
    false_alarms = np.arange(cases + 1) - found
    cuts = _even_cuts(scores, groups, RANKING_BINS)
    return {
        "share": round(float(truth.mean()), 3),
        "roc": _rounded(x=false_alarms[cuts] / false_alarms[-1], y=found[cuts] / found[-1]),
        "precision_recall": _rounded(x=found[cuts[1:]] / found[-1], y=found[cuts[1:]] / cuts[1:]),
        "calibration": _calibration(scores, groups, found),
        "decision": _decision(scores, groups, found),
    }


def _calibration(scores: np.ndarray, groups: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    bins = min(CALIBRATION_BINS, max(3, len(scores) // CASES_PER_CALIBRATION_BIN))
    cuts = _even_cuts(scores, groups, bins)
    sizes = np.diff(cuts)
    return _rounded(x=np.add.reduceat(scores, cuts[:-1]) / sizes, y=np.diff(found[cuts]) / sizes)


def _decision(scores: np.ndarray, groups: np.ndarray, found: np.ndarray) -> dict[str, Any]:
    """Net benefit (Vickers and Elkin, 2006) of acting on the model, and of acting on everyone."""
    cases = len(scores)
    acted_on = _at_least(scores, THRESHOLDS)
    shown = np.isin(acted_on, _safe_cuts(acted_on, groups))
    thresholds, acted_on = THRESHOLDS[shown], acted_on[shown]
    harm = thresholds / (1 - thresholds)
    return _rounded(
        x=thresholds,
        y=(found[acted_on] - harm * (acted_on - found[acted_on])) / cases,
        everyone=(found[-1] - harm * (cases - found[-1])) / cases,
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
