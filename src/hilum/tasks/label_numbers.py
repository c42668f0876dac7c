"""A label column, or a follow-up time, as numbers."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from hilum.errors import HilumError
from hilum.tables.cells import counted, fold, from_texts
from hilum.tables.headers import header_words, split_unit
from hilum.tables.missing_codes import find_codes, looks_like_code
from hilum.tables.numbers import doubt_message, read_numbers
from hilum.tables.table import Table

OTHER_SCALE = 5
"""Labels this many times larger or smaller than in training are likely in another unit."""
_TIME_UNIT = re.compile(r"\b(second|minute|hour|day|week|month|year)s\b")


def numbers_in(
    table: Table, header: str, cells: np.ndarray, label_as: Mapping[str, str]
) -> tuple[np.ndarray, str | None]:
    """The values of `cells`, which stand in the column `header`, and any unit that is stated."""
    numbers = read_numbers(replace(table, columns={header: from_texts(cells)}), header)
    for row in numbers.doubtful[:1]:
        raise HilumError(f"{table.where(header, row)}: {doubt_message(cells[row])}")
    for row in numbers.unread[:1]:
        remedy = f"Correct it, or give --label-as '{cells[row]}=unknown'."
        if 2 * len(numbers.unread) > (cells != "").sum():
            remedy = "The column must hold plain numbers: not words, dates or durations."
        raise HilumError(
            f"{table.where(header, row)}: {cells[row]!r} is not a number "
            f"({counted(len(numbers.unread), 'such row')}). {remedy}"
        )
    if len(numbers.units) > 1:
        units = " and ".join(numbers.units)
        raise HilumError(
            f"{table.name}, column {header!r} mixes units: {units}. Convert it to one."
        )
    _refuse_codes(table, header, cells, numbers.values, label_as)
    return numbers.values, next(iter(numbers.units), None) or _unit_in(header)


def _refuse_codes(
    table: Table, header: str, cells: np.ndarray, values: np.ndarray, label_as: Mapping[str, str]
) -> None:
    """It asks, since a code in an outcome may stand for the worst one, and not for a gap."""
    meant = set(map(fold, label_as.values()))
    codes = find_codes(values) & looks_like_code(values)
    for row in np.flatnonzero(codes).tolist():
        if fold(cells[row]) not in meant:
            code, rows = f"{values[row]:.10g}", int((values == values[row]).sum())
            raise HilumError(
                f"{table.where(header, row)}: {code} lies far from the rest and looks like a code "
                f"({counted(rows, 'such row')}). Give --label-as {code}=unknown, or "
                f"{code}={code} if it is a true value."
            )


def _unit_in(header: str) -> str | None:
    time = _TIME_UNIT.search(header_words(header))
    return time[0] if time else split_unit(header)[1] or None


def mention_other_scale(header: str, found: float, trained: float, notices: list[str]) -> None:
    """From two typical sizes. Another population may differ as much, so it does not stop."""
    if found > 0 < trained and not 1 / OTHER_SCALE < found / trained < OTHER_SCALE:
        notices.append(
            f"{header!r} is about {found / trained:.2g} times its size in training. If it is in "
            "another unit, convert it: the metrics are then wrong."
        )


def written(value: float) -> str:
    """Whole, so that two horizons never share a name."""
    return f"{value:.12g}"


def check_unit(table: Table, header: str, found: str | None, trained: str | None) -> None:
    if found and trained and found != trained:
        raise HilumError(
            f"{table.name}, column {header!r} is in {found}, and the model learned it in "
            f"{trained}. Convert it."
        )


def rounded(values: np.ndarray, digits: int = 2) -> np.ndarray:
    """To a few significant digits, so that what is stored is no patient's own value."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Each value's bin, from 0. What it gives for NaN means nothing."""
    known = values[~np.isnan(values)]
    edges = np.quantile(known, np.arange(1, bins) / bins) if len(known) else []
    return np.searchsorted(edges, values).clip(max=bins - 1)
