"""The values known at each case's index time. Only this module filters inputs by time."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from hilum.assembly import words
from hilum.assembly.cases import ITS_CASES, NO_PATIENT, Cases
from hilum.assembly.options import AssembleOptions, microseconds
from hilum.assembly.records import Kind, RecordSet, Stage, Values
from hilum.assembly.statuses import Status
from hilum.tables.headers import header_key
from hilum.tables.timestamps import DAY, MINUTE, NONE

# Placeholder times of undated values, in rising precedence. Any dated value is later, and wins.
DERIVED, UNDATED, OF_VISIT = NONE + 1, NONE + 2, NONE + 3
NOTE_LENGTH = 40
"""Texts longer than this are prose."""

_NEVER = np.iinfo(np.int64).max
_COLUMNS = {
    "place": "BIGINT",  # of the record, counted over all sources
    "series": "INTEGER",
    "time": "BIGINT",
    "reported": "BIGINT",
    "stage": "TINYINT",
    "number": "DOUBLE",
    "text": "VARCHAR",
}
_BATCH = 400_000


class Series(NamedTuple):
    """What some values have in common. The table `visible` refers to it by number."""

    name: str
    specimen: str
    unit: str
    kind: Kind
    source: str
    noun: str
    incidental: bool
    dated: bool

    @property
    def test(self) -> tuple[str, str]:
        return header_key(self.name), self.specimen


class VisibleValues:
    """The table `visible`, with a row for each value and each case that may see it."""

    def __init__(self, sources: list[RecordSet], cases: Cases, options: AssembleOptions) -> None:
        self.cases, self.options, self.database = cases, options, cases.database
        self.series: dict[Series, int] = {}
        self._parts: list[RecordSet] = []
        self._starts = [0]
        self._staged = False
        self._waiting: list[dict[str, np.ndarray | pa.ChunkedArray]] = []
        self._waiting_rows = 0
        columns = ", ".join(f"{name} {kind}" for name, kind in _COLUMNS.items())
        self.database.run(f"CREATE TABLE visible (own INTEGER, {columns})")
        for part in (part for source in sources for part in source.in_parts()):
            for values in part.values:
                self._add(part, values)
            self._parts.append(part)
            self._starts.append(self._starts[-1] + len(part.places))
        self._join()
        self._drop_own_reports()
        if self._staged:
            self._drop_earlier_versions()

    def among(self, series: list[int]) -> str:
        """A condition for SQL."""
        return f"series IN ({', '.join(map(str, series))})" if series else "false"

    def drop(self, condition: str, status: Status) -> None:
        """Takes rows out of the table, and gives their records a status."""
        if not condition.startswith("false"):
            query = f"DELETE FROM visible WHERE {condition} RETURNING place, series"
            self._mark([self.database.arrays(query)], status)

    def mark_used(self) -> None:
        self._mark(self.database.batches("SELECT place, series FROM visible"), Status.USED)

    def _mark(self, batches: Iterable[list[np.ndarray]], status: Status) -> None:
        known = list(self.series)
        incidental = np.array([series.incidental for series in known], bool)
        for places, series in batches:
            owners = np.searchsorted(self._starts, places, "right") - 1
            for owner in np.flatnonzero(np.bincount(owners)):
                part, own = self._parts[owner], owners == owner
                records, numbers = places[own] - self._starts[owner], series[own]
                for side in (False, True):
                    part.mark(records[incidental[numbers] == side], status, side)
                for number in np.unique(numbers) if status.group == "unreadable" else ():
                    part.note_unread(records[numbers == number], known[number].name)

    def _add(self, part: RecordSet, values: Values) -> None:
        cases = self.cases
        if values.kind in (Kind.OUTCOME, Kind.FOLLOW_UP) or not len(values.records):
            return
        owners = cases.owners(part, values)
        if values.kind == Kind.INDEX:
            rows, own = cases.of_patients(owners, values.visits)
            statuses = np.where(cases.kept[own], Status.USED, Status.CASE_LEFT_OUT)
            part.mark(values.records[rows], statuses, values.incidental)
            return
        wanted = owners != NO_PATIENT
        if ignored := set(map(header_key, self.options.ignore)):
            named = np.array([header_key(name) in ignored for name in values.tests.names])
            unwanted = wanted & named[values.tests.codes]
            part.mark(values.records[unwanted], Status.NOT_WANTED, values.incidental)
            wanted &= ~unwanted
        values, owners = values.take(np.flatnonzero(wanted)), owners[wanted]
        if values.kind == Kind.BIRTH:
            values, owners = _as_ages(values, owners, cases)
        count = len(owners)
        if not count:
            return
        self._staged |= values.stages is not None
        stages = np.full(count, Stage.FINAL, np.int8) if values.stages is None else values.stages
        visits = np.full(count, NONE) if values.visits is None else values.visits
        if values.stamps is None:
            times = np.where(visits == NONE, UNDATED, OF_VISIT)
            times[:] = DERIVED if values.kind == Kind.BIRTH else times
            reported = since = np.full(count, NONE)
            until = np.full(count, _NEVER)
            unseen = cases.why_unseen(owners, None)
        else:
            times, reported = self._times(part, values, owners)
            window = self.options.history if values.kind == Kind.CONDITION else None
            until = times + microseconds(window or self.options.window)
            # A result is withdrawn however late that was reported.
            since = np.where(stages == Stage.WITHDRAWN, times, np.maximum(times, reported))
            unseen = cases.why_unseen(owners, since)
            unseen[times == NONE], since[times == NONE] = Status.NO_TIME, _NEVER
            visits = np.full(count, NONE)
        unseen[stages == Stage.WITHDRAWN] = Status.WITHDRAWN
        # Each status that the join can give takes precedence over these.
        part.mark(values.records, unseen, values.incidental)
        rows = np.flatnonzero(cases.may_see(owners, since, until))
        columns = {"time": times, "reported": reported, "stage": stages, "number": values.numbers}
        columns |= {"owner": owners, "visit": visits, "since": since, "until": until}
        self._waiting.append(
            {
                "place": values.records.take(rows).astype(np.int64) + self._starts[-1],
                "series": self._series_of(part, values, rows),
                "text": values.texts.take(rows).cast(pa.string()),
                **{name: column.take(rows) for name, column in columns.items()},
            }
        )
        self._waiting_rows += len(rows)
        if self._waiting_rows >= _BATCH:
            self._join()

    def _times(
        self, part: RecordSet, values: Values, owners: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        assert values.stamps is not None
        times = self.cases.on_axis(values.stamps, owners, part.name)
        if values.known is None:
            return times, np.full(len(times), NONE)
        reported = self.cases.on_axis(values.known, owners, part.name)
        times = np.where(values.stamps.blank, reported, times)
        times[(reported == NONE) & ~values.known.blank] = NONE
        return times, reported

    def _series_of(self, part: RecordSet, values: Values, rows: np.ndarray) -> np.ndarray:
        columns = [values.tests, values.specimens or values.tests.blank(), values.units]
        sizes = [len(column.names) for column in columns]
        codes, found = pd.factorize(np.ravel_multi_index([c.codes[rows] for c in columns], sizes))
        rest = values.kind, part.name, part.noun, values.incidental, values.stamps is not None
        numbers = []
        for own in zip(*np.unravel_index(found, sizes), strict=True):
            name, specimen, unit = (c.names[code] for c, code in zip(columns, own, strict=True))
            series = Series(name, specimen, unit, *rest)
            numbers.append(self.series.setdefault(series, len(self.series)))
        return np.array(numbers, np.int32)[codes]

    def _join(self) -> None:
        if not self._waiting:
            return
        rows = pa.concat_tables(map(pa.table, self._waiting))
        self._waiting, self._waiting_rows = [], 0
        self.database.run(
            f"INSERT INTO visible SELECT own, {', '.join(_COLUMNS)} FROM v JOIN cases "
            f"ON {ITS_CASES} AND index_time BETWEEN since AND until AND kept",
            v=dict(zip(rows.column_names, rows.columns, strict=True)),
        )

    def _drop_own_reports(self) -> None:
        """A report is written after its image was taken, whatever time an export gives it."""
        named = set(map(header_key, (*self.options.keep, *self.options.text)))
        free = {s: n for s, n in self.series.items() if header_key(s.name) not in named}
        images = self.among([n for s, n in self.series.items() if s.kind == Kind.IMAGE])
        if images == "false":
            return
        start = f"index_time - {microseconds(self.options.after or '0')}"
        # An image that is dated by day counts from the day's start, and its report from the end.
        self.database.run(
            f"""CREATE TABLE taken AS SELECT DISTINCT own, unnest(CASE WHEN time > {OF_VISIT}
                THEN [time] WHEN time = {OF_VISIT} AND index_time > {NONE}
                THEN [{start}, {start} + {DAY - 1}] ELSE [0] END) // {MINUTE} AS minute
            FROM visible JOIN cases USING (own) WHERE {images}"""
        )
        notes = self.among([n for s, n in free.items() if s.kind == Kind.NOTE])
        prose = self.among([n for s, n in free.items() if s.kind == Kind.VALUE and not s.unit])
        reports = self.among(
            [n for s, n in free.items() if not s.dated and words.matches(s.name, words.REPORT)]
        )
        self.drop(
            f"""isnan(number) AND ({notes} OR {prose} AND length(text) > {NOTE_LENGTH})
            AND reported = {NONE} AND (own, time // {MINUTE}) IN (SELECT own, minute FROM taken)""",
            Status.OWN_REPORT,
        )
        self.drop(
            f"{reports} AND isnan(number) AND own IN (SELECT own FROM taken)", Status.OWN_REPORT
        )

    def _drop_earlier_versions(self) -> None:
        """Rows of one test at one time are versions of a result, if their statuses differ."""
        tests = pd.factorize(np.array(["\0".join(s.test) for s in self.series], object))[0]
        self.database.run(
            f"""CREATE TABLE versions AS SELECT * FROM visible JOIN tests USING (series)
            SEMI JOIN (SELECT own, test, time FROM visible JOIN tests USING (series)
                WHERE stage != {Stage.FINAL}) USING (own, test, time)""",
            tests={"series": np.arange(len(tests)), "test": tests},
        )
        rival = """(place, series, own) IN (SELECT a.place, a.series, a.own FROM versions a
            JOIN versions b USING (own, test, time) WHERE {})""".format
        # A cancelled duplicate order leaves the other's final result alone.
        withdraws = f"""b.stage = {Stage.WITHDRAWN} AND a.stage != b.stage AND CASE
            WHEN coalesce(b.text, '') = '' THEN b.reported > a.reported AND a.reported > {NONE}
                OR a.stage = {Stage.PRELIMINARY} AND b.reported >= a.reported
            ELSE b.reported >= a.reported AND a.text = b.text END"""
        self.drop(rival(withdraws), Status.RETRACTED)
        self.drop(f"stage = {Stage.WITHDRAWN}", Status.WITHDRAWN)
        later = f"""b.stage > a.stage OR b.stage = a.stage AND a.stage != {Stage.FINAL}
            AND (b.reported, b.place) > (a.reported, a.place)"""
        self.drop(rival(later), Status.SUPERSEDED)


def _as_ages(births: Values, owners: np.ndarray, cases: Cases) -> tuple[Values, np.ndarray]:
    """In whole years, on the day of each case."""
    assert births.stamps is not None
    rows, own = cases.of_patients(owners, births.visits)
    days = cases.axis.local(cases.times[own], cases.offsets[own])
    born, then = (pd.DatetimeIndex(t.astype("M8[us]")) for t in (births.stamps.local[rows], days))
    before_birthday = then.month * 100 + then.day < born.month * 100 + born.day
    ages = np.array(then.year - born.year - before_birthday, float)
    # A year of birth with two digits may have been put in the wrong century.
    ages = np.where(ages < -1, ages + 100, ages)
    known = ages >= 0
    found = births.repeat(rows[known])
    found = replace(found, numbers=ages[known], stamps=None, visits=cases.visits[own[known]])
    return found, owners[rows[known]]
