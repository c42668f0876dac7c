"""The metrics of a predicted number, under (cases, resamples) weights."""

from typing import Any

import numpy as np

from hilum.privacy import count_patients, enough_patients
from hilum.stats.resampling import Counts, Interval
from hilum.stats.weighted import ratio

BINS = 30
PATIENTS_PER_BIN = 10


class RegressionMetrics(Counts):
    mae: Interval
    rmse: Interval
    r2: Interval
    bias: Interval
    """The mean of the prediction less the truth."""
    coverage: Interval
    """How often the prediction interval holds the truth."""
    interval_width: Interval
    class_patients: list[int]


def errors(truth: np.ndarray, predicted: np.ndarray, weights: np.ndarray) -> dict[str, np.ndarray]:
    error, centred = predicted - truth, truth - truth.mean()
    absolute, squared, bias, mean, spread = means(
        weights, np.abs(error), error**2, error, centred, centred**2
    )
    variance = np.where(np.isclose(spread, mean**2, atol=0), 0, spread - mean**2)
    return {
        "mae": absolute,
        "rmse": np.sqrt(squared),
        "r2": 1 - ratio(squared, variance),
        "bias": bias,
    }


def means(weights: np.ndarray, *values: np.ndarray) -> np.ndarray:
    """[values, resamples]."""
    return ratio(np.array(values, float) @ weights, weights.sum(axis=0))


def bland_altman(truth: np.ndarray, predicted: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
    """Bland and Altman (1986). A point is the mean of a bin of patients, with its deviation."""
    level, error = (truth + predicted) / 2, predicted - truth
    count = int(np.clip(count_patients(groups) // PATIENTS_PER_BIN, 1, BINS))
    bins = np.array_split(np.argsort(level, kind="stable"), count)
    bins = [cases for cases in bins if enough_patients(groups[cases])]
    if not bins:
        return {}
    return {
        "x": [level[cases].mean() for cases in bins],
        "y": [error[cases].mean() for cases in bins],
        "deviation": [error[cases].std(ddof=1) for cases in bins],
        "bias": error.mean(),
        "limits": error.mean() + 1.96 * error.std(ddof=1) * np.array([-1, 1]),
    }
