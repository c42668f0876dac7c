"""From the probabilities of classes to the answer and the prediction set."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from hilum.errors import HilumError
from hilum.parts import Array, misshapen
from hilum.probability import class_prevalence
from hilum.tasks.conformal import COVERAGES, Conformal
from hilum.tasks.operating_point import OperatingPoint
from hilum.tasks.options import DecisionOptions
from hilum.tasks.prevalence import at_prevalence, prevalence_by_class
from hilum.tasks.protocol import (
    UNLABELLED,
    Decided,
    Decision,
    Prevalence,
    Question,
    Task,
    Threshold,
)

BALANCED = "the classes weigh equally"
RARE = 0.2
"""With a class under this prevalence, the likeliest class would seldom be that one."""


def is_rare(indices: np.ndarray) -> bool:
    """Whether one of the classes among these cases is."""
    cases = np.unique(indices[indices != UNLABELLED], return_counts=True)[1]
    return bool(cases.min() < RARE * cases.sum())


class ClassDecision(Decision):
    conformal: Conformal
    operating_point: OperatingPoint | None = None
    trained_prevalence: Array
    expected_prevalence: Array | None = None
    """In the population that the probabilities are corrected for."""
    balanced: bool = False
    """Whether the answer is the class whose probability most exceeds its prevalence."""
    threshold: float | None = None
    """From `--threshold`, on the positive class's probability as it is shown."""
    cuts: Array | None = None
    """[classes], from `adapt`: the answer is the class whose estimate most exceeds this."""

    @classmethod
    def check(cls, question: Question, options: DecisionOptions) -> None:
        OperatingPoint.asked_for(question, options)
        if options.threshold is not None:
            _threshold(question, options.threshold)
        if options.prevalence is not None:
            prevalence_by_class(options.prevalence, question, np.ones(len(question.classes)))

    @classmethod
    def fit(
        cls,
        question: Question,
        probabilities: np.ndarray,
        indices: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> Self:
        point = OperatingPoint.asked_for(question, options)
        trained, given = class_prevalence(indices, len(question.classes)), options.prevalence
        return cls(
            coverage=options.coverage,
            conformal=Conformal.fit(probabilities, indices, groups),
            operating_point=point and point.fitted(probabilities, indices, groups),
            balanced=question.balanced and options.threshold is None,
            threshold=None
            if options.threshold is None
            else _threshold(question, options.threshold),
            trained_prevalence=trained,
            expected_prevalence=(
                None if given is None else prevalence_by_class(given, question, trained)
            ),
        )

    @property
    def prior(self) -> np.ndarray:
        return self.trained_prevalence

    def expected(self, task: Task, prevalence: Prevalence | None) -> np.ndarray | None:
        """The prevalence of each class that the probabilities are corrected for, if any."""
        if prevalence is None:
            return self.expected_prevalence
        return prevalence_by_class(prevalence, task.questions()[0], self.trained_prevalence)

    def decide(
        self,
        task: Task,
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        # Sets and operating points hold per class, so they use the uncorrected probabilities.
        sets = self.conformal.sets(estimates, self.coverage if coverage is None else coverage)
        corrected = estimates
        if (expected := self.expected(task, prevalence)) is not None:
            corrected = at_prevalence(estimates, self.trained_prevalence, expected)
        predictions = self._predictions(task, estimates, corrected)
        # A threshold can pass where the set's does not. A larger set keeps its coverage.
        sets[np.arange(len(sets)), predictions] = True
        return Decided(corrected, predictions, sets, sets & (sets.sum(axis=1, keepdims=True) > 1))

    def _predictions(self, task: Task, estimates: np.ndarray, corrected: np.ndarray) -> np.ndarray:
        if self.operating_point:
            return self.operating_point.decide(estimates)
        if self.threshold is not None:
            positive = task.questions()[0].positive_for("--threshold")
            called = corrected[:, positive] >= self.threshold
            return np.where(called, positive, 1 - positive)
        cuts = self.trained_prevalence if self.balanced else self.cuts
        return (corrected if cuts is None else estimates / cuts).argmax(axis=1)

    def logit_shift(self, task: Task, prevalence: Prevalence | None) -> np.ndarray:
        expected = self.expected(task, prevalence)
        return np.zeros(task.outputs) if expected is None else np.log(expected / self.prior)

    def at_threshold(self, task: Task, threshold: Threshold) -> Self:
        given = _threshold(task.questions()[0], threshold)
        return self.model_copy(
            update={"operating_point": None, "balanced": False, "threshold": given, "cuts": None}
        )

    def facts(self, task: Task) -> dict[str, Any]:
        facts: dict[str, Any] = {"coverage": self.coverage}
        positive, expected = task.questions()[0].positive_index, self.expected_prevalence
        if point := self.operating_point:
            facts["operating point"] = f"{point.measure} {point.wanted:g}"
            facts["threshold"] = round(point.threshold, 3)
        elif (cuts := self.prior if self.balanced else self.cuts) is not None:
            facts["operating point"] = BALANCED if self.balanced else "set by adapt"
            shown = cuts if expected is None else cuts * expected / self.prior
            prevalence = [float(f"{each:.3g}") for each in shown / shown.sum()]
            if positive is None:
                facts["thresholds"] = dict(
                    zip(task.questions()[0].classes, prevalence, strict=True)
                )
            else:
                facts["threshold"] = prevalence[positive]
        elif positive is not None:
            facts["threshold"] = self.threshold or 0.5
        if self.expected_prevalence is not None:
            named = zip(task.questions()[0].classes, self.expected_prevalence, strict=True)
            facts["prevalence"] = ", ".join(f"{name} {share:.3g}" for name, share in named)
        return facts

    def misfits(self, task: Task) -> Iterator[str]:
        question = task.questions()[0]
        classes, count = question.classes, len(question.classes)
        if len(set(classes)) < max(count, 2) or question.positive not in (None, *classes):
            yield "its classes are not valid."
        if self.operating_point and self.operating_point.positive not in range(count):
            yield "its operating point names no class."
        yield from misshapen("trained_prevalence", self.trained_prevalence, count)
        yield from misshapen("expected_prevalence", self.expected_prevalence, count)
        yield from misshapen("cuts", self.cuts, count)
        yield from misshapen("thresholds", self.conformal.thresholds, len(COVERAGES), count)


def _threshold(question: Question, threshold: Threshold) -> float | None:
    """None for the likeliest class."""
    if isinstance(threshold, str):
        return None
    if isinstance(threshold, Mapping) or question.positive_index is None:
        raise HilumError(
            "--threshold takes one number for a task of two classes, and likeliest for any. This "
            f"task has {len(question.classes)} classes."
        )
    return threshold
