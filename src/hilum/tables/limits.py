"""How large a table that is held in memory may be. Each is checked before cells are decoded."""

from typing import BinaryIO

import numpy as np

from hilum.errors import HilumError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000
MAX_BYTES = 1_000_000_000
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


def check_text_file(name: str, file: BinaryIO) -> None:
    """Count lines and cells without holding the file in memory."""
    file.seek(0)
    first = file.readline(1 << 22).partition(b"\r")[0]
    separator = max(b",;\t", key=first.count)
    if not first.lstrip().startswith((b"{", b"[")):
        check_limit(name, first.count(separator) + 1, MAX_COLUMNS, "columns")
    size = file.seek(0, 2)
    file.seek(0)
    lines, separators = -1, 0
    while size > MAX_ROWS and (chunk := file.read(1 << 22)):
        characters = np.frombuffer(chunk, np.uint8)
        lines += int(np.count_nonzero(characters == ord("\n")))
        separators += int(np.count_nonzero(characters == separator))
        check_limit(name, lines, MAX_ROWS, "rows or more")
        check_limit(name, lines + separators, MAX_CELLS, "cells or more")
    file.seek(0)
