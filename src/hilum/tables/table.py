"""The one table reader: any supported source to named columns of text, whole or in parts."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.errors import HilumError, nearest_names
from hilum.tables.cells import Cells, from_texts, tidy
from hilum.tables.decimal_marks import Marks, sampled, table_marks
from hilum.tables.extra_rows import ExtraRows
from hilum.tables.grid import Grid
from hilum.tables.headers import NAMELESS, match_header
from hilum.tables.options import FileOptions
from hilum.tables.sources import GridSource, Upload, open_source
from hilum.tables.units import is_unit, read_unit

TableSource: TypeAlias = str | os.PathLike | pd.DataFrame

PART_SIZE = 1 << 18
"""About how many characters of a file make one part."""
LONG_PART_SIZE = 1 << 21
"""For work that is handed to a cluster a part at a time."""
_WHOLE_PART_SIZE = 1 << 25


@dataclass(frozen=True)
class Table:
    name: str
    """What to call it in a message."""
    folder: Path
    """What its paths are relative to."""
    lines: np.ndarray
    """Each row's number as a spreadsheet shows it."""
    columns: dict[str, Cells]
    marks: Marks
    """How its numbers are written."""
    typed: frozenset[str] = frozenset()
    """Columns that held real numbers."""
    from_folders: bool = False
    notices: list[str] = field(default_factory=list)
    units: dict[str, str] = field(default_factory=dict)
    """By header, what a row of units under the headers states."""

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def cells(self) -> pd.DataFrame:
        """Every cell as the text that was typed; "" where empty."""
        filled = {name: cells.fill_null("") for name, cells in self.columns.items()}
        return pa.table(filled).to_pandas()

    def find(self, name: str) -> str | None:
        """The header that `name` means, whatever its letter case and spaces."""
        return match_header(name, self.columns)

    def require(self, name: str) -> str:
        header = self.find(name)
        if header is None:
            hints = " ".join([nearest_names(name, self.columns), *self.notices])
            raise HilumError(f"{self.name} has no column {name!r}. {hints}")
        return header

    def where(self, header: str, row: int) -> str:
        """The place of a cell, to begin a message with."""
        return f"{self.name}, row {self.lines[row]}, column {header!r}"

    def filter(self, keep: np.ndarray) -> Self:
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = {name: cells.filter(mask) for name, cells in self.columns.items()}
        return replace(self, lines=self.lines[keep], columns=columns)


def read_table(source: TableSource | Upload, options: FileOptions) -> Table:
    """Read a file, a DataFrame, or a folder with one subfolder per class."""
    opened = open_source(source, options, _WHOLE_PART_SIZE, limited=True)
    grids = list(opened.grids())
    first, *others = TableParts(replace(opened, grids=grids.__iter__), options)
    if not others:
        return first
    parts = [first, *others]
    columns = {
        header: pa.chunked_array([chunk for part in parts for chunk in part.columns[header].chunks])
        for header in first.columns
    }
    return replace(first, lines=np.concatenate([part.lines for part in parts]), columns=columns)


def read_in_parts(
    source: TableSource, options: FileOptions, size: int | None = None
) -> "TableParts":
    """Like `read_table`, for a table of any length."""
    return TableParts(open_source(source, options, size or PART_SIZE, limited=False), options)


class TableParts:
    """A table in chunks of rows, which are read again on each iteration.

    A first pass finds the headers and the decimal mark, so that they do not depend on where parts
    end. It also raises any error in the file before a row is used.
    """

    def __init__(self, source: GridSource, options: FileOptions) -> None:
        self._source = source
        typed: set[int] = set()
        filled: set[int] = set()
        samples: dict[int, Cells] = {}
        nothing, grid, rows, count = from_texts([]), Grid([], []), 0, 0
        extra, top = ExtraRows(), grid
        for grid in source.grids():
            top = top if top.rows else grid
            extra.see(grid)
            typed |= grid.typed
            for index, cells in enumerate(grid.columns):
                samples[index] = sampled(samples.get(index, nothing), cells, rows)
                if index not in filled and cells.null_count < len(cells):
                    filled.add(index)
            rows, count = rows + grid.rows, count + 1
        self.is_single = count == 1
        self._only = [grid] if self.is_single else None

        self._skipped = extra.found(samples)
        skips = [
            f"{source.name}, row {n} is skipped: it holds {w}." for n, w in self._skipped.items()
        ]
        self._positions = _positions(grid.headers, filled, source.name)
        text = (sample for index, sample in samples.items() if index not in typed)
        self._blank = Table(
            name=source.name,
            folder=source.folder,
            lines=np.empty(0, int),
            columns={},
            marks=table_marks(text, grid.separator, options.decimal),
            typed=frozenset(header for header, index in self._positions.items() if index in typed),
            from_folders=source.from_folders,
            notices=grid.notices + skips,
            units=_units(top, self._positions) if top.first_line in self._skipped else {},
        )

    def __iter__(self) -> Iterator[Table]:
        """At least one part, and none without rows."""
        has_rows = False
        for grid in self._only or self._source.grids():
            columns = {header: grid.column(index) for header, index in self._positions.items()}
            lines = np.arange(grid.rows) + grid.first_line
            part = replace(self._blank, lines=lines, columns=columns)
            if grid.typed_by_hand:
                part = part.filter(data_rows(part) & ~np.isin(lines, list(self._skipped)))
            if len(part) and columns:
                has_rows = True
                yield part
        if not has_rows:
            name = self._source.name
            raise HilumError(f"{name} has no rows. A table is a header and one row per case.")


def _positions(headers: list[str], filled: set[int], name: str) -> dict[str, int]:
    """The position of each column that has a header or a cell."""
    places: dict[str, int] = {}
    folded: dict[str, int] = {}
    for index, raw in enumerate(headers):
        if not tidy(raw) and index not in filled:
            continue
        header = tidy(raw) or f"{NAMELESS}{index}"
        first = folded.setdefault(header.casefold(), index)
        if first != index and header == "Complete?":
            continue  # A labelled export of several forms ends each with this.
        if first != index:
            raise HilumError(
                f"{name}: the header {header!r} is repeated, in columns {first + 1} and "
                f"{index + 1}. Rename or remove one of them."
            )
        places[header] = index
    return places


def _units(top: Grid, positions: dict[str, int]) -> dict[str, str]:
    """From the first row of the first grid."""
    cells = {header: top.column(index)[0].as_py() or "" for header, index in positions.items()}
    units = {header: read_unit(cell) or "" for header, cell in cells.items()}
    return {header: unit for header, unit in units.items() if is_unit(unit)}


def data_rows(table: Table) -> np.ndarray:
    """Which rows are neither empty nor the header again, as where two exports were joined."""
    doubtful = np.arange(len(table))
    for header, cells in table.columns.items():
        own = cells if len(doubtful) == len(table) else cells.take(doubtful)
        trimmed = pc.utf8_trim_whitespace(own).fill_null("")
        doubtful = doubtful[pc.is_in(trimmed, pa.array(["", header])).to_numpy()]
        if not len(doubtful):
            break
    keep = np.ones(len(table), bool)
    keep[doubtful] = False
    return keep
