"""One class for each case. A label is the index of its class."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.class_metrics import ClassHeadline, ClassMetrics, class_headline, class_metrics
from hilum.stats.resampling import Sample
from hilum.stats.scorecard import Scorecard
from hilum.tables.cells import counted, fold, quoted
from hilum.tables.table import Table
from hilum.tasks import class_names
from hilum.tasks.class_decision import ClassDecision, is_rare
from hilum.tasks.finding_names import spelled_finding
from hilum.tasks.label_cells import one_spelling_of_yes_and_no, truth
from hilum.tasks.links import SOFTMAX, Link
from hilum.tasks.options import DecisionOptions, TaskOptions
from hilum.tasks.protocol import KIND_OPTIONS, UNLABELLED, Decided, Decision, Question, Task
from hilum.tasks.wording import TaskWording


class Classes(Task):
    kind: str = "classes"
    classes: tuple[str, ...]
    positive: str | None = None
    """Set whenever there are two classes."""
    ordered: bool = False
    """Whether `classes` run from mildest to worst. Only an `Ordinal` task's fit uses that."""
    finding: str | None = None
    balanced: bool = False
    """Whether a class has under a fifth of the cases."""

    link: ClassVar[Link] = SOFTMAX
    decision: ClassVar[type[Decision]] = ClassDecision
    takes: ClassVar = tuple(name for name in KIND_OPTIONS if name not in ("follow_up", "horizon"))
    compared: ClassVar = "auroc", "accuracy"

    @classmethod
    def of(cls, question: Question) -> Self:
        asked = {name: getattr(question, name) for name in ("classes", "positive", "balanced")}
        return cls(label=question.name, **asked)

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        task = cls(label=headers[0], classes=(), **options.reading())
        if options.finding:
            labels = set(task.cells(table, task.label, [])) - {""}
            finding = spelled_finding(sorted(labels), task.label, options.finding)
            task = task.model_copy(update={"finding": finding})
        names = task._names(table, task.label, [])
        return task.model_copy(update={"classes": tuple(sorted(set(names) - {""}))})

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
        indices = self.strata(labels)
        counts = pd.Series(groups).groupby(indices).agg(count_patients)
        sizes = {self.classes[k]: size for k, size in counts.items() if k != UNLABELLED}
        small = {name: size for name, size in sizes.items() if strict and size < MIN_PATIENTS}
        usable = {name: size for name, size in sizes.items() if name not in small}
        self._mention_uncertain_code(sizes, notices)
        if len(usable) < (2 if strict else 1):
            raise HilumError(
                f"{table.name}: {self.label!r} needs two classes of at least {MIN_PATIENTS} "
                f"patients each, and has {_sizes(sizes, 8) or 'no labels'}. Check --label, or "
                "add patients."
            )
        if small:
            notices.append(
                f"Left out, with fewer than {MIN_PATIENTS} patients: {_sizes(small, 30)}."
            )
        order = options.order or (list(sizes) if self.ordered else ())
        classes = class_names.in_order(list(usable), list(small), order)
        positive = class_names.positive_class(self.label, classes, usable, self.finding, options)
        changes = {"classes": tuple(classes), "positive": positive, "ordered": bool(order)}
        task = self.model_copy(update=changes)
        labels = task._labels_of(np.array([*self.classes, ""], dtype=object)[indices])
        return task.in_population(labels), labels

    def in_population(self, labels: np.ndarray) -> Self:
        return self.model_copy(update={"balanced": is_rare(self.strata(labels))})

    def _mention_uncertain_code(self, classes: Iterable[str], notices: list[str]) -> None:
        if set(map(fold, classes)) == {"-1", "0", "1"}:
            notices.append(
                "-1 is taken as a class. If it means uncertain, give --label-as -1=unknown."
            )

    def read(self, table: Table, headers: Sequence[str], notices: list[str]) -> np.ndarray:
        names = self._names(table, headers[0], notices)
        labels = self._labels_of(names)
        unknown = names[np.isnan(labels[:, 0]) & (names != "")]
        if len(unknown):
            told = (
                f"The model does not know the class of {counted(len(unknown), 'row')}: "
                f"{quoted(unknown, 10)}. Its classes are {quoted(self.classes, 10)}. Give "
                "--label-as FROM=TO for a class under another name, or FROM=unknown to skip it."
            )
            if 2 * len(unknown) >= (names != "").sum():
                raise HilumError(f"{table.name}, column {headers[0]!r}: {told}")
            notices.append(f"{told} These rows are taken as unlabelled.")
        return labels

    def _names(self, table: Table, header: str, notices: list[str]) -> np.ndarray:
        cells = self.cells(table, header, notices)
        if self.finding:
            return class_names.against_the_rest(cells, self.finding, notices)
        return one_spelling_of_yes_and_no(cells, header, notices)

    def _labels_of(self, names: np.ndarray) -> np.ndarray:
        index: dict[object, int] = {fold(name): k for k, name in enumerate(self.classes)}
        codes, different = pd.factorize(names)
        if {truth(name) for name in self.classes} == {True, False}:
            index |= {truth(name): k for k, name in enumerate(self.classes)}
        found = [index.get(fold(name), index.get(truth(name), UNLABELLED)) for name in different]
        return as_labels(np.array(found)[codes])

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def question(self) -> Question:
        return Question(
            self.label, self.classes, self.positive, self.strata, np.asarray, self.balanced
        )

    def encoded(self, labels: np.ndarray) -> np.ndarray:
        return np.eye(self.outputs)[self.strata(labels)]

    def strata(self, labels: np.ndarray) -> np.ndarray:
        return np.nan_to_num(labels[:, 0], nan=UNLABELLED).astype(int)

    def questions(self) -> list[Question]:
        return [self.question]

    def terms(self) -> tuple[str, ...]:
        return *self.classes, self.label, self.finding or ""

    def check(self, options: DecisionOptions) -> None:
        ClassDecision.check(self.question, options)

    def fit_decision(
        self,
        estimates: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> ClassDecision:
        return ClassDecision.fit(self.question, estimates, self.strata(labels), groups, options)

    def label_columns(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        return {"label": np.array(self.classes, dtype=object)[self.strata(labels)]}

    def estimate_columns(self, estimates: np.ndarray, predictions: np.ndarray) -> dict[str, Any]:
        names = np.array(self.classes, dtype=object)[predictions]
        return {
            "prediction": pd.array(
                np.where(np.isnan(estimates[:, 0]), np.array(None), names), "str"
            ),
            **{f"p_{name}": each for name, each in zip(self.classes, estimates.T, strict=True)},
        }

    def set_columns(self, decided: Decided, scored: np.ndarray) -> dict[str, Any]:
        names = np.array(self.classes, dtype=object)
        return {
            "prediction_set": ["|".join(names[row]) for row in decided.sets & scored[:, None]],
            "undecided": decided.undecided.any(axis=1) & scored,
        }

    def metrics(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray, sample: Sample
    ) -> ClassMetrics:
        card = self._scorecard(labels, estimates, predictions)
        return class_metrics(card, sample, self.classes, ordered=self.ordered)

    def headline(
        self,
        labels: np.ndarray,
        estimates: np.ndarray,
        predictions: np.ndarray | None,
        sample: Sample,
    ) -> ClassHeadline:
        return class_headline(self._scorecard(labels, estimates, predictions), sample)

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        card = self._scorecard(labels, estimates, predictions)
        return lambda weights: {
            name: each for (name, k), each in card.headline(weights).items() if k is None
        }

    def _scorecard(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Scorecard:
        return Scorecard(self.strata(labels), estimates, predictions, self.question.positive_index)

    def explained(self) -> tuple[str, ...]:
        return self.classes

    def explained_by_default(self, estimates: np.ndarray, prediction: np.ndarray) -> int:
        return int(prediction)

    def explained_score(self, logits: np.ndarray, towards: int) -> np.ndarray:
        return logits[:, towards] - np.logaddexp.reduce(np.delete(logits, towards, axis=1), axis=1)

    def facts(self) -> dict[str, Any]:
        index = self.question.positive_index
        positive = None if index is None else self.classes[index]
        return super().facts() | {
            "classes": list(self.classes),
            "positive": positive,
            "ordered": self.ordered,
        }

    def wording(self) -> TaskWording:
        claim = f"told the classes of “{self.label}” apart with a mean AUROC"
        outcome = f"The column “{self.label}”: {', '.join(self.classes)}"
        outcome += ", from mildest to worst." if self.ordered else "."
        if (k := self.question.positive_index) is not None:
            claim = f"told “{self.classes[k]}” from “{self.classes[1 - k]}” with an AUROC"
            outcome += f" The positive class is “{self.classes[k]}”."
        return TaskWording(
            claim=claim,
            outcome=outcome,
            output="A probability for each class, and an answer.",
            baseline="Always the commonest class",
            evidence="log-odds",
            value="Probability",
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | {
            "classes": (" < " if self.ordered else ", ").join(self.classes),
            "positive": self.positive or "",
        }


def as_labels(indices: np.ndarray) -> np.ndarray:
    """The labels of cases with these class indices."""
    return np.where(indices == UNLABELLED, np.nan, indices)[:, None]


def _sizes(patients: dict[str, int], limit: int) -> str:
    largest = sorted(patients, key=lambda name: -patients[name])
    shown = ", ".join(f"{quoted([name])} ({patients[name]})" for name in largest[:limit])
    return shown + (f" and {len(largest) - limit} more" if len(largest) > limit else "")
