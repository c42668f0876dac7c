"""Two sets of answers to the same cases, compared on the same resamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.stats.resampling import Interval, Sample, bootstrap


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
        statistics = [
            cohort.task.headline_statistic(cohort.labels, each.probabilities, each.predictions)
            for each in (self, other)
        ]

        def differences(weights: np.ndarray) -> dict[str, np.ndarray]:
            own, others = (statistic(weights) for statistic in statistics)
            return {metric: own[metric] - others[metric] for metric in metrics}

        return bootstrap(differences, cohort.groups, seed)
