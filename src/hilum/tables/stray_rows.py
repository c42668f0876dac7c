"""Rows at the foot of a table that are no cases: totals, means, and a row that was cut off."""

import re
from collections.abc import Callable, Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hilum.tables.cells import Cells, as_text, fold

FOOT_ROWS = 8
_NUMBER = re.compile(r"[-+]?\d[\d.,' ]*%?")
_SUMMARY = re.compile(
    r"((grand|overall|column) )?(totals?|sum|mean|average|avg|median|count|min(imum)?|max(imum)?"
    r"|sd|std\.?( ?dev)?|summe|gesamt|mittelwert|moyenne|somme|totale|totaal|media|promedio|итого"
    r"|合计|总计|合計|平均值?)\b[ :]*(\(.*\)|of .*|patients|cases)?",
)

Columns = Sequence[Cells]


def summary_rows(end: Columns, rows: int, parts: Callable[[], Iterable[Columns]]) -> list[int]:
    """The positions of the last rows that sum up those above, in a table of `rows` rows.

    `end` is the end of the table. `parts` gives all of it, and is called only to check sums.
    """
    found: list[int] = []
    length = len(end[0]) if end else 0
    for row in range(length - 1, max(0, length - 1 - FOOT_ROWS), -1):
        cells = [as_text(column[row].as_py() or "") for column in end]
        if not any(cells):
            continue
        words = [at for at, cell in enumerate(cells) if cell and not _NUMBER.fullmatch(cell)]
        title = words[0] if words else 0
        position = rows - length + row
        named = _SUMMARY.fullmatch(fold(cells[title]))
        if (
            named
            and not any(cells[:title])
            and all(map(_has_digit, filter(None, cells[title + 1 :])))
        ):
            summary = not _stands_above(end[title], row)
        else:
            plain = len(words) <= 1 and not _has_digit(cells[title])
            summary = (
                plain and not _stands_above(end[title], row) and _adds_up(cells, position, parts)
            )
        if not summary:
            break
        found.append(position)
    return found[::-1]


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _stands_above(cells: Cells, row: int) -> bool:
    """As "Total" may in a column of operations. An empty row may set the foot apart."""
    above = cells[: max(1, row - FOOT_ROWS)].fill_null("")
    return bool(pc.any(pc.equal(above, cells[row].as_py() or "")).as_py())


def _adds_up(cells: list[str], position: int, parts: Callable[[], Iterable[Columns]]) -> bool:
    """Whether two or more numbers, and most of them, are the sums or means of their columns."""
    places = [at for at, cell in enumerate(cells) if _NUMBER.fullmatch(cell)][:10]
    if len(places) < 2 or position < 5:
        return False
    sums, counts, left = np.zeros(len(places)), np.zeros(len(places)), position
    for part in parts():
        values = np.array([_floats(part[at][:left].to_pylist()) for at in places])
        sums, counts = sums + np.nansum(values, axis=1), counts + (~np.isnan(values)).sum(axis=1)
        left = max(0, left - len(part[0]))
    stated = _floats([cells[at] for at in places])
    decimals = np.array([len(re.split("[.,]", f"{cells[at]}.")[1]) for at in places])
    slack = 0.51 * 10.0 ** -decimals.clip(max=6)
    is_sum = (np.abs(stated - sums) <= slack) & (counts > 1) & (sums != 0)
    # A whole number is too often the rounded mean by chance.
    is_mean = (np.abs(stated - sums / counts.clip(min=1)) <= slack) & (decimals > 0)
    return bool((is_sum | is_mean).sum() >= max(2, 0.6 * len(places)))


def _floats(cells: list[str | None]) -> np.ndarray:
    texts = pd.Series(cells, dtype=object).str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def summary_notice(lines: Sequence[int]) -> str:
    numbers = ", ".join(map(str, lines))
    rows = f"rows {numbers}, which sum" if len(lines) > 1 else f"row {numbers}, which sums"
    return f"Left out {rows} up the rows above."
