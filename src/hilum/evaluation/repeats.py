"""Metrics over repeats of the folds. Each repeat is scored alone, and the scores are averaged.

Averaging the predictions first would score an ensemble, which is better than the saved model.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hilum.evaluation.wording import METRIC_NAMES, decimal
from hilum.record import Record
from hilum.stats.resampling import NORMAL_QUANTILE, Interval, Key, Sample

Scored = TypeVar("Scored")

_RANGES = {
    **dict.fromkeys(("calibration_slope", "calibration_intercept", "bias"), (-np.inf, np.inf)),
    **dict.fromkeys(("mae", "rmse", "interval_width", "grade_error"), (0, np.inf)),
    "difference": (-np.inf, np.inf),
    "net_benefit": (-np.inf, 1),
    "observed_over_expected": (0, np.inf),
    "brier": (0, 2),
    "weighted_kappa": (-1, 1),
    "r2": (-np.inf, 1),
}
"""Every other metric lies between 0 and 1."""


@dataclass(frozen=True)
class Repeat:
    """One cross-validation's estimates, as in `Study`."""

    probabilities: np.ndarray
    predictions: np.ndarray
    alone: dict[str, np.ndarray]


class Unresampled(Sample):
    """Gives estimates without intervals, in a small part of the time."""

    def draws(
        self, statistic: Callable[[np.ndarray], dict[Key, np.ndarray]]
    ) -> dict[Key, np.ndarray]:
        return statistic(self.weights[:, None])


def over_repeats(scored: Sequence[Scored], name: str = "") -> Scored:
    """Results of one shape as one: each metric pooled, and the counts of the first."""
    first: Any = scored[0]
    if len(scored) == 1 or not isinstance(first, dict):
        return first
    every: Any = scored
    if isinstance(first, Interval):
        return _pooled(every, name)  # type: ignore[return-value]
    pooled = {key: over_repeats([each[key] for each in every], key) for key in first}
    return type(first)(**pooled) if isinstance(first, Record) else pooled  # type: ignore[return-value]


def _pooled(intervals: Sequence[Interval], name: str) -> Interval:
    """By Rubin's rule, on each side: the variance over patients plus that between repeats."""
    table = np.array([[each.value, each.low, each.high] for each in intervals], float)
    if not len(table := table[~np.isnan(table[:, 0])]):
        return intervals[0]
    values, bounded = table[:, 0], table[~np.isnan(table).any(axis=1)]
    value = float(values.mean())
    if not len(bounded):
        return Interval(value=value, low=None, high=None)
    between = values.var(ddof=1) * (1 + 1 / len(values)) if len(values) > 1 else 0
    within = np.square(bounded[:, 1:] - bounded[:, :1]).mean(axis=0)
    ends = value + np.sqrt(within + NORMAL_QUANTILE**2 * between) * [-1, 1]
    least, most = _RANGES.get(name, (0, 1))
    low, high = ends.clip(min(least, value), max(most, value)).tolist()
    return Interval(value=value, low=low, high=high)


def repeats_sentence(summary: dict[str, Any]) -> str:
    values = [each for each in summary.get("by_repeat", ()) if each is not None]
    if len(values) < 2:
        return ""
    places = 2 if np.ptp(values) >= 0.02 else 3
    name = METRIC_NAMES[summary["compared"][0]]
    return (
        f"The {name} is the mean of {summary['repeats']} repeats of the folds, which ranged from "
        f"{decimal(min(values), places)} to {decimal(max(values), places)}; its interval includes "
        "that variation."
    )
