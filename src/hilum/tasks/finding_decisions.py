"""From the probabilities of findings to those that are answered."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np

from hilum.errors import HilumError
from hilum.stats.finding_metrics import both_sides
from hilum.tables.cells import fold, quoted
from hilum.tasks.class_decision import ClassDecision
from hilum.tasks.classes import Classes
from hilum.tasks.protocol import Decided, Decision, Prevalence, Task, Threshold


class FindingDecisions(Decision):
    """A decision between two classes for each finding. Predictions are [cases, findings]."""

    each: list[ClassDecision]

    @property
    def prior(self) -> np.ndarray:
        return np.array([decision.prior[1] for decision in self.each])

    def decide(
        self,
        task: Task,
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        given = by_finding(task, prevalence, "--prevalence")
        decided = [
            decision.decide(Classes.of(question), both_sides(chance), coverage, own)
            for decision, question, chance, own in zip(
                self.each, task.questions(), estimates.T, given, strict=True
            )
        ]
        return Decided(
            np.column_stack([each.probabilities[:, 1] for each in decided]),
            np.column_stack([each.predictions == 1 for each in decided]),
            np.column_stack([each.sets[:, 1] for each in decided]),
            np.column_stack([each.undecided[:, 1] for each in decided]),
        )

    def logit_shift(self, task: Task, prevalence: Prevalence | None) -> np.ndarray:
        given = zip(
            self.each, task.questions(), by_finding(task, prevalence, "--prevalence"), strict=True
        )
        shifts = [own.logit_shift(Classes.of(asked), each) for own, asked, each in given]
        return np.diff(shifts)[:, 0]

    def at_threshold(self, task: Task, threshold: Threshold) -> Self:
        given = zip(
            self.each, task.questions(), by_finding(task, threshold, "--threshold"), strict=True
        )
        each = [
            decision if own is None else decision.at_threshold(Classes.of(question), own)
            for decision, question, own in given
        ]
        return self.model_copy(update={"each": each})

    def facts(self, task: Task) -> dict[str, Any]:
        each = zip(self.each, task.questions(), strict=True)
        thresholds = {asked.name: own.facts(Classes.of(asked))["threshold"] for own, asked in each}
        return {"coverage": self.coverage, "thresholds": thresholds}

    def misfits(self, task: Task) -> Iterator[str]:
        if len(self.each) != task.outputs:
            yield "it has not one decision for each finding."
        for decision, question in zip(self.each, task.questions(), strict=False):
            yield from decision.misfits(Classes.of(question))


def by_finding(task: Task, value: Any, option: str) -> list[Any]:
    """One value for all findings, or a value for some by name and None for the rest."""
    names = [fold(question.name) for question in task.questions()]
    if not isinstance(value, Mapping):
        return [value] * len(names)
    given = {fold(name): each for name, each in value.items()}
    if strange := [name for name in value if fold(name) not in names]:
        raise HilumError(f"{option} names {quoted(strange)}, which the model has no finding for.")
    return [given.get(name) for name in names]
