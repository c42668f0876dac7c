"""Typed cases: what every later stage reads instead of the table."""

from dataclasses import dataclass, field, fields, replace
from typing import Any, Self

import numpy as np

from hilum.cohort.schema import Schema

UNLABELLED = -1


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
    """Indices into `schema.task.classes`, or `UNLABELLED`."""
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
            labels=np.full(count, UNLABELLED),
            errors=errors,
            **inputs,
        )

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, selection: np.ndarray) -> Self:
        """The cases picked by an index array or a boolean mask."""
        picked: dict[str, Any] = {}
        for part in fields(self):
            value = getattr(self, part.name)
            if isinstance(value, np.ndarray):
                picked[part.name] = value[selection]
            elif isinstance(value, dict):
                picked[part.name] = {name: cells[selection] for name, cells in value.items()}
        return replace(self, **picked)

    def filled(self) -> dict[str, np.ndarray]:
        """For each input column, which cases have a value."""
        return {
            **{name: cells.astype(bool) for name, cells in self.images.items()},
            **{name: cells != "" for name, cells in self.texts.items()},
            **{name: ~np.isnan(cells) for name, cells in self.numbers.items()},
            **{name: cells != "" for name, cells in self.categories.items()},
        }


def patient_weights(groups: np.ndarray) -> np.ndarray:
    """A weight per case such that each patient's cases add up to one."""
    _, patient, cases = np.unique(groups, return_inverse=True, return_counts=True)
    return 1 / cases[patient]


@dataclass(frozen=True)
class Step:
    """One line in the flow of cases from table to analysis."""

    description: str
    cases: int
    patients: int
