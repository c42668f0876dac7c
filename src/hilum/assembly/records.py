"""What every source is read into: records, the values that they hold, and what became of each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, IntEnum, auto
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa

from hilum.errors import HilumError
from hilum.tables.cells import Cells, distinct, from_texts
from hilum.tables.timestamps import (
    NONE,
    DateOrderError,
    Timestamps,
    UnclearOrderError,
    parse_timestamps,
)

STATUSES = ("used", "too late", "too early", "unmatched", "unreadable", "left out")


class Fate(IntEnum):
    """A record with several values has the first of their fates in this order."""

    status: str
    reason: str

    def __new__(cls, status: str, reason: str) -> "Fate":
        fate = int.__new__(cls, len(cls.__members__))
        fate._value_, fate.status, fate.reason = len(cls.__members__), status, reason
        return fate

    USED = "used", ""
    NO_NUMBER = "unreadable", "no number"
    DOUBTFUL = "unreadable", "a decimal mark or a thousands separator: give --decimal"
    CONFLICT = "unreadable", "differs from another undated value of the patient"
    NOT_IN_RECIPE = "left out", "a test or unit that the recipe lacks"
    TOO_LATE = "too late", ""
    BEYOND_HORIZON = "too late", "an outcome beyond the horizon"
    TOO_EARLY = "too early", ""
    OUTCOME_FIRST = "too early", "an outcome before the index time"
    CASE_LEFT_OUT = "left out", "its case's outcome came before the index time"
    NO_ID = "unmatched", "no patient id"
    NEAR_MISS = "unmatched", "the id would match but for leading zeros or case"
    NO_CASE = "unmatched", "no case has this patient"
    NO_STUDY = "unmatched", "no case has this study"
    NO_INDEX = "unmatched", "its case has no index time"
    NO_TIME = "unreadable", "no time that can be read"
    DAMAGED = "unreadable", "damaged, or in another format"
    NOT_CHOSEN = "left out", "not chosen by the rule"
    NOT_WANTED = "left out", "not an input"
    WITHDRAWN = "left out", "cancelled, refuted or entered in error"
    COPY = "left out", "a copy"
    NOT_FETCHED = "left out", "an attachment that is elsewhere, or is not text"
    EMPTY = "unreadable", "no value"


class Kind(Enum):
    VALUE = auto()
    """A number or a word, of which the latest stands."""
    NOTE = auto()
    IMAGE = auto()
    FACT = auto()
    """A word that is never read as a number, such as a site."""
    BIRTH = auto()
    """The stamps are dates of birth, from which ages are worked out."""
    CONDITION = auto()
    OUTCOME = auto()
    INDEX = auto()
    """The stamps are index times, each of which makes a case."""


class Coded(NamedTuple):
    """A column of few different texts."""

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


@dataclass(frozen=True)
class Values:
    kind: Kind
    records: np.ndarray
    """Each value's record, as a position in its source."""
    tests: Coded
    texts: Cells
    numbers: np.ndarray
    """NaN where the text is no number, and infinite where it could be either of two."""
    units: Coded
    stamps: Timestamps | None = None
    """When each is from; None if they are undated."""
    known: Timestamps | None = None
    """When each was reported, if that is stated apart."""
    visits: np.ndarray | None = None
    """The study or admission that each belongs to, as in `Cases.visits`."""
    incidental: bool = False
    """Repeated on rows that are about something else, which decides the row's fate."""

    def take(self, rows: np.ndarray) -> Self:
        if len(rows) == len(self.records):
            return self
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
        )


@dataclass
class Source:
    name: str
    noun: str
    """What one record is: a row, a file or a resource."""
    places: pa.Array
    patients: Coded
    values: list[Values] = field(default_factory=list)
    details: dict[int, str] = field(default_factory=dict)
    unread: dict[int, str] = field(default_factory=dict)
    """By record, the tests whose values were in time but cannot be read."""
    followers: dict[int, int] = field(default_factory=dict)
    """Records that share the fate of another, as the slices of a series do."""

    def __post_init__(self) -> None:
        self._fates = np.full((2, len(self.places)), Fate.EMPTY, np.uint8)

    def mark(self, records: np.ndarray, fates: Fate | np.ndarray, incidental: bool = False) -> None:
        np.minimum.at(self._fates[int(incidental)], records, np.asarray(fates, np.uint8))

    def note_unread(self, records: np.ndarray, test: str) -> None:
        for record in np.unique(records).tolist():
            self.unread[record] = (
                f"{self.unread[record]}, {test}" if record in self.unread else test
            )

    def fates(self) -> np.ndarray:
        fates = np.where(self._fates[0] == Fate.EMPTY, self._fates[1], self._fates[0])
        fates[list(self.followers)] = fates[list(self.followers.values())]
        return fates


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
class Record:
    place: str
    patient: str = ""
    entries: list[Entry] = field(default_factory=list)
    fate: Fate = Fate.EMPTY
    """What becomes of it, unless one of its entries does better."""
    detail: str = ""


def read_timestamps(cells: Cells, place: str, day_first: bool | None) -> Timestamps:
    try:
        return parse_timestamps(cells, day_first)
    except DateOrderError as error:
        option = ", or give --dates day-first or --dates month-first"
        option *= isinstance(error, UnclearOrderError)
        raise HilumError(f"{place}: {error}. Write dates as 2020-03-25{option}.") from error


def collect(
    name: str, noun: str, records: Sequence[Record], day_first: bool | None = None
) -> Source:
    def stamps(times: Iterable[str | None]) -> Timestamps:
        return read_timestamps(from_texts(storable(time or "") for time in times), name, day_first)

    places = pa.array([storable(record.place) for record in records], pa.string())
    source = Source(name, noun, places, Coded.of(storable(r.patient) for r in records))
    source.mark(np.arange(len(records)), np.array([record.fate for record in records]), True)
    groups = defaultdict(list)
    for position, record in enumerate(records):
        if record.detail:
            source.details[position] = storable(record.detail)
        for entry in record.entries:
            groups[entry.kind, entry.time is not None].append((position, entry))
    for (kind, dated), members in groups.items():
        entries = [entry for _, entry in members]
        values = Values(
            kind,
            records=np.array([position for position, _ in members]),
            tests=Coded.of(storable(entry.test) for entry in entries),
            texts=from_texts(storable(entry.text) for entry in entries),
            numbers=np.array([entry.number for entry in entries], float),
            units=Coded.of(storable(entry.unit) for entry in entries),
            stamps=stamps(entry.time for entry in entries) if dated else None,
            known=stamps(entry.known for entry in entries) if dated else None,
            visits=np.array([entry.visit for entry in entries]),
        )
        source.values.append(values)
    return source


def storable(text: str) -> str:
    """File names and JSON may hold halves of characters, which UTF-8 cannot."""
    return text if text.isascii() else text.encode(errors="replace").decode()
