"""Typed cases: what every later stage reads instead of the table."""

from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd

from hilum.cohort.schema import Schema
from hilum.privacy import Holders, count_patients
from hilum.tasks.classes import Classes, as_labels
from hilum.tasks.protocol import UNLABELLED, Task


@dataclass(frozen=True)
class Cohort:
    """Every array has one entry per case. The dictionaries are keyed by column name."""

    schema: Schema
    rows: np.ndarray
    """Each case's position in the table as read, from 0."""
    lines: np.ndarray
    """Each case's row number as a spreadsheet shows it, for messages."""
    patients: np.ndarray
    """Ids as text; "" where there is none."""
    groups: np.ndarray
    """An integer per patient. Cases of one group are never split across folds."""
    sites: np.ndarray
    """Text; "" where unknown."""
    times: np.ndarray
    """From `--time`, as numbers that sort by time; NaN where unknown."""
    labels: np.ndarray
    """A float matrix that the task reads and interprets; NaN where unknown."""
    errors: np.ndarray
    """Why the case cannot be scored; "" where it can."""
    images: dict[str, np.ndarray] = field(default_factory=dict)
    """A `Path`, uploaded `bytes`, or None."""
    texts: dict[str, np.ndarray] = field(default_factory=dict)
    """Whole notes; "" where missing."""
    numbers: dict[str, np.ndarray] = field(default_factory=dict)
    """Floats; NaN where missing."""
    categories: dict[str, np.ndarray] = field(default_factory=dict)
    """Trimmed, case-folded text; "" where missing."""
    other_ids: dict[str, np.ndarray] = field(default_factory=dict)
    """Where no column is known to be the patient: the ids that may be, or may number the visit."""
    unfamiliar: dict[str, np.ndarray] = field(default_factory=dict)
    """Of new cases: by column, those whose value does not fit the model's description."""

    @classmethod
    def anonymous(
        cls, schema: Schema, lines: np.ndarray, errors: np.ndarray, inputs: dict[str, Any]
    ) -> Self:
        """Cases of which only the inputs are known, each a patient of its own."""
        count = len(lines)
        return cls(
            schema=schema,
            rows=np.arange(count),
            lines=lines,
            patients=np.full(count, "", dtype=object),
            groups=np.arange(count),
            sites=np.full(count, "", dtype=object),
            times=np.full(count, np.nan),
            labels=schema.task.unknown(count),
            errors=errors,
            **inputs,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, selection: np.ndarray) -> Self:
        """The cases picked by an index array or a boolean mask."""
        picked: dict[str, Any] = {}
        # A field that cannot be sliced fails here, so that none is ever left out of step.
        for name in {part.name for part in fields(self)} - {"schema"}:
            value = getattr(self, name)
            if isinstance(value, dict):
                picked[name] = {column: cells[selection] for column, cells in value.items()}
            else:
                picked[name] = value[selection]
        return replace(self, **picked)

    @property
    def task(self) -> Task:
        return self.schema.task

    @cached_property
    def strata(self) -> np.ndarray:
        return self.task.strata(self.labels)

    @cached_property
    def holders(self) -> Holders:
        """Decides which words and values of these cases a model may store."""
        known, groups = self.patients != "", self.groups
        if not known.all():
            # Equal rows count once, unless the table has so few values that most rows are equal.
            records = pd.factorize(self.record_hashes())[0]
            if records.max() * 2 >= count_patients(groups):
                lowest = pd.Series(groups).groupby(records).transform("min")
                groups = np.where(known, groups, lowest.groupby(groups).transform("min"))
        return Holders(groups, known)

    def record_hashes(self) -> np.ndarray:
        """Of each case's notes and fields, whatever their headers."""
        numbers = (np.where(np.isnan(cells), np.inf, cells) for cells in self.numbers.values())
        hashes = np.zeros(len(self), np.uint64)
        for cells in (*self.texts.values(), *numbers, *self.categories.values()):
            hashes = pd.util.hash_array(hashes) + pd.util.hash_array(cells)
        return hashes

    @property
    def labelled(self) -> np.ndarray:
        return self.strata != UNLABELLED

    @property
    def classes(self) -> tuple[str, ...]:
        """Of a cohort of classes, such as each of `questions`."""
        return Classes.required(self.task, "This step").classes

    @property
    def class_indices(self) -> np.ndarray:
        """Into `classes`, or `UNLABELLED`."""
        return Classes.required(self.task, "This step").strata(self.labels)

    def questions(self) -> Iterator[Self]:
        """The same cases, labelled with the classes of each of the task's questions."""
        for each in self.task.questions():
            schema = self.schema.model_copy(update={"task": Classes.of(each)})
            yield replace(self, schema=schema, labels=as_labels(each.indices(self.labels)))

    def filled(self) -> dict[str, np.ndarray]:
        """For each input column, which cases have a value."""
        return {
            **{name: cells.astype(bool) for name, cells in self.images.items()},
            **{name: cells != "" for name, cells in self.texts.items()},
            **{name: ~np.isnan(cells) for name, cells in self.numbers.items()},
            **{name: cells != "" for name, cells in self.categories.items()},
        }


@dataclass(frozen=True)
class FlowStep:
    """One line in the flow of cases from table to analysis."""

    description: str
    cases: int
    patients: int
