"""What every source is read into: records, their values, and each record's status."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from hilum.assembly.statuses import Status
from hilum.errors import HilumError
from hilum.tables.cells import Cells, distinct, from_texts
from hilum.tables.headers import header_key
from hilum.tables.timestamps import NONE, DateOrderError, Timestamps, parse_timestamps, shown_order


class Kind(Enum):
    VALUE = auto()
    """A number or a word, of which the latest is used."""
    NOTE = auto()
    IMAGE = auto()
    FACT = auto()
    """A word that is never read as a number, such as a site."""
    BIRTH = auto()
    """The timestamps are dates of birth, from which ages are worked out."""
    CONDITION = auto()
    OUTCOME = auto()
    """An empty text is an outcome that was suspected and never settled."""
    FOLLOW_UP = auto()
    """The patient was observed until then, so an outcome by then would be on record."""
    INDEX = auto()
    """The timestamps are index times, each of which makes a case."""


KEYS = (Kind.INDEX, Kind.OUTCOME, Kind.FOLLOW_UP)
"""What makes the cases and their labels, and so is needed before any input."""


class Stage(IntEnum):
    """How far a result has come. Of its versions, the highest stands."""

    WITHDRAWN = 0
    PRELIMINARY = 1
    FINAL = 2
    CORRECTED = 3


class Categorical(NamedTuple):
    """A dictionary-encoded column of text."""

    names: list[str]
    codes: np.ndarray

    @classmethod
    def of(cls, texts: Iterable[str]) -> Self:
        return cls(*distinct(from_texts(texts)))

    @classmethod
    def constant(cls, name: str, count: int) -> Self:
        return cls([name], np.zeros(count, np.int32))

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.names, self.codes[rows])

    def blank(self) -> Self:
        return self.constant("", len(self.codes))


@dataclass(frozen=True)
class Values:
    kind: Kind
    records: np.ndarray
    """Each value's record, as a position in its source."""
    tests: Categorical
    texts: Cells
    numbers: np.ndarray
    """NaN where the text is no number, and infinite where it could be either of two."""
    units: Categorical
    stamps: Timestamps | None = None
    """When each is from; None if they are undated."""
    known: Timestamps | None = None
    """When each was reported, if that is given separately."""
    visits: np.ndarray | None = None
    """The study or admission that each belongs to, as in `Cases.visits`."""
    incidental: bool = False
    """Whether they are repeated beside a row's main value, whose status takes precedence."""
    specimens: Categorical | None = None
    stages: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> Self:
        """`rows` are in order, and none is repeated."""
        return self if len(rows) == len(self.records) else self.repeat(rows)

    def repeat(self, rows: np.ndarray) -> Self:
        return replace(
            self,
            records=self.records[rows],
            tests=self.tests.take(rows),
            texts=self.texts.take(rows),
            numbers=self.numbers[rows],
            units=self.units.take(rows),
            stamps=self.stamps and self.stamps.take(rows),
            known=self.known and self.known.take(rows),
            visits=None if self.visits is None else self.visits[rows],
            specimens=self.specimens and self.specimens.take(rows),
            stages=None if self.stages is None else self.stages[rows],
        )


@dataclass
class RecordSet:
    name: str
    noun: str
    """What one record is: a row, a file or a resource."""
    places: pa.Array | range
    patients: Categorical
    values: list[Values] = field(default_factory=list)
    details: dict[int, str] = field(default_factory=dict)
    unread: dict[int, str] = field(default_factory=dict)
    """By record, the tests whose values were in time but cannot be read."""
    same_status_as: dict[int, int] = field(default_factory=dict)
    """Records that share the status of another, as the slices of a series do."""
    later: Callable[[], Iterator["RecordSet"]] | None = None
    """Reads the rest of a table that is too long to hold. All parts share one list of ids."""
    parts: list["RecordSet"] = field(default_factory=list)
    """The later parts that have been read, without their inputs."""
    promoted: dict[str, Kind] = field(default_factory=dict)
    """By header key, the tests that are the index time or the outcome."""

    def __post_init__(self) -> None:
        self._statuses = np.full((2, len(self.places)), Status.EMPTY, np.uint8)

    def in_parts(self) -> Iterator["RecordSet"]:
        """Itself, and then each later part, which holds its inputs until the next is read."""
        yield self
        for number, part in enumerate(self.later() if self.later else ()):
            for key, kind in self.promoted.items():
                part.promote(key, kind)
            if number == len(self.parts):
                self.parts.append(part)
            kept = self.parts[number]
            kept.values = part.values
            yield kept
            kept.values = [_once(values, kept) for values in kept.values if values.kind in KEYS]

    def promote(self, key: str, kind: Kind) -> None:
        """Makes the values of one test the index times, or the outcomes."""
        self.promoted[key] = kind
        for values in [v for v in self.values if v.kind in (Kind.VALUE, Kind.CONDITION)]:
            keys = np.array([header_key(test) for test in values.tests.names])
            named = (keys == key)[values.tests.codes]
            if named.any() and (values.stamps or kind == Kind.OUTCOME):
                stands = True if values.stages is None else values.stages != Stage.WITHDRAWN
                self.mark(values.records[named & ~np.asarray(stands)], Status.WITHDRAWN)
                found = values.take(np.flatnonzero(named & stands))
                visits = found.stamps.local if found.stamps and kind == Kind.INDEX else None
                self.values = [other for other in self.values if other is not values]
                self.values.append(values.take(np.flatnonzero(~named)))
                self.values.append(replace(found, kind=kind, visits=visits))

    def mark(self, rows: np.ndarray, status: Status | np.ndarray, incidental: bool = False) -> None:
        np.minimum.at(self._statuses[int(incidental)], rows, np.asarray(status, np.uint8))

    def note_unread(self, records: np.ndarray, test: str) -> None:
        for record in np.unique(records).tolist():
            self.unread[record] = ", ".join(filter(None, (self.unread.get(record), test)))

    def statuses(self) -> np.ndarray:
        statuses = np.where(self._statuses[0] == Status.EMPTY, self._statuses[1], self._statuses[0])
        statuses[list(self.same_status_as)] = statuses[list(self.same_status_as.values())]
        return statuses


