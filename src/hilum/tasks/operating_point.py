"""The threshold at which a model reaches a wanted sensitivity or specificity."""

from typing import Literal, Self

import numpy as np

from hilum.parts import Part
from hilum.stats.resampling import patient_weights
from hilum.tasks.options import DecisionOptions
from hilum.tasks.protocol import Question

_STEP = 0.01
"""A threshold is rounded to this, in log-odds, so that it is no patient's own score."""


class OperatingPoint(Part):
    measure: Literal["sensitivity", "specificity"]
    wanted: float
    positive: int
    threshold: float = 0.5

    @classmethod
    def asked_for(cls, question: Question, options: DecisionOptions) -> Self | None:
        for measure in ("sensitivity", "specificity"):
            if wanted := getattr(options, measure):
                positive = question.positive_for(f"--{measure}")
                return cls(measure=measure, wanted=wanted, positive=positive)
        return None

    def fitted(
        self, probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray | None = None
    ) -> Self:
        """The threshold that meets the wanted rate on average in new patients.

        The cases were held out. Without `groups`, each is a patient.
        """
        scores, ill = probabilities[:, self.positive], labels == self.positive
        groups = np.arange(len(labels)) if groups is None else groups
        if self.measure == "sensitivity":
            threshold = _exceeded_by(self.wanted, scores[ill], groups[ill])
        else:
            threshold = 1 - _exceeded_by(self.wanted, 1 - scores[~ill], groups[~ill])
        return self.model_copy(update={"threshold": threshold})

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        others = np.where(np.arange(probabilities.shape[1]) == self.positive, -1, probabilities)
        called = probabilities[:, self.positive] >= self.threshold
        return np.where(called, self.positive, others.argmax(axis=1))


def _exceeded_by(rate: float, scores: np.ndarray, groups: np.ndarray) -> float:
    """The score above which `rate` of new patients lie, on average over samples like this one.

    A new patient falls below the k-th lowest of n with probability k / (n + 1), not (k - 1) / n
    (Hyndman and Fan, 1996, definition 6). A patient's cases share one rank.
    """
    order = np.argsort(scores)
    weights = patient_weights(groups)[order]
    below = (np.cumsum(weights) - weights / 2 + 0.5) / (weights.sum() + 1)
    score = np.interp(1 - rate, np.r_[0, below], np.r_[0, scores[order]])
    if score <= 0:
        return 0.0
    # Strictly downwards, so that scores tied with it are on the safe side.
    steps = np.ceil(np.log(score / max(1 - score, 1e-12)) / _STEP - 1e-6) - 1
    return float(np.exp(-np.logaddexp(0, -steps * _STEP)))
