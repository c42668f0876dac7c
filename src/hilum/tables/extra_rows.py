"""Rows of a spreadsheet that are no cases: units under the header, and totals at the foot."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from hilum.tables.cells import Cells, is_missing, quoted
from hilum.tables.grid import Grid
from hilum.tables.stray_rows import SUMMARY_TITLE
from hilum.tables.units import read_unit, unit_expression

_SUMMARY = rf"(?i)^\s*{SUMMARY_TITLE}\s*$|^```|^\(\d+ rows?( affected)?\)"
_NUMBER = re.compile(r"\s*[-+<>≤≥]?[.,]?\d")
_LEAST_CASES = 3


@dataclass
class ExtraRows:
    """Sees every part of a table in order. Where the parts end changes nothing."""

    _first: tuple[int, list[str]] | None = None
    _foot: dict[int, list[str]] = field(default_factory=dict)
    """By line, the rows that begin with a word such as "Total", after the last that does not."""
    _words: int = 0
    _others: int = 0
    _cut_off: int | None = None

    def see(self, grid: Grid) -> None:
        if not (grid.typed_by_hand and grid.rows and len(grid.columns) > 1):
            return
        self._first = self._first or (grid.first_line, _row(grid, 0))
        is_word = pc.match_substring_regex(grid.columns[0], _SUMMARY)
        words = np.flatnonzero(is_word.fill_null(False))
        others = np.flatnonzero(pc.invert(is_word).fill_null(False))
        if grid.cut_off:
            self._cut_off = grid.first_line + grid.rows - 1
            others = others[others < grid.rows - 1]
        self._words, self._others = self._words + len(words), self._others + len(others)
        if len(others):
            self._foot, words = {}, words[words > others[-1]]
        self._foot |= {grid.first_line + int(row): _row(grid, row) for row in words[:10]}

    def found(self, samples: dict[int, Cells]) -> dict[int, str]:
        """What each such row holds, by line. `samples` are each column's first filled cells."""
        found = {}
        if self._first and (units := _units(self._first[1], samples)):
            found[self._first[0]] = f"units ({quoted(units)}), which belong in the headers"
        if self._cut_off and self._others:
            found[self._cut_off] = "too few cells, as if the file were cut off"
        # A word that also stands among the cases is one of the column's values.
        if self._words == len(self._foot) and self._others >= _LEAST_CASES:
            for line, (word, *rest) in self._foot.items():
                if all(is_missing(cell) or _NUMBER.match(cell) for cell in rest):
                    found[line] = f"{word!r} and no case"
        return found


def _row(grid: Grid, row: int) -> list[str]:
    return [cells[row].as_py() or "" for cells in grid.columns]


def _units(row: list[str], samples: dict[int, Cells]) -> list[str]:
    """The row's cells, if they are words above columns of numbers, and some are units."""
    filled = {index: cell for index, cell in enumerate(row) if not is_missing(cell)}
    for index, cell in filled.items():
        if re.fullmatch(r"[\d\s.,<>+-]+", cell):
            return []
        below = [each for each in samples[index][1:20].to_pylist() if not is_missing(each)]
        if 2 * sum(bool(_NUMBER.match(each)) for each in below) <= len(below):
            return []
    units = filter(None, (read_unit(cell.strip("()[] ")) for cell in filled.values()))
    return list(filled.values()) if any(map(unit_expression, units)) else []
