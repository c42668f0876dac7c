"""How well a risk foretells a yes-or-no outcome, under (cases, resamples) weights."""

import numpy as np

from hilum.stats.coefficients import logistic, overlapping
from hilum.stats.weighted import ratio


def net_benefit(
    truth: np.ndarray, acted_on: np.ndarray, threshold: float, weights: np.ndarray
) -> np.ndarray:
    """True positives less false ones at the threshold's odds, per case (Vickers and Elkin 2006)."""
    gain = acted_on * np.where(truth, 1, -threshold / (1 - threshold))
    return ratio(gain @ weights, weights.sum(axis=0))


def usual_thresholds(prevalence: float) -> tuple[float, ...]:
    """At half, once and twice the odds of the outcome, rounded. No model has a say in them.

    >>> usual_thresholds(0.5), usual_thresholds(0.031)
    ((0.35, 0.5, 0.65), (0.02, 0.03, 0.06))
    """
    if not 0 < prevalence < 1:
        return ()
    odds = prevalence / (1 - prevalence) * np.array([0.5, 1, 2])
    rounded = {
        float(f"{each:.1g}") if each < 0.1 else min(round(float(each) * 20) / 20, 0.95)
        for each in odds / (1 + odds)
    }
    return tuple(sorted(rounded))


def weighted_slope(x: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Of the least-squares line of `y` on `x`."""
    x = x - x.mean()
    total, sx, sy, sxx, sxy = np.array([np.ones(len(x)), x, y, x * x, x * y]) @ weights
    return ratio(total * sxy - sx * sy, (total * sxx - sx * sx) * (np.ptp(x) > 0))


class CalibrationSlope:
    """Of the outcome on the log-odds of the risk. A risk of 0 or 1 has none and is left out.

    The regression is fitted once, under `base`. A resample takes one Newton step from there, which
    is as good in large samples as fitting it again, and costs one matrix product.
    """

    def __init__(self, truth: np.ndarray, risks: np.ndarray, base: np.ndarray) -> None:
        self._used = used = (risks > 0) & (risks < 1) & (base > 0)
        truth, x = truth[used], np.log(risks[used] / (1 - risks[used]))
        self._defined = overlapping(x, truth)
        if self._defined:
            design = np.c_[np.ones(len(x)), x - x.mean()]
            logits = design @ logistic(design, truth, np.arange(len(x)), base[used]).values
            fitted = np.exp(-np.logaddexp(0, -logits))
            self._x, self._variance = x, (fitted * (1 - fitted)).clip(min=1e-12)
            self._working = logits + (truth - fitted) / self._variance

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        if not self._defined:
            return np.full(weights.shape[1], np.nan)
        return weighted_slope(self._x, self._working, weights[self._used] * self._variance[:, None])
