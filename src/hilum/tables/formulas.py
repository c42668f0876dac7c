"""Reversible escaping against formula injection in spreadsheets."""

import re

import pyarrow.compute as pc

from hilum.tables.cells import Cells

# A cell that already looks escaped gains one more apostrophe, so that undoing is exact.
_RISKY = r"'*[ \t\r\n]*[=+\-@]"
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?", re.ASCII)


def escape(cell: str) -> str:
    risky = re.match(_RISKY, cell) and not _NUMBER.fullmatch(cell)
    return "'" + cell if risky else cell


def unescape(cells: Cells) -> Cells:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'({_RISKY})", r"\1", max_replacements=1)
