"""What a task is: the owner of all that differs between kinds of outcome.

Labels are a float matrix with a row per case and NaN for what is unknown. Only the task knows what
its columns mean.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NoReturn, Self

import numpy as np
from pydantic import Field

from hilum.errors import HilumError
from hilum.options import Options
from hilum.parts import Part
from hilum.record import Record
from hilum.stats.auroc_interval import interval_of
from hilum.stats.resampling import Sample
from hilum.tables.table import Table
from hilum.tasks.decision import Decided, Decision, Prevalence, Threshold
from hilum.tasks.label_cells import label_cells
from hilum.tasks.links import SIGMOID, Link
from hilum.tasks.options import DecisionOptions, LabelOptions, TaskOptions
from hilum.tasks.question import UNLABELLED, Question
from hilum.tasks.wording import TaskWording

__all__ = ["UNLABELLED", "Decided", "Decision", "Prevalence", "Question", "Task", "Threshold"]

KIND_OPTIONS = (
    *("positive", "finding", "order", "follow_up", "horizon"),
    *("coverage", "sensitivity", "specificity", "threshold", "prevalence"),
)


class Task(Part):
    kind: str
    """Its name in `registry.KINDS`."""
    label: str
    """The header of the label column."""

    unlabelled: tuple[str, ...] = ()
    """Labels that mean not known."""
    label_as: dict[str, str] = Field(default_factory=dict)
    """Labels that are read as others."""

    link: ClassVar[Link]
    decision: ClassVar[type[Decision]]
    independent: ClassVar[bool] = False
    """Whether each output is an outcome of its own, with its own weights and calibration."""
    forecasts: ClassVar[bool] = False
    """Whether the label is by its nature something that happens after each case."""
    takes: ClassVar[tuple[str, ...]]
    """Those of `KIND_OPTIONS` that apply. The others are refused."""
    compared: ClassVar[tuple[str, ...]]
    """The headline metrics that tables compare. The first ranks models."""

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        """The task as the table has it, before any patient is counted."""
        raise NotImplementedError

    @property
    def columns(self) -> tuple[str, ...]:
        """The headers that the labels are read from."""
        return (self.label,)

    def for_table(self, options: LabelOptions) -> Self:
        """The same task, for a table whose labels stand or are spelled differently."""
        if len(options.label) > 1:
            self.refuse("More than one --label")
        label = options.label[0] if options.label else self.label
        return self.model_copy(
            update={"label": label, "label_as": self.label_as | options.label_as}
        )

    def cells(self, table: Table, header: str, notices: list[str]) -> np.ndarray:
        return label_cells(table, header, self.unlabelled, self.label_as, notices)

    def relatives(
        self, labels: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None = None
    ) -> dict[str, str]:
        """The columns that are the outcome in another form, each with the reason."""
        return {}

    def headers_in(self, table: Table, found: Mapping[str, str], notices: list[str]) -> list[str]:
        """A new table's headers to `read`. `found` has those that match a name in `columns`."""
        return [found.get(name) or table.require(name) for name in self.columns]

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

    def in_population(self, labels: np.ndarray) -> Self:
        """The same task, with the outcomes that are rare among these labels marked so."""
        return self

    def read(self, table: Table, headers: Sequence[str], notices: list[str]) -> np.ndarray:
        """The labels, from the table's own `headers` for `columns`."""
        raise NotImplementedError

    def unknown(self, cases: int) -> np.ndarray:
        """The labels of cases that have none."""
        return np.full((cases, 1), np.nan)

    @property
    def outputs(self) -> int:
        """How many logits a method gives for a case."""
        raise NotImplementedError

    @property
    def direction(self) -> np.ndarray | None:
        """[outputs]: how one score would move every logit, where the outputs are so related."""
        return None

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

    def check_kind(self, options: Options) -> None:
        for name in KIND_OPTIONS:
            if name in options.model_fields_set and name not in self.takes:
                self.refuse(f"--{name.replace('_', '-')}")

    def refuse(self, feature: str) -> NoReturn:
        raise HilumError(f"{feature} does not apply to this task, which is {self.kind}.")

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

    def estimate_columns(self, estimates: np.ndarray, predictions: np.ndarray) -> dict[str, Any]:
        """The columns that `predict` writes first. A row of NaN estimates is left empty."""
        raise NotImplementedError

    def set_columns(self, decided: Decided, scored: np.ndarray) -> dict[str, Any]:
        """The columns that `predict` writes of the prediction sets."""
        return {}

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
        draws = sample.draws(self.headline_statistic(labels, estimates, predictions))
        counts = self.counts(labels, sample.groups)
        found = {
            name: interval_of(name, each, counts["class_patients"]) for name, each in draws.items()
        }
        return Record(**found | counts)

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        """The headline metrics under (cases, resamples) weights."""
        raise NotImplementedError

    def counts(self, labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        """`cases`, `patients`, and as `class_patients` the patients on each side of the metrics."""
        raise NotImplementedError

    def plots(
        self, labels: np.ndarray, estimates: np.ndarray, groups: np.ndarray
    ) -> dict[str, Any]:
        """The data of its own plots, by their names. No point rests on fewer than five patients."""
        return {}

    def answer_unit(self) -> str:
        """What follows a predicted number, or a horizon, in a sentence."""
        return ""

    def explained(self) -> tuple[str, ...]:
        """What evidence can speak for: each class, each finding, a higher number or a risk."""
        raise NotImplementedError

    def explained_by_default(self, estimates: np.ndarray, prediction: np.ndarray) -> int:
        """For one case, an index into `explained`."""
        return 0

    def explained_score(self, logits: np.ndarray, towards: int) -> np.ndarray:
        """[cases]: what evidence is a difference in, such as the log-odds of one class."""
        return logits[:, towards]

    def explained_value(self, score: float) -> float:
        """That score as a probability, or in the label's unit."""
        return float(SIGMOID(np.array(score)))

    def facts(self) -> dict[str, Any]:
        """What results and pages say of it, as plain data."""
        return {
            "task": self.kind,
            "label": self.label,
            "classes": [],
            "positive": None,
            "ordered": False,
            "compared": list(self.compared),
            "wording": self.wording(),
        }

    def wording(self) -> TaskWording:
        raise NotImplementedError

    def describe(self) -> dict[str, str]:
        """Lines to print before the long work, by their titles."""
        return {"task": self.kind, "label": self.label}

    @classmethod
    def required(cls, task: "Task", feature: str) -> Self:
        """`task`, for a feature that serves only this kind."""
        if not isinstance(task, cls):
            kind = cls.model_fields["kind"].default
            raise HilumError(f"{feature} needs a task of {kind}, and this one is {task.kind}.")
        return task
