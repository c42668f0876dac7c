"""A paired gap in one metric between two ways to predict, and which of them it favours."""

from collections.abc import Callable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hilum.evaluation.repeats import over_repeats
from hilum.evaluation.wording import LOWER_IS_BETTER, METRIC_NAMES
from hilum.record import Record
from hilum.stats.resampling import Interval

_ERRORS = (*LOWER_IS_BETTER, "brier", "grade_error")
_BEST_BETWEEN_THE_ENDS = ("calibration_slope", "bias")


class Measure(NamedTuple):
    metric: str
    outcome: str | None = None
    """None for the task as a whole, and for the only outcome of two classes."""
    threshold: float | None = None

    @property
    def key(self) -> str:
        at = f"@{self.threshold:g}" if self.threshold else ""
        return self.metric + at + (f":{self.outcome}" if self.outcome else "")

    @property
    def title(self) -> str:
        name = METRIC_NAMES.get(self.metric) or f"Net benefit at {self.threshold:g}"
        return f"{name}, {self.outcome}" if self.outcome else name


Statistic = Callable[[np.ndarray], dict[Measure, np.ndarray]]


class Gap(Record):
    name: str
    metric: str
    outcome: str | None
    threshold: float | None
    own: Interval
    other: Interval
    difference: Interval
    """`own` less `other`, on the same resamples of patients."""
    favours: Literal["own", "other", "neither"] | None
    """By the interval. None with too few patients, or where neither higher nor lower is better."""


def over_repeated_folds(repeats: Sequence[dict[str, Gap]]) -> dict[str, Gap]:
    pooled = {}
    for key, first in repeats[0].items():
        own = over_repeats([gaps[key].own for gaps in repeats], first.metric)
        gap = over_repeats([gaps[key].difference for gaps in repeats], "difference")
        favours = first.favours and favoured(first.metric, gap)
        pooled[key] = first.plus(own=own, difference=gap, favours=favours)
    return pooled


def favoured(metric: str, gap: Interval) -> Literal["own", "other", "neither"] | None:
    if gap.low is None or gap.high is None or metric in _BEST_BETWEEN_THE_ENDS:
        return None
    if gap.low <= 0 <= gap.high:
        return "neither"
    return "own" if (gap.low > 0) != (metric in _ERRORS) else "other"


def overall(statistic: Callable[[np.ndarray], dict[str, np.ndarray]], *metrics: str) -> Statistic:
    """These metrics of one of the task's own statistics."""

    def chosen(weights: np.ndarray) -> dict[Measure, np.ndarray]:
        found = statistic(weights)
        return {Measure(metric): found[metric] for metric in metrics}

    return chosen


def joined(*statistics: Statistic) -> Statistic:
    """Where two have a measure, the first one's stands."""

    def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
        found: dict[Measure, np.ndarray] = {}
        for each in statistics:
            found |= {key: draws for key, draws in each(weights).items() if key not in found}
        return found

    return statistic
