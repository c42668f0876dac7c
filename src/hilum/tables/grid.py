"""The cells of a file, or of a run of its rows, before they are a table."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import zip_longest

from hilum.tables.cells import Cells, from_texts

HEAD_ROWS = 60
"""The header is looked for in this many rows."""


@dataclass(frozen=True)
class Grid:
    headers: list[str]
    columns: list[Cells]
    first_line: int = 2
    """The spreadsheet row of the first cell under the header."""
    separator: str = ""
    typed: frozenset[int] = frozenset()
    """Columns that held real numbers, in which a point is always a decimal point."""
    notices: list[str] = field(default_factory=list)
    typed_by_hand: bool = False
    """Whether empty rows and repeated headers are dropped."""
    cut_off: bool = False
    """Whether the file ends in the middle of this part's last row."""

    @property
    def rows(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def column(self, index: int) -> Cells:
        """Empty where only a later part of the file has this column."""
        return self.columns[index] if index < len(self.columns) else from_texts([""] * self.rows)


def part_size(size: int, columns: int) -> int:
    """Each column of each part costs some time, so a wide table's parts are larger."""
    return size * max(1, columns // 64)


def without_padding(text: str) -> str:
    """Fixed-width exports pad cells with NUL, and joined exports keep each byte-order mark."""
    return text.replace("\0", "").replace("\ufeff", "")


def header_row(rows: Sequence[Sequence[str]]) -> int:
    """The index of the first row that is neither empty nor a title."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    widest = max(filled, default=0)
    for index, count in enumerate(filled):
        if not count:
            continue
        row, below = rows[index], filled[index + 1 : index + 2]
        remark = row[0].startswith(("# ", "sep=")) and count < widest
        sparse = count * 2 <= widest and (count > 1 or widest > 2 or bool(row[0].strip()))
        set_apart = below == [0] and (count < widest - 1 or len(row) < widest)
        if not (remark or sparse or set_apart):
            return index
    return 0


def columns_of(rows: Sequence[Sequence[str]], width: int) -> list[Cells]:
    """Rows of any length as at least `width` columns."""
    columns = [from_texts(column) for column in zip_longest(*rows, fillvalue="")]
    return columns + [from_texts([""] * len(rows))] * (width - len(columns))
