"""The one table reader: any supported source to named columns of text."""

import os
import re
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.cohort.cells import Cells, tidy
from hilum.cohort.class_folders import read_class_folders
from hilum.cohort.decoding import decode
from hilum.cohort.delimited import read_delimited
from hilum.cohort.grid import Grid
from hilum.cohort.headers import NAMELESS, match_header
from hilum.cohort.limits import MAX_BYTES, check_limit, check_shape, check_text_file
from hilum.cohort.marks import Marks, table_marks
from hilum.cohort.options import FileOptions
from hilum.cohort.typed import read_frame, read_json_lines, read_parquet
from hilum.errors import HilumError, nearest_names

TableSource: TypeAlias = str | os.PathLike | pd.DataFrame
_JSON_SUFFIXES = (".jsonl", ".ndjson")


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


def read_table(source: TableSource, options: FileOptions) -> Table:
    """Read a file, a DataFrame, or a folder with one subfolder per class."""
    if isinstance(source, pd.DataFrame):
        name = "The DataFrame"
        return _named(read_frame(source, name), name, Path.cwd(), options)
    if not isinstance(source, str | os.PathLike):
        raise HilumError(f"A table is a path or a DataFrame, not a {type(source).__name__}.")
    path, name = Path(source).expanduser().absolute(), os.fspath(source)
    try:
        if path.is_dir():
            table = _named(read_class_folders(path), name, path, options)
            return replace(table, from_folders=True)
        with path.open("rb") as file:
            return read_table_file(file, name, options, path)
    except OSError as error:
        raise HilumError(f"{name} cannot be read: {error.strerror}. Check the path.") from error


def read_table_file(file: BinaryIO, name: str, options: FileOptions, path: Path = Path()) -> Table:
    """Read an open file. An upload has no `path`."""
    check_limit(name, file.seek(0, os.SEEK_END), MAX_BYTES, "bytes")
    file.seek(0)
    magic = file.read(4)
    file.seek(0)
    if magic == b"PAR1":
        return _named(read_parquet(file, name), name, path.parent, options)
    if is_workbook := magic in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        from hilum.cohort.workbook import read_workbook

        grid = read_workbook(file, name, options.sheet)
    else:
        grid = _read_text(file, name, options, path)
    table = _named(grid, name, path.parent, options)
    typed_by_hand = is_workbook or grid.separator
    return _with_rows(table.filter(_data_rows(table))) if typed_by_hand else table


def _read_text(file: BinaryIO, name: str, options: FileOptions, path: Path) -> Grid:
    check_text_file(name, file)
    notices: list[str] = []
    text = decode(file.read(), name, options.encoding, notices)
    if text.count("\0", 0, 4096) * 20 > min(len(text), 4096):
        raise HilumError(
            f"{name} is not a table. Give CSV, TSV, Excel, Parquet or JSON Lines; for text in "
            "an unusual encoding, give --encoding."
        )
    is_json = path.suffix.lower() in _JSON_SUFFIXES or re.match(r"\s*(\[\s*)?\{", text)
    read = read_json_lines if is_json else read_delimited
    # Fixed-width exports pad their cells with NUL.
    return replace(read(text.replace("\0", ""), name), notices=notices)


def _named(grid: Grid, name: str, folder: Path, options: FileOptions) -> Table:
    rows = len(grid.columns[0]) if grid.columns else 0
    check_shape(name, rows, len(grid.columns))
    columns: dict[str, Cells] = {}
    places: dict[str, int] = {}
    typed = set()
    for index, (raw, cells) in enumerate(zip(grid.headers, grid.columns, strict=True)):
        if not tidy(raw) and cells.null_count == rows:
            continue
        header = tidy(raw) or f"{NAMELESS}{index}"
        first = places.setdefault(header.casefold(), index)
        if first != index:
            raise HilumError(
                f"{name}: the header {header!r} is repeated, in columns {first + 1} and "
                f"{index + 1}. Rename or remove one of them."
            )
        columns[header] = cells
        if index in grid.typed:
            typed.add(header)
    text = [cells for header, cells in columns.items() if header not in typed]
    marks = table_marks(text, grid.separator, options.decimal)
    lines = np.arange(rows) + grid.first_line
    table = Table(name, folder, lines, columns, marks, frozenset(typed), notices=grid.notices)
    return _with_rows(table)


def _with_rows(table: Table) -> Table:
    if not len(table) or not table.columns:
        raise HilumError(f"{table.name} has no rows. A table is a header and one row per case.")
    return table


def _data_rows(table: Table) -> np.ndarray:
    """Which rows are neither empty nor the header again, as where two exports were joined."""
    doubtful = np.arange(len(table))
    for header, cells in table.columns.items():
        trimmed = pc.utf8_trim_whitespace(cells.take(doubtful)).fill_null("")
        doubtful = doubtful[pc.is_in(trimmed, pa.array(["", header])).to_numpy()]
        if not len(doubtful):
            break
    keep = np.ones(len(table), bool)
    keep[doubtful] = False
    return keep
