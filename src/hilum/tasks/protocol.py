"""What a task is: the owner of all that differs between kinds of outcome.

Labels are a float matrix with a row per case and NaN for what is unknown. Only the task knows what
its columns mean.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from hilum.errors import HilumError
from hilum.parts import Part
from hilum.record import Record
from hilum.stats.resampling import Sample
from hilum.tables.table import Table
from hilum.tasks.links import Link
from hilum.tasks.options import DecisionOptions, TaskOptions

UNLABELLED = -1
"""The stratum, or the class index, of a case whose label is unknown."""

Prevalence = float | Mapping[str, float]
"""The positive class's prevalence, or that of each class."""


@dataclass(frozen=True)
class Question:
    """A view of the outcome as classes, so that the audit, masking and curves serve every kind."""

    name: str
    classes: tuple[str, ...]
    positive: str | None
    indices: Callable[[np.ndarray], np.ndarray]
    """Labels to each case's index into `classes`, or `UNLABELLED`."""
    probabilities: Callable[[np.ndarray], np.ndarray]
    """Estimates to [cases, classes]."""

    @property
    def positive_index(self) -> int | None:
        """The class whose metrics are the overall ones; None where those are means over classes."""
        if len(self.classes) != 2:
            return None
        return 1 if self.positive is None else self.classes.index(self.positive)

    def positive_for(self, option: str) -> int:
        if self.positive_index is None:
            raise HilumError(
                f"{option} needs two classes, and this task has {len(self.classes)}. "
                "To learn one class against the rest, train with --finding."
            )
        return self.positive_index


@dataclass(frozen=True)
class Decided:
    """One row per case."""

    probabilities: np.ndarray
    """The estimates, corrected for any other prevalence."""
    predictions: np.ndarray
    sets: np.ndarray
    """What cannot be ruled out at the chosen coverage."""


class Decision(Part):
    """From calibrated estimates to answers: thresholds, and prediction sets or intervals."""

    coverage: float

    @property
    def prior(self) -> np.ndarray:
        """[outputs]: the estimate for a case of which nothing is known."""
        raise NotImplementedError

    def decide(
        self,
        task: "Task",
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        raise NotImplementedError

    def facts(self, task: "Task") -> dict[str, Any]:
        """What the report says of it."""
        raise NotImplementedError

    def misfits(self, task: "Task") -> Iterator[str]:
        """A sentence on each way in which a stored decision does not fit its task."""
        raise NotImplementedError


class Task(Part):
    kind: str
    """Its name in `registry.KINDS`."""
    label: str
    """The header of the label column."""

    link: ClassVar[Link]
    decision: ClassVar[type[Decision]]

    @classmethod
    def found_in(cls, table: Table, header: str, options: TaskOptions) -> Self:
        """The task as the table has it, before any patient is counted."""
        raise NotImplementedError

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
        """The task and its labels, and with `strict`, without what too few patients have."""
        raise NotImplementedError

    def read(self, table: Table, header: str, notices: list[str]) -> np.ndarray:
        """The labels in the column `header`."""
        raise NotImplementedError

    def unknown(self, cases: int) -> np.ndarray:
        """The labels of cases that have none."""
        return np.full((cases, 1), np.nan)

    @property
    def outputs(self) -> int:
        """How many logits a method gives for a case."""
        raise NotImplementedError

    def encoded(self, labels: np.ndarray) -> np.ndarray:
        """[cases, outputs]: the targets that a method learns under `link`."""
        raise NotImplementedError

    def strata(self, labels: np.ndarray) -> np.ndarray:
        """An integer per case, which folds spread evenly; `UNLABELLED` where nothing is known."""
        raise NotImplementedError

    def questions(self) -> list[Question]:
        raise NotImplementedError

    def terms(self) -> tuple[str, ...]:
        """The words by which a note could state the outcome."""
        raise NotImplementedError

    def check(self, options: DecisionOptions) -> None:
        """Refuses options that do not fit, before the long work."""
        raise NotImplementedError

    def fit_decision(
        self,
        estimates: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> Decision:
        """From the estimates of cases that were held out."""
        raise NotImplementedError

    def label_columns(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        """Known labels as a table shows them."""
        raise NotImplementedError

    def estimate_columns(
        self, estimates: np.ndarray, predictions: np.ndarray
    ) -> dict[str, np.ndarray]:
        """The columns that `predict` writes first. A row of NaN estimates is left empty."""
        raise NotImplementedError

    def set_columns(self, sets: np.ndarray, scored: np.ndarray) -> dict[str, Any]:
        """The columns that `predict` writes of `Decided.sets`."""
        raise NotImplementedError

    def metrics(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray, sample: Sample
    ) -> Record:
        """Every metric, with its interval."""
        raise NotImplementedError

    def headline(
        self,
        labels: np.ndarray,
        estimates: np.ndarray,
        predictions: np.ndarray | None,
        sample: Sample,
    ) -> Record:
        """The quicker part of `metrics`, for a row in a comparison."""
        raise NotImplementedError

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        """The headline metrics under (cases, resamples) weights, for paired differences."""
        raise NotImplementedError

    def facts(self) -> dict[str, Any]:
        """What results and pages say of it, as plain data."""
        raise NotImplementedError

    def describe(self) -> dict[str, str]:
        """Lines to print before the long work, by their titles."""
        raise NotImplementedError

    @classmethod
    def required(cls, task: "Task", feature: str) -> Self:
        """`task`, for a feature that serves only this kind."""
        if not isinstance(task, cls):
            kind = cls.model_fields["kind"].default
            raise HilumError(f"{feature} needs a task of {kind}, and this one is {task.kind}.")
        return task
