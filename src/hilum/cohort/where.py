"""Which rows meet a condition, with cells read as they are for training."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hilum.cohort.conditions import Comparison, Condition, Value, comparisons, parse_condition
from hilum.cohort.schema import Column, Role
from hilum.cohort.stated_units import in_one_unit
from hilum.errors import HilumError, nearest_names
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.tables.cells import as_category, counted, fold, from_texts, is_missing, mapped, quoted
from hilum.tables.conversion import convert
from hilum.tables.dates import looks_like_date, read_times
from hilum.tables.headers import is_age, match_headers
from hilum.tables.missing_codes import find_codes, is_declared
from hilum.tables.numbers import Numbers, doubt_message, parse_number, read_numbers
from hilum.tables.table import Table
from hilum.tables.timestamps import DAY, NONE, DateOrderError, parse_timestamps
from hilum.tables.units import written
from hilum.tasks.label_cells import truth

_EXACT_UP_TO = 1e15
_INSTANT = 1e-6
"""In days: above the rounding of a time, and below a second."""


@dataclass(frozen=True)
class Matches:
    """A row that lacks a value on which the answer depends is in neither mask, as in SQL."""

    meets: np.ndarray
    fails: np.ndarray


class Where:
    """One condition on a table. `missing` is the option of that name."""

    def __init__(
        self, text: str, table: Table, missing: tuple[str, ...], notices: list[str]
    ) -> None:
        self._text, self._condition = text, parse_condition(text, table)
        self.headers = list(dict.fromkeys(each.header for each in comparisons(self._condition)))
        self._columns = {name: _Cells(table, name, missing, notices) for name in self.headers}

    def matches(self) -> Matches:
        return self._matches(self._condition)

    def public_text(self, groups: np.ndarray) -> str:
        """Without any value that picks out fewer than five patients, such as an id."""
        text = self._text
        for each in reversed(list(comparisons(self._condition))):
            for value in reversed(each.values) if each.operator == "in" else ():
                holders = groups[self._columns[each.header].equal_to(value)]
                if count_patients(holders) < MIN_PATIENTS:
                    text = f"{text[: value.span[0]]}…{text[value.span[1] :]}"
        while "…, …" in text:
            text = text.replace("…, …", "…")
        return " ".join(text.split())

    def _matches(self, condition: Condition) -> Matches:
        if isinstance(condition, Comparison):
            return self._columns[condition.header].compared(condition)
        parts = [self._matches(part) for part in condition.parts]
        meets, fails = np.array([p.meets for p in parts]), np.array([p.fails for p in parts])
        if condition.operator == "not":
            return Matches(fails[0], meets[0])
        if condition.operator == "and":
            return Matches(np.logical_and.reduce(meets), np.logical_or.reduce(fails))
        return Matches(np.logical_or.reduce(meets), np.logical_and.reduce(fails))


class _Cells:
    """A column as text, numbers or dates, whichever a comparison needs."""

    def __init__(
        self, table: Table, header: str, missing: tuple[str, ...], notices: list[str]
    ) -> None:
        self.table, self.header, self.notices = table, header, notices
        entries = [entry.rpartition("=") for entry in missing]
        self.codes = [
            fold(code)
            for name, _, code in entries
            if not name or match_headers([name], table.columns).get(name) == header
        ]
        self.texts = pd.Series(mapped(table.columns[header], as_category), dtype="category")
        self.filled = ~self.texts.isin(["", *self.codes]).to_numpy()

    def compared(self, comparison: Comparison) -> Matches:
        operator, values = comparison.operator, comparison.values
        if operator == "missing":
            known = self._measured() | np.isin(np.arange(len(self.table)), self._read.unread)
            known = known if self._holds_numbers else self.filled
            return Matches(~known, known)
        if operator == "in":
            meets = np.any([self._checked(value) for value in values], axis=0)
            return Matches(meets, ~meets & self.filled)
        if self._is_date(values[0]):
            cells, (start, end) = self._days, self._period(values[0])
            below, above = cells < start, cells >= end
        else:
            cells, limit = self._ordered, self._number(values[0])
            below, above = cells < limit, cells > limit
        meets = {"<": below, "<=": ~above, ">": above, ">=": ~below}[operator]
        return Matches(meets & ~np.isnan(cells), ~meets & ~np.isnan(cells))

    def equal_to(self, value: Value) -> np.ndarray:
        if self._is_date(value):
            start, end = self._period(value)
            return (self._days >= start) & (self._days < end)
        levels, wanted = [each for each in self.texts.cat.categories if each], truth(value.text)
        if wanted is not None and None not in map(truth, levels):
            return self.texts.isin([each for each in levels if truth(each) is wanted]).to_numpy()
        same = (self.texts == fold(value.text)).to_numpy()
        number = None if value.quoted else parse_number(value.text)
        if number and abs(number.value) < _EXACT_UP_TO and self._holds_numbers:
            return same | (self._numbers[1] == self._number(value))
        return same

    def _checked(self, value: Value) -> np.ndarray:
        if is_missing(value.text) and truth(value.text) is None:
            raise HilumError(f"--where: for an empty cell, write {self.header} is missing.")
        if not (equal := self.equal_to(value)).any():
            near = (
                "" if self._holds_numbers else nearest_names(value.text, self.texts.cat.categories)
            )
            self.notices.append(f"--where: no cell of {self.header!r} is {value.text!r}. {near}")
        return equal

    def _refuse(self, cause: str) -> HilumError:
        return HilumError(f"--where on {self.header!r} of {self.table.name}: {cause}")

    @cached_property
    def _read(self) -> Numbers:
        return read_numbers(self.table, self.header)

    @cached_property
    def _holds_numbers(self) -> bool:
        return bool(2 * self.filled[self._read.unread].sum() <= self.filled.sum())

    @cached_property
    def _numbers(self) -> tuple[str | None, np.ndarray]:
        """Their unit, and their values in it."""
        for row in self._read.doubtful[:1]:
            cell = self.table.columns[self.header][int(row)].as_py()
            raise HilumError(f"{self.table.where(self.header, row)}: {doubt_message(cell)}")
        column = Column(name=self.header, role=Role.NUMBER)
        column, numbers = in_one_unit(column, self._read, self.table, [])
        return column.unit, numbers.values

    def _measured(self) -> np.ndarray:
        if not self._holds_numbers:
            return self.filled
        values = np.where(is_declared(self._numbers[1], self.codes), np.nan, self._numbers[1])
        return ~np.isnan(values) & ~find_codes(values, self.header)

    @cached_property
    def _ordered(self) -> np.ndarray:
        """NaN for words and for codes such as -999. "<5" lies just below 5."""
        words = self.texts.iloc[self._read.unread][self.filled[self._read.unread]]
        if not self._holds_numbers:
            raise self._refuse(
                f"it holds {quoted(words)}, which cannot be compared with a number. Write a date "
                "as 2020-03-25, or list the values with in (...)."
            )
        values = np.where(self._measured(), self._numbers[1], np.nan)
        if (odd := self.filled & np.isnan(values)).any():
            cells = f"{counted(odd.sum(), 'cell')} of {self.header!r} ({quoted(self.texts[odd])})"
            self.notices.append(f"--where takes {cells} as missing.")
        for sign, direction in (("<", -np.inf), (">", np.inf)):
            beyond = self.texts.str.match(f"{sign}[^=]").to_numpy(bool)
            values = np.where(beyond, np.nextafter(values, direction), values)
        return values

    def _number(self, value: Value) -> float:
        number = parse_number(value.text)
        if number is None or np.isnan(number.value):
            raise self._refuse(f"{value.text!r} is neither a number nor a date.")
        if number.doubt == ",":
            raise self._refuse(f"{value.text!r} is ambiguous. Write 1234 or 1.234.")
        if not (stated := self._read.evidence.unit_of(number.unit or number.letter)):
            return number.value
        if not (unit := self._numbers[0] or ("years" if is_age(self.header) else None)):
            raise self._refuse(f"the column states no unit. Write {value.text!r} without one.")
        if (converted := convert(np.array([number.value]), stated, unit)) is None:
            raise self._refuse(f"it is in {written(unit)}. Write {value.text!r} in that unit.")
        return float(converted[0])

    def _is_date(self, value: Value) -> bool:
        number = parse_number(value.text)
        return looks_like_date(value.text) and not (number and self._holds_numbers)

    @cached_property
    def _days(self) -> np.ndarray:
        days = read_times(self.table, self.header)
        if np.array_equal(days, self._read.values, equal_nan=True) and self.filled.any():
            raise self._refuse("it holds plain numbers, which cannot be compared with a date.")
        return days

    def _period(self, value: Value) -> tuple[float, float]:
        """A date stands for its whole day or month, up to but without the end."""
        try:
            [local], [offset], [span], _ = parse_timestamps(from_texts([value.text]))
        except DateOrderError:
            local = NONE
        if local == NONE:
            raise self._refuse(f"{value.text!r} is no sure date. Write it as 2020-03-25.")
        start = (local - (0 if offset == NONE else offset)) / DAY
        return start - _INSTANT, start + (span / DAY - _INSTANT if span else _INSTANT)
