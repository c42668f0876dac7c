"""CSV and its relatives, with any of the usual separators."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import islice

import pyarrow as pa
from pyarrow import csv as arrow_csv

from hilum.cohort.cells import Cells, from_texts
from hilum.cohort.formulas import unescape
from hilum.cohort.grid import HEAD_ROWS, Grid, columns_of, header_row
from hilum.cohort.limits import MAX_NOTE_BYTES, check_shape
from hilum.errors import HilumError

_SEPARATORS = "\t;,|"
_BLOCK_BYTES = 1 << 23
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def read_delimited(text: str, name: str) -> Grid:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_NOTE_BYTES))
    separator = max(_SEPARATORS, key=lambda candidate: _regularity(text, candidate, name))
    head = list(islice(_records(text, separator, name), HEAD_ROWS))
    if not head:
        return Grid([], [])
    start = header_row(head)
    headers = head[start]
    check_shape(name, 0, len(headers))

    columns = _read_fast(text, separator, start + 1, len(headers))
    if columns is None:
        columns = _read_ragged(text, separator, start + 1, len(headers), name)
    elif '"' in text and start + len(columns[0]) != text.count("\n") - text.endswith("\n"):
        # Arrow lets an unclosed quote swallow the rows after it; the strict reader does not.
        deque(_records(text, separator, name, strict=True), maxlen=0)
    if "'" in text:
        columns = [unescape(column) for column in columns]
        headers = unescape(from_texts(headers)).fill_null("").to_pylist()
    return Grid(headers, columns, start + 2, separator)


def _records(text: str, separator: str, name: str, strict: bool = False) -> Iterator[list[str]]:
    lines = (line[0] for line in _LINE.finditer(text))
    row = 1
    try:
        for record in csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict):
            yield record
            row += 1
    except csv.Error as error:
        raise HilumError(
            f"{name}, row {row}: a quotation mark is not closed where its cell ends, or the "
            f"cell is too long ({error}). Close the mark, or save the table from a spreadsheet."
        ) from error


def _regularity(text: str, separator: str, name: str) -> tuple[int, int, bool]:
    """How many of the first rows this separator cuts into one number of cells, and that number."""
    records = islice(_records(text[:1_000_000], separator, name), HEAD_ROWS)
    widths = [len(record) for record in records if len(record) > 1]
    rows = len(widths)
    steady = max(((count, width) for width, count in Counter(widths).items()), default=(0, 0))
    return rows + steady[0], steady[1], separator == ","


def _read_fast(text: str, separator: str, skipped: int, width: int) -> list[Cells] | None:
    """The columns, or None where the rows differ in length."""
    names = [str(index) for index in range(width)]
    lines = _LINE.finditer(text)
    above = csv.reader((line[0] for line in lines), delimiter=separator, skipinitialspace=True)
    deque(islice(above, skipped), maxlen=0)
    first = next(lines, None)
    spaced_quotes = '"' in text and re.search(f'"(?<=[{separator}] ")[^"]', text)
    if first is None or spaced_quotes:
        return None
    body = pa.py_buffer(text.encode()).slice(len(text[: first.start()].encode()))
    try:
        return arrow_csv.read_csv(
            body,
            arrow_csv.ReadOptions(column_names=names, block_size=_BLOCK_BYTES),
            arrow_csv.ParseOptions(
                delimiter=separator, newlines_in_values='"' in text, ignore_empty_lines=False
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


def _read_ragged(text: str, separator: str, skipped: int, width: int, name: str) -> list[Cells]:
    rows = list(islice(_records(text, separator, name, strict=True), skipped, None))
    check_shape(name, len(rows), width)
    # A spare empty cell is harmless, unless it may be the last column's, pushed one along.
    may_be_pushed = any(len(row) == width and any(row) and not row[-1] for row in rows)
    for line, row in enumerate(rows, skipped + 1):
        if any(map(str.strip, row[width:])) or (may_be_pushed and row[width:] and any(row)):
            raise HilumError(
                f"{name}, row {line}: there are {len(row)} cells under {width} headers. Put "
                f"quotation marks round any cell that holds {separator!r}, or add the header."
            )
        del row[width:]
    return columns_of(rows, width)
