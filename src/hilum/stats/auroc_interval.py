"""An interval for AUROC that holds its coverage with few patients in a class.

Percentiles of the bootstrap do not: a sample that happens to lack the hard patients has both a high
AUROC and a small variance. As in Wilson's interval for a proportion, and Newcombe's for AUROC
(Statistics in Medicine 25:559, 2006), the variance is therefore that at each candidate value A:
A(1 - A) times a dispersion. The dispersion is the bootstrap's, shrunk towards Newcombe's.
"""

from collections.abc import Iterable

import numpy as np

from hilum.stats.resampling import NORMAL_QUANTILE, Interval, percentile_interval

PRIOR_DISPERSION = 0.7
"""Over `balanced_size`. Newcombe's lies between 1/2 and 2/3."""
PRIOR_WEIGHT = 3.0
"""Against `balanced_size` times A(1 - A), which grows with the patients ranked wrongly."""


def auroc_interval(draws: np.ndarray, size: float) -> Interval:
    """From the estimate followed by its resamples, and the cases' `balanced_size`."""
    value, resampled = float(draws[0]), draws[1:][~np.isnan(draws[1:])]
    if np.isnan(value) or not len(resampled) or not size:
        return percentile_interval(draws[:1])
    spread = value * (1 - value)
    dispersion = (size * resampled.var() + PRIOR_WEIGHT * PRIOR_DISPERSION / size) / (
        size * spread + PRIOR_WEIGHT
    )
    k = NORMAL_QUANTILE**2 * dispersion
    half = np.sqrt(k * spread + k**2 / 4)
    low, high = np.clip((value + k / 2 + np.array([-half, half])) / (1 + k), [0, value], [value, 1])
    return Interval(value=value, low=float(low), high=float(high))


def balanced_size(truths: Iterable[np.ndarray], groups: np.ndarray) -> float:
    """The patients per class of a balanced sample whose AUROC would be as precise.

    `truths` has a mask of the positive cases for each AUROC that is averaged. For one, this is the
    harmonic mean of the patients on its two sides.
    """
    variances = [
        (1 / _effective_patients(groups[truth]) + 1 / _effective_patients(groups[~truth])) / 2
        for truth in truths
        if truth.any() and not truth.all()
    ]
    # The classes of one label share their errors: with two, both AUROCs are the same.
    return max(len(variances) - 1, 1) / float(np.mean(variances)) if variances else 0.0


def _effective_patients(groups: np.ndarray) -> float:
    """Kish's effective size: fewer than the patients, where some have many more cases."""
    cases = np.unique(groups, return_counts=True)[1]
    return cases.sum() ** 2 / (cases**2).sum()
