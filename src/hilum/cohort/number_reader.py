"""Reading a column of numbers in the unit that the model learned from."""

from dataclasses import dataclass, field, replace

import numpy as np

from hilum.cohort.schema import Column
from hilum.cohort.spellings import respellings
from hilum.cohort.stated_units import in_trained_unit, trained_unit
from hilum.errors import HilumError
from hilum.tables.cells import counted, fold, quoted
from hilum.tables.conversion import convertible
from hilum.tables.headers import split_unit
from hilum.tables.numbers import Evidence, Numbers, doubt_message, read_numbers
from hilum.tables.table import Table
from hilum.tables.units import written

ENOUGH_TO_CHECK = 20
"""With this many values, the check of the scale stands in for that of a stated unit."""
_EXAMPLES = 200


def yes_or_no(cell: str, column: Column) -> float | None:
    """For a column that held 1 and 0. "F" is no word for "no", since it may be a sex."""
    known, word = column.description.values if column.description else (), fold(cell)
    meaning = respellings([word], known).get(word) if word not in ("f", "t") else None
    return None if meaning is None else float(meaning)


@dataclass
class NumberReader:
    """Has the members of an `InputReader`."""

    column: Column
    header: str
    notices: list[str]
    fault: str = ""
    """After `settle`: what is wrong with the whole column, worded to follow its header."""
    unchecked: np.ndarray | None = None
    """After `read`: the rows whose stated unit could be neither converted nor checked."""
    _whole: Numbers | None = None
    _filled: int = 0
    _stating: int = 0
    _unread: int = 0
    _first_unread: int = 0
    _examples: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        renamed = self.header != self.column.name
        self._header_unit = split_unit(self.header)[1] if renamed else ""
        self._evidence = Evidence.of_column(self.column.name, self.column.unit)

    @property
    def _units(self) -> list[str]:
        return sorted({*self._evidence.units, self._header_unit} - {""})

    def survey(self, part: Table) -> None:
        self._note(part, self._numbers(part, self._evidence))

    def survey_whole(self, table: Table, numbers: Numbers | None = None) -> None:
        self._whole = numbers or self._numbers(table, self._evidence if self.column.unit else None)
        self._note(table, self._whole)

    def _numbers(self, part: Table, known: Evidence | None) -> Numbers:
        numbers, description = read_numbers(part, self.header, known), self.column.description
        if not len(numbers.unread) or not (description and description.values):
            return numbers
        words = part.columns[self.header].take(numbers.unread).to_pylist()
        meanings = {word: yes_or_no(word, self.column) for word in set(words)}
        read = np.array([meanings[word] for word in words], float)
        numbers.values[numbers.unread] = read
        return replace(numbers, unread=numbers.unread[np.isnan(read)])

    def _note(self, part: Table, numbers: Numbers) -> None:
        self._evidence = numbers.evidence
        self._header_unit = part.units.get(self.header, self._header_unit)
        self._filled += len(part) - int(np.isnan(numbers.values).sum())
        self._stating += sum(map(len, numbers.units.values()))
        if len(numbers.unread):
            self._first_unread = self._first_unread or part.lines[numbers.unread[0]]
            first = numbers.unread[: max(_EXAMPLES - self._unread, 0)]
            self._examples += part.columns[self.header].take(first).to_pylist()
            self._unread += len(numbers.unread)

    def settle(self) -> None:
        header, description = self.header, self.column.description
        if self._unread:
            self.notices.append(
                f"{header!r} has no number in {counted(self._unread, 'cell')}, taken as "
                f"missing: {quoted(self._examples)} (first in row {self._first_unread})."
            )
            usually_filled = description and (description.missing or 0) < 0.5
            if usually_filled and self._unread >= max(9 * self._filled, ENOUGH_TO_CHECK / 2):
                self.fault = f"holds words ({quoted(self._examples)}), and numbers in training."
        units = self._units
        if self._unread == self._filled == 0:
            return
        for unit in units:
            wanted = trained_unit(self.column, unit)
            if wanted is None and len(units) == 1:
                self.notices.append(
                    f"{header!r} is in {written(unit)} here, and stated no unit in training. "
                    "Check that they are the same."
                )
            elif wanted is None or wanted == unit:
                continue
            elif convertible(unit, wanted):
                self.notices.append(
                    f"Converted {header!r} from {written(unit)} to {written(wanted)}."
                )
            elif unit == self._header_unit:
                self.fault = (
                    f"is in {written(unit)}, and the model learned from {written(wanted)}. "
                    "hilum cannot convert the one to the other."
                )

    def read(self, part: Table) -> tuple[np.ndarray, dict[int, str]]:
        numbers = self._whole or self._numbers(part, self._evidence)
        cells, values, units = part.columns[self.header], numbers.values, numbers.units
        causes = {row: doubt_message(cells[row].as_py()) for row in numbers.doubtful.tolist()}
        self.unchecked = None
        if self._header_unit and not self.fault:
            bare = ~np.isnan(values)
            bare[np.concatenate([np.empty(0, int), *units.values()])] = False
            rows = np.union1d(np.flatnonzero(bare), units.get(self._header_unit, [])).astype(int)
            units = units | {self._header_unit: rows}
        values = values.copy() if units else values
        for unit, rows in units.items():
            try:
                values[rows] = self._converted(values[rows], unit, rows, len(part))
            except HilumError as error:
                values[rows] = np.nan
                causes |= dict.fromkeys(rows.tolist(), str(error))
        return values, causes

    def _converted(self, values: np.ndarray, unit: str, rows: np.ndarray, count: int) -> np.ndarray:
        if trained_unit(self.column, unit):
            return in_trained_unit(values, unit, self.column)
        if len(self._units) > 1:
            mixed = " and ".join(map(written, self._units))
            raise HilumError(f"the column mixes {mixed}. Convert it to one unit.")
        speaks_for_all = self._header_unit or 2 * self._stating > self._filled
        if not speaks_for_all or self._filled < ENOUGH_TO_CHECK:
            self.unchecked = np.isin(np.arange(count), rows)
        return values
