"""Calibration error without its bias, and the calibration of a risk as clinical papers give it."""

import numpy as np

from hilum.record import Record
from hilum.stats.coefficients import Coefficients, logistic, overlapping
from hilum.stats.resampling import NORMAL_QUANTILE, TAIL, Interval, undefined

_CANDIDATES = 24
_LEAST_PROBABILITY = 1e-9


class RiskCalibration(Record):
    """Of the positive class of two (Van Calster et al., BMC Medicine 17:230, 2019)."""

    calibration_slope: Interval
    """Of a logistic regression of the outcome on the log-odds of the risk."""
    calibration_intercept: Interval
    """Calibration-in-the-large: the intercept of that regression with the slope fixed at 1."""
    observed_over_expected: Interval


def calibration_error(gaps: np.ndarray) -> Interval:
    """From the signed gaps, as (bins, the estimate and its resamples).

    Chance alone opens gaps, so the sum of their sizes is too large. Each candidate for the true
    error is given the bootstrap's noise. The estimate is the candidate whose median sum is the
    observed one, and the interval holds those for which the observed sum is in neither tail.
    """
    observed, noise = gaps[:, :1], gaps[:, 1:] - gaps[:, :1]
    if not noise.size or np.isnan(observed).any():
        return undefined()
    total, noise = np.abs(observed).sum(), np.hstack([noise, -noise])
    errors = np.linspace(0, total + np.abs(noise).sum(axis=0).max(), _CANDIDATES)

    def sums(shape: np.ndarray, quantiles: list[float]) -> np.ndarray:
        """(quantiles, candidates), where the true error lies over the bins as `shape` does."""
        shape = (np.abs(shape) + 1e-12) / (np.abs(shape) + 1e-12).sum()
        found = [np.abs(error * shape + noise).sum(axis=0) for error in errors]
        return np.maximum.accumulate(np.quantile(found, quantiles, axis=1), axis=1)

    median, most = sums(observed, [0.5, 1 - TAIL])
    # An error is hardest to see where the noise is, so the upper end supposes that it lies there.
    (least,) = sums(noise.std(axis=1, keepdims=True), [TAIL])
    # Gaps that are smaller than chance usually leaves are luck, and must not narrow the interval.
    ends = (total, median), (total, most), (max(total, median[0]), least)
    value, low, high = (min(float(np.interp(*end, errors)), 1.0) for end in ends)
    return Interval(value=value, low=low, high=high)


def risk_calibration(
    truth: np.ndarray, risks: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> RiskCalibration:
    """Wald intervals that allow for several cases of a patient. Refitting resamples is too slow."""
    risks = risks.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    log_odds, ones = np.log(risks / (1 - risks)), np.ones(len(risks))
    patient = np.unique(groups, return_inverse=True)[1]
    slope, intercept, observed = undefined(), undefined(), undefined()
    if truth.any() and not truth.all() and patient.any():
        intercept = _last(logistic(ones[:, None], truth, patient, weights, offset=log_odds))
        observed = _observed_over_expected(truth * weights, risks * weights, patient)
        if overlapping(log_odds, truth):
            slope = _last(
                logistic(np.c_[ones, log_odds - log_odds.mean()], truth, patient, weights)
            )
    return RiskCalibration(
        calibration_slope=slope, calibration_intercept=intercept, observed_over_expected=observed
    )


def _last(fitted: Coefficients) -> Interval:
    value, low, high = fitted.intervals(np.eye(len(fitted.values))[-1:])[:, 0].tolist()
    return Interval(value=value, low=low, high=high)


def _observed_over_expected(
    events: np.ndarray, expected: np.ndarray, patient: np.ndarray
) -> Interval:
    influence_on_log = events / events.sum() - expected / expected.sum()
    factor = float(np.exp(NORMAL_QUANTILE * _clustered_variance(influence_on_log, patient) ** 0.5))
    value = float(events.sum() / expected.sum())
    return Interval(value=value, low=value / factor, high=value * factor)


def _clustered_variance(influence: np.ndarray, patient: np.ndarray) -> float:
    totals = np.bincount(patient, influence)
    return float(totals @ totals) * len(totals) / (len(totals) - 1)
