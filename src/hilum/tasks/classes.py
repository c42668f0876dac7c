"""One class for each case. A label is the index of its class."""

from collections.abc import Callable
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
from hilum.tasks.class_decision import ClassDecision
from hilum.tasks.links import SOFTMAX, Link
from hilum.tasks.options import DecisionOptions, TaskOptions
from hilum.tasks.protocol import UNLABELLED, Decision, Question, Task


class Classes(Task):
    kind: str = "classes"
    classes: tuple[str, ...]
    positive: str | None = None
    """Set whenever there are two classes."""
    ordered: bool = False
    """Whether `classes` run from mildest to worst."""
    finding: str | None = None
    unlabelled: tuple[str, ...] = ()

    link: ClassVar[Link] = SOFTMAX
    decision: ClassVar[type[Decision]] = ClassDecision

    @classmethod
    def found_in(cls, table: Table, header: str, options: TaskOptions) -> Self:
        finding = (
            class_names.spelled_finding(table, header, options.finding) if options.finding else None
        )
        names = class_names.read_names(table, header, finding, options.unlabelled, [])
        classes = tuple(sorted(set(names) - {""}))
        return cls(label=header, classes=classes, finding=finding, unlabelled=options.unlabelled)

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
        classes = class_names.in_order(list(usable), list(small), options.order)
        positive = class_names.positive_class(self.label, classes, usable, self.finding, options)
        changes = {"classes": tuple(classes), "positive": positive, "ordered": bool(options.order)}
        task = self.model_copy(update=changes)
        return task, task._labels_of(np.array([*self.classes, ""], dtype=object)[indices])

    def read(self, table: Table, header: str, notices: list[str]) -> np.ndarray:
        names = class_names.read_names(table, header, self.finding, self.unlabelled, notices)
        labels = self._labels_of(names)
        if len(unknown := names[np.isnan(labels[:, 0]) & (names != "")]):
            notices.append(
                f"The model does not know the class of {counted(len(unknown), 'row')}, taken as "
                f"unlabelled: {quoted(unknown, 10)}."
            )
        return labels

    def _labels_of(self, names: np.ndarray) -> np.ndarray:
        index = {fold(name): position for position, name in enumerate(self.classes)}
        codes, different = pd.factorize(names)
        return as_labels(np.array([index.get(fold(name), UNLABELLED) for name in different])[codes])

    @property
    def outputs(self) -> int:
        return len(self.classes)

    @property
    def question(self) -> Question:
        return Question(self.label, self.classes, self.positive, self.strata, np.asarray)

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

    def estimate_columns(
        self, estimates: np.ndarray, predictions: np.ndarray
    ) -> dict[str, np.ndarray]:
        names = np.array(self.classes, dtype=object)[predictions]
        return {
            "prediction": np.where(np.isnan(estimates[:, 0]), np.array(None), names),
            **{f"p_{name}": each for name, each in zip(self.classes, estimates.T, strict=True)},
        }

    def set_columns(self, sets: np.ndarray, scored: np.ndarray) -> dict[str, Any]:
        names = np.array(self.classes, dtype=object)
        return {"prediction_set": ["|".join(names[row]) for row in sets & scored[:, None]]}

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
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        card = self._scorecard(labels, estimates, predictions)
        return lambda weights: {
            name: each for (name, k), each in card.headline(weights).items() if k is None
        }

    def _scorecard(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Scorecard:
        return Scorecard(self.strata(labels), estimates, predictions, self.question.positive_index)

    def facts(self) -> dict[str, Any]:
        index = self.question.positive_index
        positive = None if index is None else self.classes[index]
        return {
            "label": self.label,
            "classes": list(self.classes),
            "positive": positive,
            "ordered": self.ordered,
        }

    def describe(self) -> dict[str, str]:
        return {
            "label": self.label,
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
