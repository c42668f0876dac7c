"""Two sets of answers to the same cases, compared on the same resamples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.stats.metrics import headline, positive_index
from hilum.stats.resampling import Interval, bootstrap
from hilum.stats.scorecard import Scorecard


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
        cases = cohort.labels, self.probabilities, cohort.groups, cohort.schema.task
        return headline(*cases, predictions=self.predictions, seed=seed)

    def less(
        self, other: Self, cohort: Cohort, metrics: Sequence[str], seed: int
    ) -> dict[str, Interval]:
        """Each of these headline figures, less that of `other`."""
        positive = positive_index(cohort.schema.task)
        cards = [
            Scorecard(cohort.labels, each.probabilities, each.predictions, positive)
            for each in (self, other)
        ]

        def differences(weights: np.ndarray) -> dict[str, np.ndarray]:
            own, others = (card.headline(weights) for card in cards)
            return {metric: own[metric, None] - others[metric, None] for metric in metrics}

        return bootstrap(differences, cohort.groups, seed)
