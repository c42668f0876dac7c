"""A table of any shape to records and values."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.assembly import words
from hilum.assembly.layout import Layout
from hilum.assembly.links import NO_SUCH_STUDY, Links
from hilum.assembly.options import AssembleOptions
from hilum.assembly.parts import ahead
from hilum.assembly.profile import TableProfile
from hilum.assembly.qualifiers import read_stage
from hilum.assembly.records import Categorical, Kind, RecordSet, Stage, Values
from hilum.assembly.results import specimen_of
from hilum.assembly.row_times import RowTimes
from hilum.assembly.statuses import Status
from hilum.assembly.table_ids import IdReader, read_ids
from hilum.assembly.table_inputs import Input, TableInputs
from hilum.errors import HilumError
from hilum.tables.cells import Cells, as_text, counted, distinct, from_texts, is_missing, tidy
from hilum.tables.numbers import Evidence, read_numbers
from hilum.tables.table import Table
from hilum.tables.timestamps import NONE

Parts = Callable[[], Iterator[Table]]
_UNKNOWN = -1


def read_long(parts: Parts, layout: Layout, options: AssembleOptions) -> RecordSet:
    """A long table whose layout is known."""
    return TableReader(TableProfile(next(parts())), layout, options, Links(), parts).source


class TableReader:
    """Reads one table into `source`, with messages for the user in `remarks`."""

    def __init__(
        self,
        profile: TableProfile,
        layout: Layout,
        options: AssembleOptions,
        links: Links,
        parts: Parts | None = None,
    ) -> None:
        """With `parts`, the profile is of the first, and the others are read when needed."""
        self.profile, self.layout, self.options, self.links = profile, layout, options, links
        table = profile.table
        self.remarks = [f"{table.name}: {layout}.", *table.notices]
        self.times = RowTimes(profile, options.day_first, self.remarks)
        self.at, self.label = profile.first(options.at), profile.first(options.label)
        self._ids, self._evidence = IdReader(), dict[str, Evidence]()
        ids, filled = read_ids(table, layout.patient, self._ids)
        if filled:
            self.remarks.append(
                f"  {layout.patient!r} stands only on each patient's first row: filled down into "
                f"{counted(filled, 'row')}."
            )
        self._repeats = len(table) > len(ids.names)
        self.films = links.films(profile, layout)
        self.inputs = TableInputs(profile, layout, options, ids.codes, self.films)
        self.remarks += self.inputs.remarks
        self.source = self._read(table, ids)
        if parts:
            self.source.later = lambda: ahead(
                self._read(part, self._ids.read(part.columns[layout.patient]))
                for part in islice(parts(), 1, None)
            )

    def _read(self, table: Table, ids: Categorical) -> RecordSet:
        first, last = int(table.lines[0]), int(table.lines[-1])
        lines = range(first, last + 1) if last - first + 1 == len(table) else pa.array(table.lines)
        self.table = table
        self.part = part = RecordSet(table.name, "row", lines, ids)
        self.visits = self._visits()
        self.stages, self.wanted = self._stages()
        if self.films:
            chosen = self.films.chosen(table, ids.codes, self.visits if self.at else None)
            part.mark(np.flatnonzero(~chosen), Status.NOT_CHOSEN)
            self.wanted &= chosen
        inputs = [self._input(column) for column in self.inputs.columns]
        part.values = [*self._key_values(), *self._long_values(), *inputs]
        return part

    def _visits(self) -> np.ndarray | None:
        """Each row's index time as written, or that of its patient's row above, or its study."""
        table, ids = self.table, self.part.patients
        if self.at:
            stamps = self.times.of(self.at, table)
            above = np.maximum.accumulate(np.where(stamps.blank, 0, np.arange(len(table))))
            visits = np.where(ids.codes[above] == ids.codes, stamps.local[above], NONE)
            if self.layout.shape != "long":
                self.links.register(self.profile, self.layout, ids, visits)
            return visits
        if (self.layout.time and not self.label) or not (
            header := self.links.visit_column(self.profile, self.layout)
        ):
            return None
        self.remarks.append(f"  Undated values go to the study or stay that {header!r} names.")
        named = self.links.visits(header, table, ids)
        self.part.mark(np.flatnonzero(named == NO_SUCH_STUDY), Status.NO_STUDY, True)
        return named

    def _stages(self) -> tuple[np.ndarray | None, np.ndarray]:
        """Each row's stage, and whether it has one that is known."""
        if not (header := self.layout.status):
            return None, np.ones(len(self.table), bool)
        stages = self._stages_in(header)
        if second := self.layout.order_status:
            stages[self._stages_in(second) == Stage.WITHDRAWN] = Stage.WITHDRAWN
        self.part.mark(np.flatnonzero(stages == _UNKNOWN), Status.UNKNOWN_STATUS)
        self.part.mark(np.flatnonzero(stages == Stage.WITHDRAWN), Status.WITHDRAWN)
        return (None if (stages == Stage.FINAL).all() else stages), stages != _UNKNOWN

    def _stages_in(self, header: str) -> np.ndarray:
        kept = {name.casefold() for name in self.options.keep}
        names, codes = distinct(self.table.columns[header])
        read = (read_stage(name, header, kept) for name in names)
        return np.array([_UNKNOWN if stage is None else stage for stage in read], np.int8)[codes]

    def _key_values(self) -> list[Values]:
        """The index times, the outcomes, and the ends of follow-up."""
        anchors, incidental = [], self.layout.time is not None and self._repeats
        if self.at:
            values = self._values(self.at, Kind.INDEX, self.at)
            anchors.append(replace(values, incidental=incidental or bool(self.films)))
        if self.label:
            time = self.profile.first(self.options.label_at)
            if self.options.label_at and not time:
                raise HilumError(
                    f"{self.table.name} has the outcome {self.label!r}, but not its time "
                    f"{self.options.label_at!r}. Put them in one table."
                )
            values = self._values(self.label, Kind.OUTCOME, time)
            if time == self.label:  # such as a date of death
                values = replace(values, texts=from_texts(["1"] * len(values.records)))
            anchors.append(replace(values, incidental=incidental and time != self.layout.time))
        if seen := self.inputs.last_seen:
            values = self._values(seen, Kind.FOLLOW_UP, seen)
            anchors.append(replace(values, known=None, incidental=True))
        return anchors

    def _long_values(self) -> list[Values]:
        layout = self.layout
        if not (layout.test and layout.value):
            return []
        values = self._values(layout.value, Kind.VALUE, layout.time, layout.unit)
        names, codes = distinct(self.table.columns[layout.test])
        if not any(names) and self.table is self.profile.table:
            raise HilumError(f"{self.table.name}: {layout.test!r} names no tests. Give --test.")
        # "Na" is sodium here, not a missing cell.
        found = [self.links.test(layout.test, tidy(name)) for name in names]
        tests = Categorical([name for name, _ in found], codes[values.records])
        if not layout.specimen:
            values = replace(values, specimens=Categorical([s for _, s in found], tests.codes))
        excluded = np.array([self.inputs.is_excluded(name) for name in tests.names])[tests.codes]
        self.part.mark(values.records[excluded], Status.NOT_WANTED)
        named = np.array([bool(name) for name in tests.names])[tests.codes]
        return [replace(values, tests=tests).take(np.flatnonzero(named & ~excluded))]

    def _input(self, column: Input) -> Values:
        values = self._values(column.header, column.kind, column.time, column.unit)
        if column.kind == Kind.IMAGE and self.films:
            values = self.films.located(values, self.part)
        if column.name:
            values = replace(values, tests=Categorical.constant(column.name, len(values.records)))
        if column.from_first_row:
            values = self._first_rows(values)
        return replace(values, incidental=column.incidental)

    def _first_rows(self, values: Values) -> Values:
        times = self.times.of(self.layout.time or "", self.table).local[values.records]
        rows = pd.DataFrame(
            {
                "patient": self.part.patients.codes[values.records],
                "visit": NONE if values.visits is None else values.visits,
                "time": np.where(times == NONE, np.iinfo(np.int64).max, times),
            }
        )
        return values.take(np.sort(rows.groupby(["patient", "visit"])["time"].idxmin()))

    def _values(self, header: str, kind: Kind, time: str | None, unit: str | None = None) -> Values:
        table, layout = self.table, self.layout
        cells, count = table.columns[header], len(table)
        numbers, units = np.full(count, np.nan), Categorical.constant("", count)
        if kind == Kind.VALUE:
            numbers, units = self._numbers(header, unit)
        if header == layout.value and layout.number:
            twins, twin = self._numbers(layout.number, None)[0], table.columns[layout.number]
            better = ~np.isfinite(numbers) & np.isfinite(twins)
            numbers = np.where(better, twins, numbers)
            cells = pc.coalesce(pc.if_else(better, twin, cells), twin)
        filled = _is_filled(cells, numbers)
        of_row = time == layout.time and kind in (Kind.VALUE, Kind.NOTE)
        if of_row and header == layout.value and self.stages is not None:
            filled |= self.stages == Stage.WITHDRAWN
        keyed = kind in (Kind.INDEX, Kind.OUTCOME, Kind.FOLLOW_UP)
        reported = layout.reported if time == layout.time and kind != Kind.INDEX else None
        specimens = None
        if layout.specimen and of_row and not words.is_about_patient(header):
            names, codes = distinct(table.columns[layout.specimen])
            specimens = Categorical(list(map(specimen_of, names)), codes)
        values = Values(
            kind,
            np.arange(count),
            Categorical.constant(header, count),
            cells,
            numbers,
            units,
            stamps=self.times.of(time, table) if time else None,
            known=self.times.of(reported, table) if reported else None,
            visits=self.visits if keyed or not time else None,
            specimens=specimens,
            stages=self.stages if of_row else None,
        )
        return values.take(np.flatnonzero(filled if keyed else filled & self.wanted))

    def _numbers(self, header: str, unit: str | None) -> tuple[np.ndarray, Categorical]:
        read = read_numbers(self.table, header, self._evidence.get(header))
        self._evidence[header] = read.evidence
        numbers = read.values.copy()
        numbers[read.doubtful] = np.inf
        names, codes = distinct(self.table.columns[unit]) if unit else ([""], None)
        codes = np.zeros(len(numbers), np.int32) if codes is None else codes.copy()
        for stated, rows in read.units.items():
            codes[rows] = len(names)
            names.append(stated)
        return numbers, Categorical([as_text(name) for name in names], codes)


def _is_filled(cells: Cells, numbers: np.ndarray) -> np.ndarray:
    filled = ~np.isnan(numbers)
    textual = np.flatnonzero(~filled & cells.is_valid().to_numpy())
    texts, codes = distinct(cells.take(textual))
    signs = ("+", "-") if "+" in texts else ()
    filled[textual] = np.array([t in signs or not is_missing(t) for t in texts], bool)[codes]
    return filled
