"""A table whose first row is a patient, whose name would be stored with the model as a header."""

import re

from hilum.cohort.guess import glance_at, most, sample_of
from hilum.errors import HilumError
from hilum.tables.cells import fold
from hilum.tables.dates import looks_like_date
from hilum.tables.headers import NAMELESS
from hilum.tables.table import Table

_NUMBER = re.compile(r"[<>]?[-+]?\d*[.,]?\d+")
_FILE = re.compile(r".+\.[A-Za-z]\w{1,3}")


def require_header_row(table: Table) -> None:
    """Refuses a table in which half of the headers look like the cells below them."""
    names = [header for header in table.columns if not header.startswith(NAMELESS)]
    numbers = [
        float(name.lstrip("<>").replace(",", ".")) for name in names if _NUMBER.fullmatch(name)
    ]
    # Columns may be numbered, or named after hours, years or wavelengths.
    numbered = len(numbers) >= 3 and numbers in (sorted(numbers), sorted(numbers, reverse=True))
    numbered |= bool(numbers) and numbers == list(range(len(numbers)))
    like = [name for name in names if _like_its_cells(table, name)]
    worded = [name for name in like if not _NUMBER.fullmatch(name)]
    like = worded if numbered and len(worded) < 2 else like
    if len(like) >= 2 and len(like) * 2 >= len(names):
        raise HilumError(
            f"{table.name} has no header row: its first row looks like those below, and a model "
            "stores its headers. Add a first row that names each column."
        )


def _like_its_cells(table: Table, header: str) -> bool:
    cells = table.columns[header][:1000]
    if not re.search(r"[\d.]", header):  # The usual header, unless it is one of the values.
        return fold(header) in {fold(cell) for cell in cells.drop_null().unique()[:30].to_pylist()}
    sample = glance_at(sample_of(cells))
    for test in (_NUMBER.fullmatch, looks_like_date, _FILE.fullmatch):
        if test(header):
            return most(sample, test)
    shape = re.sub(r"\d", "0", header)
    return most(sample, lambda cell: re.sub(r"\d", "0", cell) == shape)
