"""The times in a table's columns, read alike in each of its parts."""

import numpy as np
import pyarrow.compute as pc

from hilum.assembly import words
from hilum.assembly.profile import TableProfile
from hilum.assembly.records import read_timestamps
from hilum.errors import HilumError
from hilum.tables.cells import Cells, from_texts, mapped, quoted
from hilum.tables.dates import why_unreadable
from hilum.tables.table import Table
from hilum.tables.timestamps import DAY, NONE, Timestamps, shown_order


class RowTimes:
    def __init__(self, profile: TableProfile, day_first: bool | None, remarks: list[str]) -> None:
        self.profile, self.day_first, self.remarks = profile, day_first, remarks
        self._table = profile.table
        self._stamps: dict[str, Timestamps] = {}
        self._with_clock: set[str] = set()
        self._orders: dict[str, bool | None] = {}

    def of(self, header: str, table: Table) -> Timestamps:
        if table is not self._table:
            self._table, self._stamps = table, {}
        if header not in self._stamps:
            self._stamps[header] = self._checked(header, self._parse(header))
        return self._stamps[header]

    def _parse(self, header: str) -> Timestamps:
        profile, columns = self.profile, self._table.columns
        cells, place = columns[header], f"{self._table.name}, column {header!r}"
        if header in profile.clocks:  # the day stands in a column of its own
            day = profile.companion(header, profile.dates, words.TIME_WORDS)
            return self._parse(day) if day else Timestamps.empty(len(cells))
        clock = profile.companion(header, profile.clocks, words.TIME_WORDS)
        if not clock and len(profile.clocks) == 1 and profile.dates == [header]:
            clock = profile.clocks[0]
        if clock:
            days = pc.replace_substring_regex(cells, r"[ T]0?0:00(:00)?$", "")
            cells = pc.coalesce(pc.binary_join_element_wise(days, self._clock(clock), " "), days)
        others = [profile.table.columns[other] for other in profile.dates]
        return read_timestamps(cells, place, self._order(header), others)

    def _order(self, header: str) -> bool | None:
        """Later parts keep the order of day and month that the first has shown."""
        if self.day_first is not None or self._table is self.profile.table:
            return self.day_first
        if header not in self._orders:
            shown = shown_order(from_texts(self.profile.samples[header]))
            self._orders[header] = {"day first": True, "month first": False}.get(shown or "")
        return self._orders[header]

    def _clock(self, header: str) -> Cells:
        cells = self._table.columns[header]
        if header not in self.profile.packed_clocks:
            return cells
        # As a number, 08:05:56 has lost its leading zero.
        sample = [cell.removesuffix(".0") for cell in self.profile.samples[header]]
        width = 6 if any(len(cell) > 4 or cell.zfill(4) > "2400" for cell in sample) else 4

        def written(cell: str) -> str:
            digits = cell.strip().partition(".")[0].zfill(width).ljust(6, "0")
            return f"{digits[:2]}:{digits[2:4]}:{digits[4:]}" if cell.strip() else ""

        return from_texts(mapped(cells, written))

    def _checked(self, header: str, stamps: Timestamps) -> Timestamps:
        table, dated = self._table, stamps.local != NONE
        first = table is self.profile.table
        if first and not dated.any() and not stamps.blank.all():
            row = int(np.argmin(stamps.blank))
            cell = table.columns[header][row].as_py()
            raise HilumError(
                f"{table.where(header, row)}: {quoted([cell])} {why_unreadable(cell)}. "
                "No other cell there can be read. Write dates as 2020-03-25 14:30."
            )
        if header in self._with_clock:
            return stamps
        instants = stamps.local[dated & (stamps.span == 0)]
        if (instants % DAY).any():
            self._with_clock.add(header)
        elif len(instants):
            self.remarks += [f"  Every time in {header!r} is midnight: read as days."] * first
            return stamps._replace(span=np.maximum(stamps.span, DAY))
        return stamps
