"""CSV and its relatives, with any of the usual separators."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from operator import length_hint
from typing import TextIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from hilum.errors import HilumError
from hilum.tables.cells import Cells, from_texts
from hilum.tables.formulas import unescape
from hilum.tables.grid import HEAD_ROWS, Grid, columns_of, header_row, part_size, without_padding
from hilum.tables.limits import MAX_NOTE_BYTES, check_shape

_SEPARATORS = "\t;,|"
_HEAD_CHARACTERS = 1_000_000
_BLOCK_BYTES = 1 << 23


def read_delimited(text: TextIO, name: str, size: int) -> Iterator[Grid]:
    """Parts of about `size` characters. Where they end changes no cell and no message."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_NOTE_BYTES))
    separator = _find_separator(text.readlines(_HEAD_CHARACTERS), name)
    text.seek(0)
    head = list(islice(_DelimitedReader(name, separator).records(text, checked=False), HEAD_ROWS))
    if not head:
        return
    start = header_row(head)
    headers = unescape(from_texts(head[start])).fill_null("").to_pylist()
    check_shape(name, 0, len(headers))
    del head

    text.seek(0)
    reader = _DelimitedReader(name, separator, len(headers))
    list(islice(reader.records(text, checked=False), start + 1))
    while block := text.read(part_size(size, len(headers)) - 1) + text.readline():
        first_line = reader.row + 1
        columns = reader.columns(block, text)
        cut_off = reader.short_rows == [reader.row] and not block.endswith(("\r", "\n"))
        yield Grid(headers, columns, first_line, separator, typed_by_hand=True, cut_off=cut_off)


def _find_separator(lines: list[str], name: str) -> str:
    def regularity(separator: str) -> tuple[int, int, bool]:
        """Higher for a separator that splits more of the first rows into equal lengths."""
        records = islice(_DelimitedReader(name, separator).records(lines, checked=False), HEAD_ROWS)
        widths = [len(record) for record in records if len(record) > 1]
        steady = max(((count, width) for width, count in Counter(widths).items()), default=(0, 0))
        return len(widths) + steady[0], steady[1], separator == ","

    return max(_SEPARATORS, key=regularity)


@dataclass
class _DelimitedReader:
    """Python's csv module defines the result. Arrow is the fast path where the two agree."""

    name: str
    separator: str
    width: int = 0
    row: int = 0
    """The number of the last row read."""
    short_rows: list[int] = field(default_factory=list)
    """The first two rows with fewer cells than headers."""
    _extra_cell: tuple[int, int] | None = None
    """The first row with an empty cell too many, and its length."""
    _last_is_optional: bool = False

    def columns(self, block: str, rest: Iterator[str]) -> list[Cells]:
        """The rows that begin in `block`, which is whole lines. The last may run on into `rest`."""
        fast = self._read_fast(block)
        return fast or self._read_slowly(io.StringIO(block, newline="").readlines(), rest)

    def records(self, lines: Iterable[str], *, checked: bool = True) -> Iterator[list[str]]:
        read = partial(csv.reader, delimiter=self.separator, skipinitialspace=True)
        spanned: list[str] = []

        def noted() -> Iterator[str]:
            for line in lines:
                spanned.append(without_padding(line))
                yield spanned[-1]
            spanned.append("")  # A row that is still open runs on past the file's end.

        try:
            for record in read(noted()):
                # An unclosed quotation mark swallows rows; only the strict reader objects.
                if checked and len(spanned) > 1:
                    next(read(spanned, strict=True))
                spanned.clear()
                self.row += 1
                yield record
        except csv.Error as error:
            raise HilumError(
                f"{self.name}, row {self.row + 1}: a quotation mark is not closed where its cell "
                f"ends, or the cell is too long ({error}). Close the mark, or save the table from "
                "a spreadsheet."
            ) from error

    def _read_fast(self, block: str) -> list[Cells] | None:
        """None unless each line is one whole row."""
        text = without_padding(block)
        quoted = '"' in text
        if quoted and re.search(f'"(?<= ")(?<![^{self.separator} \r\n] ")', text):
            return None  # To Arrow, a quotation mark after a space opens no cell.
        if quoted and not text.endswith(("\r", "\n")):
            text += "\n"  # A last cell that is left open then ends with it.
        names = [str(index) for index in range(self.width)]
        try:
            columns = arrow_csv.read_csv(
                pa.py_buffer(text.encode()),
                arrow_csv.ReadOptions(
                    column_names=names,
                    block_size=_BLOCK_BYTES,
                    use_threads=len(text) > _BLOCK_BYTES,
                ),
                arrow_csv.ParseOptions(
                    delimiter=self.separator, newlines_in_values=quoted, ignore_empty_lines=False
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(names, pa.string()),
                    null_values=[""],
                    strings_can_be_null=True,
                    check_utf8=False,
                ),
            ).columns
        except pa.ArrowInvalid:
            return None
        last = columns[-1]
        if (quoted or len(text) != len(block)) and len(last) != _count_lines(block):
            return None
        if (last[-1].as_py() or "").endswith(("\r", "\n")):
            return None
        self.row += len(last)
        columns = _cleaned(columns, text)
        if columns[-1].null_count and not self._last_is_optional:
            beside = (cells.filter(columns[-1].is_null()) for cells in columns)
            self._last_is_optional = any(cells.null_count < len(cells) for cells in beside)
            self._check_extra_cell()
        return columns

    def _read_slowly(self, lines: list[str], rest: Iterator[str]) -> list[Cells]:
        own, rows, width = iter(lines), [], self.width
        for row in self.records(chain(own, rest)):
            if len(row) >= width and not row[-1].strip(" ") and "".join(row).strip(" "):
                if len(row) == width:
                    self._last_is_optional = True
                elif not self._extra_cell:
                    self._extra_cell = self.row, len(row)
                self._check_extra_cell()
            if len(row) > width and any(map(str.strip, row[width:])):
                raise self._too_many(self.row, len(row))
            if len(row) < width and len(self.short_rows) < 2 and any(row):
                self.short_rows.append(self.row)
            rows.append(row[:width])
            if not length_hint(own):
                break
        check_shape(self.name, len(rows), width)
        return _cleaned(columns_of(rows, width), "".join(chain(lines, rows[-1])))

    def _check_extra_cell(self) -> None:
        """An extra empty cell is harmless, unless a stray separator may have shifted the row."""
        if self._extra_cell and self._last_is_optional:
            raise self._too_many(*self._extra_cell)

    def _too_many(self, row: int, cells: int) -> HilumError:
        return HilumError(
            f"{self.name}, row {row}: there are {cells} cells under {self.width} headers. Put "
            f"quotation marks round any cell that holds {self.separator!r}, or add the header."
        )


def _count_lines(text: str) -> int:
    lines = text.count("\n") + (not text.endswith(("\r", "\n")))
    return lines + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)


def _cleaned(columns: list[Cells], text: str) -> list[Cells]:
    """Without indents and formula escapes. `text` holds every cell, for a quick check."""
    if " " in text:
        columns = [_without_indent(cells) for cells in columns]
    return [unescape(cells) for cells in columns] if "'" in text else columns


def _without_indent(cells: Cells) -> Cells:
    """Python's reader drops the spaces that begin a cell, and Arrow's does not."""
    characters = (np.frombuffer(chunk.buffers()[2] or b"", np.uint8) for chunk in cells.chunks)
    has_space = any((own == ord(" ")).any() for own in characters)
    if not (has_space and pc.any(pc.starts_with(cells, " ")).as_py()):
        return cells
    trimmed = pc.ascii_ltrim(cells, " ")
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)
