"""Several findings, each present, absent or unknown. A label has a column per finding."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.record import Record
from hilum.stats.finding_metrics import FindingScorecards, both_sides
from hilum.stats.resampling import Sample, headcount
from hilum.tables.cells import fold, quoted
from hilum.tables.table import Table
from hilum.tasks import finding_cells
from hilum.tasks.class_decision import ClassDecision, is_rare
from hilum.tasks.classes import Classes
from hilum.tasks.finding_names import NO_FINDING, means_none
from hilum.tasks.links import SIGMOID, Link
from hilum.tasks.options import DecisionOptions, LabelOptions, TaskOptions
from hilum.tasks.protocol import (
    UNLABELLED,
    Decided,
    Decision,
    Prevalence,
    Question,
    Task,
    Threshold,
)
from hilum.tasks.wording import TaskWording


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
        given = _by_finding(task, prevalence, "--prevalence")
        decided = [
            decision.decide(Classes.of(question), both_sides(chance), coverage, own)
            for decision, question, chance, own in zip(
                self.each, task.questions(), estimates.T, given, strict=True
            )
        ]
        return Decided(
            np.column_stack([each.probabilities[:, 1] for each in decided]),
            np.column_stack([each.predictions == 1 for each in decided]),
            np.column_stack([each.sets[:, 1] | (each.predictions == 1) for each in decided]),
        )

    def logit_shift(self, task: Task, prevalence: Prevalence | None) -> np.ndarray:
        given = zip(
            self.each, task.questions(), _by_finding(task, prevalence, "--prevalence"), strict=True
        )
        shifts = [own.logit_shift(Classes.of(asked), each) for own, asked, each in given]
        return np.diff(shifts)[:, 0]

    def at_threshold(self, task: Task, threshold: Threshold) -> Self:
        given = zip(
            self.each, task.questions(), _by_finding(task, threshold, "--threshold"), strict=True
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


class Multilabel(Task):
    kind: str = "multilabel"
    findings: tuple[str, ...]
    headers: tuple[str, ...] = ()
    """A column per finding; none where the column `label` lists each case's findings."""
    rare: tuple[str, ...] = ()
    """The findings whose default threshold weighs present and absent equally."""

    link: ClassVar[Link] = SIGMOID
    decision: ClassVar[type[Decision]] = FindingDecisions
    independent: ClassVar = True
    takes: ClassVar = "coverage", "sensitivity", "specificity", "threshold", "prevalence"
    compared: ClassVar = ("auroc",)

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        if len(headers) > 1:
            findings = tuple(header for header in headers if not means_none(header))
            return cls(
                label="findings", findings=findings, headers=tuple(headers), **options.reading()
            )
        task = cls(label=headers[0], findings=(), **options.reading())
        findings = finding_cells.findings_in(task.cells(table, task.label, []), task.label_as)
        return task.model_copy(update={"findings": findings})

    @property
    def columns(self) -> tuple[str, ...]:
        return self.headers or (self.label,)

    def for_table(self, options: LabelOptions) -> Self:
        task = super().for_table(options.model_copy(update={"label": ()}))
        if not options.label:
            return task
        if len(options.label) == 1 and task._finding_of(options.label[0]) is None:
            return task.model_copy(update={"label": options.label[0], "headers": ()})
        return task.model_copy(update={"headers": options.label})

    def narrowed(
        self,
        table: Table,
        labels: np.ndarray,
        groups: np.ndarray,
        options: TaskOptions,
        notices: list[str],
        *,
        strict: bool,
    ) -> tuple[Self, np.ndarray]:
        kept = np.array(
            [all(enough_patients(groups[own == side]) for side in (0, 1)) for own in labels.T], bool
        )
        rule = f"at least {MIN_PATIENTS} patients with it and {MIN_PATIENTS} without"
        if not kept.any():
            hint = " If empty means absent, give --label-as blank=0." * bool(self.headers)
            raise HilumError(
                f"{table.name}: no finding in {quoted(self.columns)} has {rule}.{hint}"
            )
        names = np.array(self.findings, dtype=object)
        if not kept.all():
            notices.append(f"Left out, since a finding needs {rule}: {quoted(names[~kept], 30)}.")
        names, labels = names[kept], labels[:, kept]
        rare = [is_rare(own[~np.isnan(own)]) for own in labels.T]
        return self.model_copy(
            update={"findings": tuple(names), "rare": tuple(names[rare])}
        ), labels

    def read(self, table: Table, headers: Sequence[str], notices: list[str]) -> np.ndarray:
        if not self.headers:
            cells = self.cells(table, headers[0], notices)
            place = f"{table.name}, column {headers[0]!r}"
            return finding_cells.read_joined(cells, self.findings, self.label_as, place, notices)
        labels, said = self.unknown(len(table)), list[str]()
        none = np.zeros(len(table), bool)
        for header in headers:
            present = finding_cells.read_column(table, header, self.cells(table, header, said))
            if (finding := self._finding_of(header)) is not None:
                labels[:, finding] = present
            elif means_none(header):
                none |= present == 1
        notices += said[:3] + [f"The like holds for {len(said) - 3} more."] * (len(said) > 3)
        return np.where(none[:, None] & np.isnan(labels), 0, labels)

    def _finding_of(self, header: str) -> int | None:
        return finding_cells.index_of(header, self.findings, self.label_as)

    def unknown(self, cases: int) -> np.ndarray:
        return np.full((cases, self.outputs), np.nan)

    @property
    def outputs(self) -> int:
        return len(self.findings)

    def encoded(self, labels: np.ndarray) -> np.ndarray:
        return labels

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """Each case's rarest finding, so that every fold has some of each."""
        present = np.column_stack([labels == 1, np.ones(len(labels), bool)])
        rarest = np.where(present, present.sum(axis=0), np.inf).argmin(axis=1)
        return np.where(np.isnan(labels).all(axis=1), UNLABELLED, rarest)

    def questions(self) -> list[Question]:
        def column(k: int) -> Callable[[np.ndarray], np.ndarray]:
            return lambda values: values[:, k]

        return [
            replace(Question.yes_or_no(name, column(k), column(k)), balanced=name in self.rare)
            for k, name in enumerate(self.findings)
        ]

    def terms(self) -> tuple[str, ...]:
        return self.findings

    def check(self, options: DecisionOptions) -> None:
        self._options_by_finding(options)

    def _options_by_finding(self, options: DecisionOptions) -> list[DecisionOptions]:
        thresholds = _by_finding(self, options.threshold, "--threshold")
        prevalences = _by_finding(self, options.prevalence, "--prevalence")
        return [
            options.model_copy(update={"threshold": threshold, "prevalence": prevalence})
            for threshold, prevalence in zip(thresholds, prevalences, strict=True)
        ]

    def fit_decision(
        self,
        estimates: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> FindingDecisions:
        each = []
        asked = zip(self.questions(), estimates.T, self._options_by_finding(options), strict=True)
        for question, chance, own in asked:
            known = (indices := question.indices(labels)) != UNLABELLED
            cases = both_sides(chance[known]), indices[known], groups[known]
            each.append(ClassDecision.fit(question, *cases, own))
        return FindingDecisions(coverage=options.coverage, each=each)

    def label_columns(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        columns = {"label": self._joined(labels == 1, NO_FINDING)}
        if np.isnan(labels).any():
            columns["unknown"] = self._joined(np.isnan(labels), "")
        return columns

    def estimate_columns(self, estimates: np.ndarray, predictions: np.ndarray) -> dict[str, Any]:
        names = np.where(
            np.isnan(estimates[:, 0]), np.array(None), self._joined(predictions, NO_FINDING)
        )
        chances = zip(self.findings, estimates.T, strict=True)
        return {
            "prediction": pd.array(names, "str"),
            **{f"p_{name}": each for name, each in chances},
        }

    def set_columns(self, sets: np.ndarray, scored: np.ndarray) -> dict[str, Any]:
        return {"prediction_set": np.where(scored, self._joined(sets, NO_FINDING), "")}

    def _joined(self, chosen: np.ndarray, none: str) -> np.ndarray:
        names = np.array(self.findings, dtype=object)
        return np.array(["|".join(names[row]) or none for row in chosen], dtype=object)

    def metrics(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray, sample: Sample
    ) -> Record:
        found = FindingScorecards(labels, estimates).metrics(self.findings, predictions, sample)
        return found.plus(**self.counts(labels, sample.groups))

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        return FindingScorecards(labels, estimates).headline

    def counts(self, labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        sides = [count_patients(groups[(labels == side).any(axis=1)]) for side in (0, 1)]
        return headcount(groups) | {"class_patients": sides}

    def explained(self) -> tuple[str, ...]:
        return self.findings

    def explained_by_default(self, estimates: np.ndarray, prediction: np.ndarray) -> int:
        return int(np.argmax(estimates + prediction))

    def facts(self) -> dict[str, Any]:
        return super().facts() | {"classes": list(self.findings)}

    def wording(self) -> TaskWording:
        return TaskWording(
            claim=f"told present from absent, over {self.outputs} findings, with a mean AUROC",
            outcome=f"Each of these findings, present or absent: {', '.join(self.findings)}.",
            output="A probability for each finding, and those that pass their own threshold.",
            baseline="The same probabilities for all",
            evidence="log-odds",
            value="Probability",
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | {"findings": ", ".join(self.findings)}


def _by_finding(task: Task, value: Any, option: str) -> list[Any]:
    """One value for all findings, or a value for some by name and None for the rest."""
    names = [fold(question.name) for question in task.questions()]
    if not isinstance(value, Mapping):
        return [value] * len(names)
    given = {fold(name): each for name, each in value.items()}
    if strange := [name for name in value if fold(name) not in names]:
        raise HilumError(f"{option} names {quoted(strange)}, which the model has no finding for.")
    return [given.get(name) for name in names]
