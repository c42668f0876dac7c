"""Rows at either end of a table that sum up the others: totals, means and counts."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from hilum.tables.cells import Cells, as_text

SUMMARY_TITLE = (
    r"(((grand|overall|column) )?(totals?|sum|mean|average|avg|median|count|min(imum)?|max(imum)?"
    r"|sd|std\.?( ?dev)?|summe|gesamt|mittelwert|moyenne|somme|totale|totaal|media|promedio|итого"
    r"|合计|总计|合計|平均值?)[ :]*(\(.*\)|of .*|patients|cases)?|n ?= ?\d+)"
)
_END_ROWS = 8
_NUMBER = re.compile(r"[-+]?\d[\d.,' ]*%?")


def summary_rows(columns: Sequence[Cells]) -> list[int]:
    """Their positions. From each end, the search stops at the first case."""
    length = len(columns[0])
    foot = list(_summaries(columns, range(length - 1, 0, -1)[:_END_ROWS]))
    cases = [cells[: min(foot, default=length)] for cells in columns]
    return [*_summaries(cases, range(len(cases[0]) - 1)[:_END_ROWS]), *foot[::-1]]


def _summaries(columns: Sequence[Cells], rows: range) -> Iterator[int]:
    for row in rows:
        cells = [as_text(column[row].as_py() or "") for column in columns]
        if not any(cells):
            continue
        others = [column[row + 1 :] if rows.step > 0 else column[:row] for column in columns]
        if not _sums_up(cells, others):
            return
        yield row


def _sums_up(cells: list[str], others: Sequence[Cells]) -> bool:
    words = [at for at, cell in enumerate(cells) if cell and not _NUMBER.fullmatch(cell)]
    if not words:
        return _adds_up(cells, others)
    title, *rest = cells[words[0] :]
    # "Total" may be a value in a column of operations.
    if pc.any(pc.equal(others[words[0]], title)).as_py():
        return False
    if re.fullmatch(SUMMARY_TITLE, title, re.IGNORECASE) and not any(cells[: words[0]]):
        return all(map(_has_digit, filter(None, rest)))
    return len(words) == 1 and not _has_digit(title) and _adds_up(cells, others)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def _adds_up(cells: list[str], others: Sequence[Cells]) -> bool:
    """Whether two or more numbers, and most of them, are the sums or means of their columns."""
    places = [at for at, cell in enumerate(cells) if _NUMBER.fullmatch(cell)][:10]
    if len(places) < 2 or len(others[0]) < 5:
        return False
    sums, counts = np.array([_sum_and_count(others[at]) for at in places]).T
    stated = _floats([cells[at] for at in places])
    decimals = np.array([len(re.split("[.,]", f"{cells[at]}.")[1]) for at in places])
    slack = 0.51 * 10.0 ** -decimals.clip(max=6)
    is_sum = (np.abs(stated - sums) <= slack) & (counts > 1) & (sums != 0)
    # A case is often the mean by chance, to as few digits as the other cases have.
    new = [not pc.any(pc.equal(others[at], cells[at])).as_py() for at in places]
    is_mean = (np.abs(stated - sums / counts.clip(min=1)) <= slack) & (decimals > 0) & new
    return bool((is_sum | is_mean).sum() >= max(2, 0.6 * len(places)))


def _sum_and_count(cells: Cells) -> tuple[float, int]:
    tally = pc.value_counts(cells)
    values, rows = _floats(tally.field("values").to_pylist()), tally.field("counts").to_numpy()
    return np.nansum(values * rows), rows[~np.isnan(values)].sum()


def _floats(cells: Sequence[str | None]) -> np.ndarray:
    texts = pd.Series([cell or "" for cell in cells], dtype=object).str.replace(",", ".")
    return pd.to_numeric(texts, errors="coerce").to_numpy(float)


def summary_notice(lines: Sequence[int]) -> str:
    numbers = ", ".join(map(str, lines))
    rows = f"rows {numbers}, which sum" if len(lines) > 1 else f"row {numbers}, which sums"
    return f"Left out {rows} up the other rows."
