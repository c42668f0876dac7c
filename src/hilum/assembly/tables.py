"""A table of any shape to records and values."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.assembly import words
from hilum.assembly.ids import as_id
from hilum.assembly.layout import Layout, TableProfile, varies
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Categorical, Kind, RecordSet, Status, Values, read_timestamps
from hilum.assembly.table_ids import read_ids
from hilum.cohort import headers
from hilum.cohort.guess import guess_column, most
from hilum.cohort.schema import Role
from hilum.errors import HilumError
from hilum.tables.cells import as_text, counted, distinct, is_missing, mapped, quoted, tidy
from hilum.tables.dates import why_unreadable
from hilum.tables.headers import header_key
from hilum.tables.numbers import read_numbers
from hilum.tables.timestamps import DAY, NONE, Timestamps
from hilum.tables.units import read_unit

_AFTER_THE_FACT = "unchecked, and likely known only after the fact; see --keep and --label"
_NO_SUCH_STUDY = -1
_IDENTIFYING = "names, birth dates or contact details"


class TableReader:
    """Reads one table into `source`, with messages for the user in `remarks`."""

    def __init__(
        self,
        profile: TableProfile,
        layout: Layout,
        options: AssembleOptions,
        studies: dict[str, int],
    ) -> None:
        """`studies` gives the visit of each study that a row may name."""
        self.profile, self.layout, self.options = profile, layout, options
        self.table = table = profile.table
        self.remarks = [f"{table.name}: {layout}.", *table.notices]
        self.repeated: list[str] = []
        """Columns that never change for a patient, and so may not be from the row's time."""
        self._stamps: dict[str, Timestamps] = {}
        ids, filled = read_ids(table, layout.patient)
        if filled:
            self.remarks.append(
                f"  {layout.patient!r} stands only on each patient's first row: filled down into "
                f"{counted(filled, 'row')}."
            )
        self.source = RecordSet(table.name, "row", pa.array(table.lines), ids)
        self.at, self.label = profile.first(options.at), profile.first(options.label)
        self.visits = self._visits() if self.at else self._named_studies(studies)
        self.source.values = [*self._key_values(), *self._long_values(), *self._column_values()]

    def _key_values(self) -> list[Values]:
        """The index times and the outcomes."""
        repeats = len(self.table) > len(self.source.patients.names)
        anchors, incidental = [], self.layout.time is not None and repeats
        if self.at:
            values = self._values(self.at, Kind.INDEX, self.at)
            anchors.append(replace(values, incidental=incidental))
        if self.label:
            time = self.profile.first(self.options.label_at)
            if self.options.label_at and not time:
                raise HilumError(
                    f"{self.table.name} has the outcome {self.label!r}, but not its time "
                    f"{self.options.label_at!r}. Put them in one table."
                )
            values = self._values(self.label, Kind.OUTCOME, time)
            anchors.append(replace(values, incidental=incidental and time != self.layout.time))
        return anchors

    def _long_values(self) -> list[Values]:
        layout = self.layout
        if not (layout.test and layout.value):
            return []
        values = self._values(layout.value, Kind.VALUE, layout.time, layout.unit)
        names, codes = distinct(self.table.columns[layout.test])
        if not any(names):
            raise HilumError(f"{self.table.name}: {layout.test!r} names no tests. Give --test.")
        # "Na" is sodium here, not a missing cell.
        tests = Categorical([tidy(name) for name in names], codes[values.records])
        excluded = np.array([self._is_excluded(name) for name in tests.names])[tests.codes]
        self.source.mark(values.records[excluded], Status.NOT_WANTED)
        named = np.array([bool(name) for name in tests.names])[tests.codes]
        return [replace(values, tests=tests).take(np.flatnonzero(named & ~excluded))]

    def _is_excluded(self, test: str) -> bool:
        asked = map(header_key, (*self.options.keep, self.options.label or ""))
        unchecked = self.layout.time is None and header_key(test) not in asked
        return words.is_identifying(test) or (
            unchecked and words.matches(test, words.AFTER_THE_FACT)
        )

    def _column_values(self) -> list[Values]:
        profile, layout = self.profile, self.layout
        units = self._unit_columns()
        taken = {*layout.columns().values(), self.at, self.label, *units.values()}
        values, left_out = [], dict[str, list[str]]()
        for header in (header for header in self.table.columns if header not in taken):
            reason = self._reason_to_leave_out(header)
            if reason:
                left_out.setdefault(reason, []).append(header)
            else:
                values.append(self._input(header, units.get(header)))
            is_birth = header in profile.dates and words.matches(header, words.BIRTH)
            if is_birth and reason == _IDENTIFYING:
                births = self._values(header, Kind.BIRTH, header)
                ages = Categorical.constant("age", len(births.records))
                values.append(replace(births, tests=ages, incidental=True))
        self.remarks += [f"  Left out ({why}): {quoted(h, 30)}." for why, h in left_out.items()]
        return values

    def _unit_columns(self) -> dict[str, str]:
        """By column, the one that holds its units: "CRP unit", or a plain "unit" on its right."""
        profile, names = self.profile, list(self.table.columns)
        named = [header for header in names if words.matches(header, words.UNIT_WORDS)]
        units = {h: unit for h in names if (unit := profile.companion(h, named, words.UNIT_WORDS))}
        for left, header in pairwise(names):
            holds_units = header in named and most(profile.samples[header], read_unit)
            if holds_units and profile.holds_numbers(left):
                units.setdefault(left, header)
        return units

    def _reason_to_leave_out(self, header: str) -> str:
        profile, options = self.profile, self.options
        if header in profile.named(options.ignore):
            return "--ignore"
        if words.is_identifying(header):
            return _IDENTIFYING
        if header in profile.dates + profile.clocks + profile.named([options.label_at]):
            return "times"
        if header in profile.named(options.keep + options.text):
            return ""
        if words.matches(header, words.AFTER_THE_FACT) or words.is_bare_time(header):
            return _AFTER_THE_FACT
        if words.is_about_patient(header):
            return ""
        if self.layout.shape == "long":
            return "beside the tests"
        if profile.holds_numbers(header) or headers.is_note(header):
            return headers.reason_to_ignore(header)
        column, _ = guess_column(self.table, header, profile.samples[header], keep=False)
        return column.reason if column.role == Role.IGNORED and column.reason != "constant" else ""

    def _input(self, header: str, unit: str | None) -> Values:
        profile, time = self.profile, self.layout.time
        kind = Kind.FACT if headers.is_site(header) else Kind.VALUE
        noted = headers.is_note(header) and not profile.holds_numbers(header)
        if noted or header in profile.named(self.options.text):
            kind = Kind.NOTE
        patients = self.source.patients.codes
        if time and words.is_about_patient(header) and (self.at or self.label):
            # Age, sex and site belong to the case, so they are taken from its first row.
            return replace(self._first_rows(self._values(header, kind, None)), incidental=True)
        own_time = profile.companion(header, profile.dates, words.TIME_WORDS)
        if kind == Kind.NOTE and not (own_time or time):
            late = (h for h in profile.dates if words.matches(h, words.AFTER_THE_FACT))
            own_time = next(late, None)
        values = self._values(header, kind, own_time or time, unit)
        counts = np.bincount(patients[values.records], minlength=1)
        repeats = counts.sum() > 2 * (counts > 0).sum()
        if time and repeats and not varies(self.table, header, patients):
            self.repeated.append(header)
        return replace(values, incidental=self.layout.shape == "long")

    def _first_rows(self, values: Values) -> Values:
        times = self._read_timestamps(self.layout.time or "").local[values.records]
        rows = pd.DataFrame(
            {
                "patient": self.source.patients.codes[values.records],
                "visit": NONE if values.visits is None else values.visits,
                "time": np.where(times == NONE, np.iinfo(np.int64).max, times),
            }
        )
        return values.take(np.sort(rows.groupby(["patient", "visit"])["time"].idxmin()))

    def _values(self, header: str, kind: Kind, time: str | None, unit: str | None = None) -> Values:
        cells, count = self.table.columns[header], len(self.table)
        numbers, units = np.full(count, np.nan), Categorical.constant("", count)
        if kind == Kind.VALUE:
            numbers, units = self._numbers(header, unit)
        filled = ~np.isnan(numbers)
        textual = np.flatnonzero(~filled & cells.is_valid().to_numpy())
        texts, codes = distinct(cells.take(textual))
        signs = ("+", "-") if "+" in texts else ()
        filled[textual] = np.array([t in signs or not is_missing(t) for t in texts], bool)[codes]
        reported = self.layout.reported if time == self.layout.time else None
        values = Values(
            kind,
            np.arange(count),
            Categorical.constant(header, count),
            cells,
            numbers,
            units,
            stamps=self._read_timestamps(time) if time else None,
            known=self._read_timestamps(reported) if reported and kind != Kind.INDEX else None,
            visits=self.visits if kind in (Kind.INDEX, Kind.OUTCOME) or not time else None,
        )
        return values.take(np.flatnonzero(filled))

    def _numbers(self, header: str, unit: str | None) -> tuple[np.ndarray, Categorical]:
        read = read_numbers(self.table, header)
        numbers = read.values.copy()
        numbers[read.doubtful] = np.inf
        names, codes = distinct(self.table.columns[unit]) if unit else ([""], None)
        codes = np.zeros(len(numbers), np.int32) if codes is None else codes.copy()
        for stated, rows in read.units.items():
            codes[rows] = len(names)
            names.append(stated)
        return numbers, Categorical([as_text(name) for name in names], codes)

    def _visits(self) -> np.ndarray:
        """Each row's index time as written, or that of its patient's row above."""
        stamps = self._read_timestamps(self.at or "")
        rows = np.arange(len(self.table))
        above = np.maximum.accumulate(np.where(stamps.blank, 0, rows))
        patients = self.source.patients.codes
        return np.where(patients[above] == patients, stamps.local[above], NONE)

    def _named_studies(self, studies: dict[str, int]) -> np.ndarray | None:
        """Each row's study, where a column holds accession numbers or study UIDs."""
        for header, sample in self.profile.samples.items():
            if words.matches(header, words.STUDY) and studies.keys() & set(map(as_id, sample)):
                self.remarks.append(f"  Undated values go to the study that {header!r} names.")
                visits = mapped(
                    self.table.columns[header],
                    lambda cell: studies.get(as_id(cell), _NO_SUCH_STUDY) if as_id(cell) else NONE,
                    int,
                )
                self.source.mark(np.flatnonzero(visits == _NO_SUCH_STUDY), Status.NO_STUDY, True)
                return visits
        return None

    def _read_timestamps(self, header: str) -> Timestamps:
        if header not in self._stamps:
            self._stamps[header] = self._checked(header, self._parse(header))
        return self._stamps[header]

    def _parse(self, header: str) -> Timestamps:
        profile, columns = self.profile, self.table.columns
        cells, place = columns[header], f"{self.table.name}, column {header!r}"
        if header in profile.clocks:  # the day stands in a column of its own
            day = profile.companion(header, profile.dates, words.TIME_WORDS)
            return self._parse(day) if day else Timestamps.empty(len(cells))
        clock = profile.companion(header, profile.clocks, words.TIME_WORDS)
        if not clock and len(profile.clocks) == 1 and profile.dates == [header]:
            clock = profile.clocks[0]
        if clock:
            days = pc.replace_substring_regex(cells, r"[ T]0?0:00(:00)?$", "")
            cells = pc.coalesce(pc.binary_join_element_wise(days, columns[clock], " "), days)
        others = [columns[other] for other in profile.dates]
        return read_timestamps(cells, place, self.options.day_first, others)

    def _checked(self, header: str, stamps: Timestamps) -> Timestamps:
        dated = stamps.local != NONE
        if not dated.any() and not stamps.blank.all():
            row = int(np.argmin(stamps.blank))
            cell = self.table.columns[header][row].as_py()
            raise HilumError(
                f"{self.table.where(header, row)}: {quoted([cell])} {why_unreadable(cell)}. "
                "No other cell there can be read. Write dates as 2020-03-25 14:30."
            )
        instants = stamps.local[dated & (stamps.span == 0)]
        if len(instants) and not (instants % DAY).any():
            self.remarks.append(f"  Every time in {header!r} is midnight: read as days.")
            return stamps._replace(span=np.maximum(stamps.span, DAY))
        return stamps
