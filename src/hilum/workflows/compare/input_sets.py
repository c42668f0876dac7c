"""The sets of columns that `--inputs` names. All share one audit, and so one set of folds."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hilum.cohort.load import Reading
from hilum.cohort.schema import INPUT_ROLES, Role
from hilum.errors import HilumError
from hilum.evaluation.wording import count
from hilum.validation.setup import Setup

LONGEST_NAME = 60
_BY_ROLE = {
    **dict.fromkeys(("image", "images"), (Role.IMAGE,)),
    **dict.fromkeys(("text", "notes"), (Role.TEXT,)),
    "fields": (Role.NUMBER, Role.CATEGORY),
}


@dataclass(frozen=True)
class InputSet:
    number: int
    name: str
    columns: tuple[str, ...]
    left_out: dict[str, str]
    """The columns that were named and cannot be read, each with the reason."""

    def audited(self, setup: Setup) -> "InputSet":
        """Without what the audit drops."""
        dropped = setup.audit.preparation.dropped
        return self.without(
            {
                name: f"the audit drops it: {dropped[name].rstrip('.')}. --keep restores it"
                for name in self.columns
                if name in dropped
            }
        )

    def without(self, reasons: dict[str, str]) -> "InputSet":
        columns = tuple(name for name in self.columns if name not in reasons)
        name = f"{self.name} (not {', '.join(reasons)})" if reasons else self.name
        fewer = replace(self, name=name, columns=columns, left_out=self.left_out | reasons)
        if not columns:
            raise HilumError(" ".join([f"Set {self.number} has no input left.", *fewer.notices()]))
        return fewer

    def notices(self) -> list[str]:
        return [
            f"Set {self.number} is run without {name!r}, since {reason}."
            for name, reason in self.left_out.items()
        ]

    def applied(self, setup: Setup) -> Setup:
        """The same cases, patients and order, with every other input dropped."""
        preparation = setup.audit.preparation
        others = [name for name in setup.cohort.filled() if name not in self.columns]
        dropped = dict.fromkeys(others, "not among --inputs") | preparation.dropped
        preparation = preparation.model_copy(update={"dropped": dropped})
        return replace(setup, audit=replace(setup.audit, preparation=preparation))

    def lacking(self, filled: dict[str, np.ndarray]) -> int:
        """The cases that have none of its inputs."""
        return int((~np.any([filled[name] for name in self.columns], axis=0)).sum())


def input_sets(reading: Reading, written: Sequence[str | Sequence[str]]) -> list[InputSet]:
    schema, sets = reading.cohort.schema, list[InputSet]()
    for number, given in enumerate(written, start=1):
        names = _names(given, reading)
        columns = tuple(dict.fromkeys(h for name in names for h in _headers(name, reading)))
        for earlier in sets:
            if {*earlier.columns, *earlier.left_out} == set(columns):
                raise HilumError(
                    f"Sets {earlier.number} and {number} of --inputs name the same columns."
                )
        reasons = {
            column.name: f"it is ignored ({column.reason})"
            if column.role == Role.IGNORED
            else f"it is the {column.role.value}, which is no input"
            for column in schema.columns
            if column.name in columns and column.role not in INPUT_ROLES
        }
        title = ", ".join(reading.table.find(name) or name for name in names)
        if len(title) > LONGEST_NAME:
            title = f"set {number} ({count(len(columns), 'column')})"
        sets.append(InputSet(number, title, columns, {}).without(reasons))
    return sets


def _names(given: str | Sequence[str], reading: Reading) -> list[str]:
    if isinstance(given, str) and not reading.table.find(given):
        given = next(csv.reader([" ".join(given.splitlines())], skipinitialspace=True))
    names = [given] if isinstance(given, str) else given
    return [name.strip() for name in names if name.strip()]


def _headers(name: str, reading: Reading) -> list[str]:
    """A word such as "fields" stands for its kind of input, unless a column has that name."""
    roles = () if reading.table.find(name) else _BY_ROLE.get(name.lower(), ())
    return reading.cohort.schema.names(*roles) or [reading.table.require(name)]


def compared_sets(sets: Sequence[InputSet]) -> Iterator[tuple[InputSet, InputSet]]:
    """Each with the first, and with the one before it if it only adds to that."""
    for before, each in pairwise(sets):
        yield each, sets[0]
        if before is not sets[0] and set(before.columns) < set(each.columns):
            yield each, before
