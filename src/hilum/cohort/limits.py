"""How large a table may be. Each limit is checked before the cells are decoded."""

from hilum.errors import HilumError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_BYTES = 2_000_000_000
MAX_WORKBOOK_CELLS = 30_000_000
MAX_NOTE_BYTES = 10_000_000


def check_limit(name: str, found: int, limit: int, what: str) -> None:
    if found > limit:
        raise HilumError(
            f"{name} has {found:,} {what}, and the limit is {limit:,}. "
            "Save only the part that you need."
        )


def check_shape(name: str, rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    check_limit(name, rows, MAX_ROWS, "rows")
    check_limit(name, columns, MAX_COLUMNS, "columns")
    check_limit(name, rows * columns, max_cells, "cells")
