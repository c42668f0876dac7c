"""What the columns of a table look like."""

import re
from collections.abc import Collection, Iterable

import numpy as np

from hilum.assembly import words
from hilum.cohort import headers
from hilum.cohort.guess import glance_at, most, sample_of
from hilum.tables.cells import from_texts, is_missing, mapped
from hilum.tables.date_formats import looks_like_date
from hilum.tables.numbers import parse_number
from hilum.tables.table import Table
from hilum.tables.timestamps import NONE, parse_timestamps

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?", re.IGNORECASE)
_PACKED_CLOCK = re.compile(r"\d{1,6}(\.\d+)?")


class TableProfile:
    """A sample of each column of a table, and which columns hold dates or times of day."""

    def __init__(self, table: Table) -> None:
        self.table = table
        self.samples = {header: sample_of(cells) for header, cells in table.columns.items()}
        self.dates = [header for header in table.columns if self._holds_dates(header)]
        self.clocks = [h for h, sample in self.samples.items() if most(sample, _CLOCK.fullmatch)]
        self.packed_clocks = list(filter(self._holds_packed_clock, self.samples))
        self.clocks += self.packed_clocks
        self.dates = [header for header in self.dates if header not in self.clocks]

    def named(self, names: Iterable[str | None]) -> list[str]:
        return [header for name in names if name and (header := self.table.find(name))]

    def first(self, *names: str | None) -> str | None:
        return next(iter(self.named(names)), None)

    def holds_numbers(self, header: str) -> bool:
        return most(glance_at(self.samples[header]), parse_number)

    def filled(self, header: str) -> np.ndarray:
        return ~mapped(self.table.columns[header], is_missing, bool)

    def companion(self, header: str, among: Collection[str], pattern: str) -> str | None:
        """The column of `among` that is named after this one, as "CRP date" is after "CRP"."""
        own = words.stem(header, pattern)
        found = (other for other in among if other != header and words.stem(other, pattern) == own)
        return next(found, None)

    def _holds_dates(self, header: str) -> bool:
        glance = glance_at(self.samples[header])
        is_id = headers.patient_rank(header) is not None or words.matches(header, r"\bu?id$")
        if is_id or not glance:
            return False
        if most(glance, looks_like_date):
            return True
        if self.holds_numbers(header) and not (
            words.matches(header, words.TIME_WORDS) and most(glance, lambda cell: len(cell) > 4)
        ):
            return False
        readings = (parse_timestamps(from_texts(glance), order) for order in (True, False))
        return any((times.local != NONE).mean() > 0.5 for times in readings)

    def _holds_packed_clock(self, header: str) -> bool:
        """HHMMSS or HHMM as a number, beside a column of days that has the same name."""
        named = words.matches(header, r"time$|时间") and not words.matches(header, "date")
        if not (named and self.companion(header, self.dates, words.TIME_WORDS)):
            return False
        return most(self.samples[header], _PACKED_CLOCK.fullmatch)
