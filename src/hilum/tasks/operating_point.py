"""The threshold at which a model reaches a wanted sensitivity or specificity."""

from typing import Literal, Self

import numpy as np

from hilum.parts import Part
from hilum.tasks.options import DecisionOptions
from hilum.tasks.protocol import Question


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

    def fitted(self, probabilities: np.ndarray, labels: np.ndarray) -> Self:
        """The threshold that just reaches the wanted rate on these held-out cases."""
        scores, ill = probabilities[:, self.positive], labels == self.positive
        # Halfway between two scores, so that the threshold is no patient's own.
        distinct = np.unique(np.concatenate([[0, 1], scores]))
        cuts = (distinct[1:] + distinct[:-1]) / 2
        if self.measure == "sensitivity":
            missed = np.searchsorted(np.sort(scores[ill]), cuts)
            threshold = cuts[missed <= (1 - self.wanted) * ill.sum() + 1e-9].max(initial=0)
        else:
            cleared = np.searchsorted(np.sort(scores[~ill]), cuts)
            threshold = cuts[cleared >= self.wanted * (~ill).sum() - 1e-9].min(initial=1)
        return self.model_copy(update={"threshold": float(threshold)})

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        others = np.where(np.arange(probabilities.shape[1]) == self.positive, -1, probabilities)
        called = probabilities[:, self.positive] >= self.threshold
        return np.where(called, self.positive, others.argmax(axis=1))
