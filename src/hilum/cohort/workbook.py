"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import IO

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hilum.cohort.cells import fold, quoted
from hilum.cohort.grid import HEAD_ROWS, Grid, columns_of, header_row
from hilum.cohort.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, check_limit, check_shape
from hilum.cohort.typed import cell_text, holds_fractions
from hilum.errors import HilumError, nearest_names

_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def read_workbook(path: Path, name: str, sheet: str | None) -> Grid:
    try:
        if zipfile.is_zipfile(path):
            _check_size(path, name)
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
            wanted = [_named_sheet(sheet, book.sheet_names, name)] if sheet else shown
            for title in wanted:
                values = book.get_sheet_by_name(title).to_python(skip_empty_area=False)
                if len(values) > 1:
                    break
            else:
                return Grid([], [])
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise HilumError(
            f"{name} cannot be opened as a workbook ({error}). If it is an archive, unpack it; "
            "if it has a password, save it without one."
        ) from error

    rows = [[cell_text(value) for value in row] for row in values]
    start = header_row(rows[:HEAD_ROWS])
    notices = []
    if len(wanted) > 1:
        others = quoted([other for other in wanted if other != title], 10)
        notices.append(f"Read sheet {title!r} of {name}. --sheet picks another: {others}.")
    by_column = enumerate(zip(*values, strict=True))
    return Grid(
        headers=rows[start],
        columns=columns_of(rows[start + 1 :], len(rows[start])),
        first_line=start + 2,
        typed=frozenset(index for index, column in by_column if holds_fractions(column)),
        notices=notices,
    )


def _named_sheet(sheet: str, titles: list[str], name: str) -> str:
    for title in titles:
        if fold(title) == fold(sheet):
            return title
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise HilumError(f"{name} has no sheet {sheet!r}. {nearest_names(sheet, titles)}")


def _check_size(path: Path, name: str) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = archive.infolist()
        check_limit(name, sum(part.file_size for part in parts), MAX_BYTES, "bytes once unpacked")
        for part in parts:
            if "worksheets/" in part.filename and part.filename.endswith(".xml"):
                with archive.open(part) as sheet:
                    _check_extent(sheet, name)


def _check_extent(sheet: IO[bytes], name: str) -> None:
    """A sheet is unpacked as a full rectangle, so one stray far cell can ask for all memory."""
    rows = columns = 0
    while chunk := sheet.read(1 << 22):
        if cells := _FILLED_CELL.findall(chunk):
            rows = max(rows, int(cells[-1][1]))
            columns = max(columns, *map(_column_number, {letters for letters, _ in cells}))
            check_shape(name, rows, columns, MAX_WORKBOOK_CELLS)


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
