"""One sheet of an Excel or OpenDocument workbook."""

import re
import zipfile
import zlib
from typing import IO, Any, BinaryIO
from xml.etree.ElementTree import ParseError

from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from hilum.errors import HilumError, nearest_names
from hilum.tables.cells import fold, quoted
from hilum.tables.grid import HEAD_ROWS, Grid, columns_of, header_row
from hilum.tables.limits import MAX_BYTES, MAX_WORKBOOK_CELLS, check_limit, check_shape
from hilum.tables.number_formats import column_number, formatted_cells
from hilum.tables.typed import cell_text, holds_fractions

_MALFORMED = (EOFError, RuntimeError, LookupError, ValueError)
_FILLED_CELL = re.compile(rb'c r="([A-Z]{1,3})(\d{1,9})"[^>/]*>')


def read_workbook(file: BinaryIO, name: str, sheet: str | None) -> Grid:
    try:
        is_archive = zipfile.is_zipfile(file)
        if is_archive:
            _check_size(file, name)
        title, others, values = _read_sheet(file, name, sheet)
        rows = [[cell_text(value) for value in row] for row in values]
        if rows and is_archive:
            _apply_formats(file, title, values, rows)
    except HilumError:
        raise
    except (CalamineError, zipfile.BadZipFile, zlib.error, ParseError, *_MALFORMED) as error:
        raise HilumError(
            f"{name} cannot be opened as a workbook ({error}). Save it again from a spreadsheet; "
            "if it has a password, save it without one."
        ) from error
    if not rows:
        return Grid([], [])

    start = header_row(rows[:HEAD_ROWS])
    notice = f"Read sheet {title!r} of {name}. --sheet picks another: {quoted(others, 10)}."
    by_column = enumerate(zip(*values, strict=True))
    return Grid(
        headers=rows[start],
        columns=columns_of(rows[start + 1 :], len(rows[start])),
        first_line=start + 2,
        typed=frozenset(index for index, column in by_column if holds_fractions(column)),
        notices=[notice] if others else [],
        typed_by_hand=True,
    )


def _read_sheet(
    file: BinaryIO, name: str, sheet: str | None
) -> tuple[str, list[str], list[list[Any]]]:
    """The sheet's title, those of the sheets passed over, and its cells."""
    file.seek(0)
    with CalamineWorkbook.from_filelike(file) as book:
        shown = [s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        titles = [_named_sheet(sheet, book.sheet_names, name)] if sheet else shown
        best: tuple[str, list[list[Any]]] = ("", [])
        for title in titles:
            cells = book.get_sheet_by_name(title, load_merged_cells=False)
            is_table = cells.height > 1 and cells.width > 1  # a cover page is not
            if is_table or (cells.height and not best[1]):
                best = title, cells.to_python(skip_empty_area=False)
            if is_table:
                break
    return best[0], [title for title in titles if title != best[0]], best[1]


def _apply_formats(
    file: BinaryIO, title: str, values: list[list[Any]], rows: list[list[str]]
) -> None:
    """Write such cells as the spreadsheet shows them, which is how its CSV has them."""
    with zipfile.ZipFile(file) as archive:
        for row, column, show in formatted_cells(archive, title):
            is_filled = row < len(values) and column < len(values[row])
            if is_filled and type(values[row][column]) in (int, float):
                rows[row][column] = show(values[row][column])


def _named_sheet(sheet: str, titles: list[str], name: str) -> str:
    for title in titles:
        if fold(title) == fold(sheet):
            return title
    if sheet.isdecimal() and 1 <= int(sheet) <= len(titles):
        return titles[int(sheet) - 1]
    raise HilumError(f"{name} has no sheet {sheet!r}. {nearest_names(sheet, titles)}")


def _check_size(file: BinaryIO, name: str) -> None:
    with zipfile.ZipFile(file) as archive:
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
            columns = max(columns, *map(column_number, {letters for letters, _ in cells}))
            check_shape(name, rows, columns, MAX_WORKBOOK_CELLS)
