"""From the probabilities of classes to the answer and the prediction set."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from hilum.parts import Array, misshapen
from hilum.probability import class_prevalence
from hilum.tasks.conformal import COVERAGES, Conformal
from hilum.tasks.operating_point import OperatingPoint
from hilum.tasks.options import DecisionOptions
from hilum.tasks.prevalence import at_prevalence, prevalence_by_class
from hilum.tasks.protocol import Decided, Decision, Prevalence, Question, Task


class ClassDecision(Decision):
    conformal: Conformal
    operating_point: OperatingPoint | None = None
    trained_prevalence: Array
    expected_prevalence: Array | None = None
    """In the population that the probabilities are corrected for."""

    @classmethod
    def check(cls, question: Question, options: DecisionOptions) -> None:
        OperatingPoint.asked_for(question, options)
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
        corrected, point = estimates, self.operating_point
        if (expected := self.expected(task, prevalence)) is not None:
            corrected = at_prevalence(estimates, self.trained_prevalence, expected)
        return Decided(corrected, point.decide(estimates) if point else corrected.argmax(1), sets)

    def facts(self, task: Task) -> dict[str, Any]:
        facts: dict[str, Any] = {"coverage": self.coverage}
        if point := self.operating_point:
            facts["operating point"] = f"{point.measure} {point.wanted:g}"
            facts["threshold"] = round(point.threshold, 3)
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
        yield from misshapen("thresholds", self.conformal.thresholds, len(COVERAGES), count)
