"""An interval for AUROC that holds its coverage with few patients in a class.

Percentiles of the bootstrap do not: a sample that happens to lack the hard patients has both a high
AUROC and a small variance. As in Wilson's interval for a proportion, and Newcombe's for AUROC
(Statistics in Medicine 25:559, 2006), the variance is therefore that at each candidate value A:
A(1 - A) times a dispersion. The dispersion is the bootstrap's, shrunk towards Newcombe's.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from hilum.stats.resampling import NORMAL_QUANTILE, Interval, percentile_interval

RANKING_METRICS = ("auroc", "c_index", "uno_c")
PRIOR_DISPERSION = 0.7
"""Over `Size.balanced`. Newcombe's lies between 1/2 and 2/3."""
PRIOR_WEIGHT = 1.0
"""Against `Size.balanced` times A(1 - A), which grows with the patients ranked wrongly."""


class Size(NamedTuple):
    """The patients behind an AUROC."""

    balanced: float
    """Per class, in a balanced sample that would be as precise."""
    fewest: float
    """In the smallest class: the degrees of freedom of the bootstrap's variance."""


def auroc_interval(draws: np.ndarray, size: Size) -> Interval:
    """From the estimate followed by its resamples, and the cases' `balanced_size`."""
    value, resampled = float(draws[0]), draws[1:][~np.isnan(draws[1:])]
    if np.isnan(value) or not len(resampled) or not size.balanced:
        return percentile_interval(draws[:1])
    spread, patients = value * (1 - value), size.balanced
    prior = PRIOR_WEIGHT * PRIOR_DISPERSION / patients
    dispersion = (patients * resampled.var() + prior) / (patients * spread + PRIOR_WEIGHT)
    # Student's quantile, to the first term of its expansion.
    k = (NORMAL_QUANTILE * (1 + (NORMAL_QUANTILE**2 + 1) / (4 * size.fewest))) ** 2 * dispersion
    half = np.sqrt(k * spread + k**2 / 4)
    low, high = np.clip((value + k / 2 + np.array([-half, half])) / (1 + k), [0, value], [value, 1])
    return Interval(value=value, low=float(low), high=float(high))


def interval_of(metric: str, draws: np.ndarray, sides: Sequence[int]) -> Interval:
    """For any metric. `sides` are the patients on the two sides of a ranking metric."""
    if metric not in RANKING_METRICS:
        return percentile_interval(draws)
    return auroc_interval(draws, Size(2 * sides[0] * sides[1] / max(sum(sides), 1), min(sides)))


def balanced_size(truths: Iterable[np.ndarray], groups: np.ndarray) -> Size:
    """`truths` has a mask of the positive cases for each AUROC that is averaged."""
    sides = [
        [_effective_patients(groups[truth]), _effective_patients(groups[~truth])]
        for truth in truths
        if truth.any() and not truth.all()
    ]
    if not sides:
        return Size(0, 0)
    # The classes of one label share their errors: with two, both AUROCs are the same.
    independent = max(len(sides) - 1, 1)
    return Size(independent / np.mean(1 / np.array(sides)), np.min(sides))


def _effective_patients(groups: np.ndarray) -> float:
    """Kish's effective size: fewer than the patients, where some have many more cases."""
    cases = np.unique(groups, return_counts=True)[1]
    return cases.sum() ** 2 / (cases**2).sum()
