"""Two sets of answers to the same cases, compared on the same resamples of patients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import hypot
from statistics import fmean
from typing import Any, NamedTuple, Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.stats.resampling import TAIL, Interval, Key, Sample, percentile_interval


class Pair(NamedTuple):
    own: np.ndarray
    """The estimate, followed by its resamples."""
    other: np.ndarray
    difference: Interval


@dataclass(frozen=True)
class Answers:
    probabilities: np.ndarray
    predictions: np.ndarray

    @classmethod
    def likeliest(cls, probabilities: np.ndarray) -> Self:
        return cls(probabilities, probabilities.argmax(axis=1))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.predictions for part in parts]),
        )

    def take(self, cases: np.ndarray) -> Self:
        return type(self)(self.probabilities[cases], self.predictions[cases])

    def headline(self, cohort: Cohort, seed: int) -> dict[str, Any]:
        sample = Sample(cohort.groups, seed)
        return cohort.task.headline(cohort.labels, self.probabilities, self.predictions, sample)

    def less(
        self, other: Self, cohort: Cohort, metrics: Sequence[str], seed: int
    ) -> dict[str, Interval]:
        """Each of these headline metrics, less that of `other`."""
        return difference([self], [other], cohort, metrics, seed)


def mean_headline(seeds: Sequence[Answers], cohort: Cohort, seed: int) -> dict[str, Any]:
    """Each metric and the ends of its interval, averaged over one method's seeds."""
    first, *_ = rows = [each.headline(cohort, seed) for each in seeds]

    def mean(name: str, end: str) -> float | None:
        known = [row[name][end] for row in rows if row[name][end] is not None]
        return fmean(known) if known else None

    return first | {
        name: Interval(**{end: mean(name, end) for end in figure})
        for name, figure in first.items()
        if isinstance(figure, Interval)
    }


def difference(
    own: Sequence[Answers],
    other: Sequence[Answers],
    cohort: Cohort,
    metrics: Sequence[str],
    seed: int,
) -> dict[str, Interval]:
    """These headline metrics of one method's seeds, less another's."""

    def statistics(seeds: Sequence[Answers]) -> list[Callable[[np.ndarray], dict[str, Any]]]:
        return [
            cohort.task.headline_statistic(cohort.labels, each.probabilities, each.predictions)
            for each in seeds
        ]

    first = statistics(own)
    found = paired(first, first if own is other else statistics(other), cohort.groups, seed)
    return {metric: found[metric].difference for metric in metrics}


def paired(
    own: Sequence[Callable[[np.ndarray], dict[Key, np.ndarray]]],
    other: Sequence[Callable[[np.ndarray], dict[Key, np.ndarray]]],
    groups: np.ndarray,
    seed: int,
) -> dict[Key, Pair]:
    """The mean over one side's seeds, less the other's.

    Resampling patients takes the fitted models as given. What another seed would change is added
    to each side of the interval in quadrature (Zou and Donner, Statistics in Medicine 27:1693).
    """

    def by_seed(weights: np.ndarray) -> dict[Key, np.ndarray]:
        """(seeds of both sides, resamples)."""
        scores = [statistic(weights) for statistic in (*own, *other)]
        return {key: np.array([each[key] for each in scores]) for key in scores[0]}

    found = {}
    for key, draws in Sample(groups, seed).draws(by_seed).items():
        sides = np.split(draws, [len(own)])
        first, second = (side.mean(axis=0) for side in sides)
        gap = percentile_interval(first - second)
        value, low, high = gap.values()
        margin = 0 if own is other else _margin_for_seeds([side[:, 0] for side in sides])
        if low is not None and margin:
            low, high = value - hypot(value - low, margin), value + hypot(high - value, margin)
        found[key] = Pair(first, second, Interval(value=value, low=low, high=high))
    return found


def _margin_for_seeds(scores: Sequence[np.ndarray]) -> float:
    """Half of Welch's interval for a difference of means. A single seed adds nothing."""
    parts = [(each.var(ddof=1) / len(each), len(each) - 1) for each in scores if len(each) > 1]
    variance = sum(part for part, _ in parts)
    if not variance > 0:
        return 0.0
    from scipy.special import stdtrit

    degrees = variance**2 / sum(part**2 / freedom for part, freedom in parts)
    return float(stdtrit(degrees, 1 - TAIL) * variance**0.5)
