"""Several findings, each present, absent or unknown. A label has a column per finding."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.record import Record
from hilum.stats.finding_metrics import FindingScorecards, both_sides
from hilum.stats.resampling import Sample, headcount
from hilum.tables.cells import quoted
from hilum.tables.table import Table
from hilum.tasks import finding_cells
from hilum.tasks.class_decision import ClassDecision, is_rare
from hilum.tasks.finding_decisions import FindingDecisions, by_finding
from hilum.tasks.finding_names import NO_FINDING, means_none
from hilum.tasks.links import SIGMOID, Link
from hilum.tasks.options import DecisionOptions, LabelOptions, TaskOptions
from hilum.tasks.protocol import UNLABELLED, Decided, Decision, Question, Task
from hilum.tasks.wording import TaskWording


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
        for name in options.label:
            if task._finding_of(name) is None and not (means_none(name) or name in self.headers):
                raise HilumError(
                    f"--label names {name!r}, and the model's findings are "
                    f"{quoted(self.findings, 20)}. If it is one of them, give --label-as "
                    f"'{name}=FINDING'."
                )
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
        return self.model_copy(update={"findings": tuple(names)}).in_population(labels), labels

    def in_population(self, labels: np.ndarray) -> Self:
        """A finding that these labels show only one side of stays as it was."""
        known = zip(self.findings, (own[~np.isnan(own)] for own in labels.T), strict=True)
        rare = [
            name
            for name, own in known
            if (is_rare(own) if len(np.unique(own)) > 1 else name in self.rare)
        ]
        return self.model_copy(update={"rare": tuple(rare)})

    def headers_in(self, table: Table, found: Mapping[str, str], notices: list[str]) -> list[str]:
        """A table may lack the columns of some findings, or have them under `--label-as`."""
        if not self.headers:
            return super().headers_in(table, found, notices)
        renamed = {self._finding_of(header): header for header in table.columns}
        renamed.pop(None, None)
        headers = [found.get(name) or renamed.get(self._finding_of(name)) for name in self.headers]
        present = [header for header in headers if header]
        read = set(map(self._finding_of, present))
        if lacking := [name for k, name in enumerate(self.findings) if k not in read]:
            told = (
                f"{table.name} gives no column for {quoted(lacking, 10)}. For one under another "
                "header, give --label-as HEADER=FINDING; for a column of lists, --label."
            )
            if len(lacking) == self.outputs:
                raise HilumError(told)
            notices.append(f"{told} The other findings are scored.")
        return present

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
        return *self.findings, *(name for name in self.headers if not means_none(name))

    def check(self, options: DecisionOptions) -> None:
        self._options_by_finding(options)

    def _options_by_finding(self, options: DecisionOptions) -> list[DecisionOptions]:
        thresholds = by_finding(self, options.threshold, "--threshold")
        prevalences = by_finding(self, options.prevalence, "--prevalence")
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

    def set_columns(self, decided: Decided, scored: np.ndarray) -> dict[str, Any]:
        sets = self._joined(decided.sets, NO_FINDING)
        sets[decided.sets.any(axis=1) & ~decided.predictions.any(axis=1)] += f"|{NO_FINDING}"
        undecided = decided.undecided & scored[:, None]
        return {
            "prediction_set": np.where(scored, sets, ""),
            "undecided": undecided.any(axis=1),
            "undecided_findings": self._joined(undecided, ""),
        }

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
            claim="told whether each finding was present with a mean AUROC",
            outcome=f"Each of these findings, present or absent: {', '.join(self.findings)}.",
            output="A probability for each finding, and those that pass their own threshold.",
            baseline="The same probabilities for all",
            evidence="log-odds",
            value="Probability",
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | {"findings": ", ".join(self.findings)}