def _once(values: Values, part: RecordSet) -> Values:
    """A long table may repeat the admission and the outcome on each row."""
    if not values.incidental:
        return values
    rows = {
        "patient": part.patients.codes[values.records],
        "text": distinct(values.texts)[1],
        "time": values.stamps.local if values.stamps else NONE,
        "visit": NONE if values.visits is None else values.visits,
    }
    return values.take(np.flatnonzero(~pd.DataFrame(rows).duplicated()))


class Entry(NamedTuple):
    """One value of a source that is read record by record."""

    kind: Kind
    test: str
    text: str = ""
    time: str | None = None
    number: float = np.nan
    unit: str = ""
    known: str = ""
    visit: int = NONE


@dataclass
class SourceRecord:
    place: str
    patient: str = ""
    entries: list[Entry] = field(default_factory=list)
    status: Status = Status.EMPTY
    """Its status, unless one of its entries is given another."""
    detail: str = ""


def read_timestamps(
    cells: Cells, place: str, day_first: bool | None, others: Iterable[Cells] = ()
) -> Timestamps:
    """If the cells do not show whether the day comes first, `others` of their table may."""
    try:
        return parse_timestamps(cells, day_first)
    except DateOrderError as error:
        orders = set(map(shown_order, others)) & {"day first", "month first"}
        if len(orders) == 1 and not error.is_mixed:
            return parse_timestamps(cells, orders == {"day first"})
        option = "" if error.is_mixed else ", or give --dates day-first or --dates month-first"
        raise HilumError(f"{place}: {error}. Write dates as 2020-03-25{option}.") from error


def collect(
    name: str, noun: str, records: Sequence[SourceRecord], day_first: bool | None = None
) -> RecordSet:
    def stamps(times: Iterable[str | None]) -> Timestamps:
        cells = from_texts(valid_utf8(time or "") for time in times)
        return read_timestamps(cells, name, day_first)

    places = pa.array([valid_utf8(record.place) for record in records], pa.string())
    source = RecordSet(name, noun, places, Categorical.of(valid_utf8(r.patient) for r in records))
    source.mark(np.arange(len(records)), np.array([record.status for record in records]), True)
    groups = defaultdict(list)
    for position, record in enumerate(records):
        if record.detail:
            source.details[position] = valid_utf8(record.detail)
        for entry in record.entries:
            groups[entry.kind, entry.time is not None].append((position, entry))
    for (kind, dated), members in groups.items():
        entries = [entry for _, entry in members]
        values = Values(
            kind,
            records=np.array([position for position, _ in members]),
            tests=Categorical.of(valid_utf8(entry.test) for entry in entries),
            texts=from_texts(valid_utf8(entry.text) for entry in entries),
            numbers=np.array([entry.number for entry in entries], float),
            units=Categorical.of(valid_utf8(entry.unit) for entry in entries),
            stamps=stamps(entry.time for entry in entries) if dated else None,
            known=stamps(entry.known for entry in entries) if dated else None,
            visits=np.array([entry.visit for entry in entries]),
        )
        source.values.append(values)
    return source


def valid_utf8(text: str) -> str:
    """File names and JSON may hold lone surrogates, which UTF-8 cannot encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()
