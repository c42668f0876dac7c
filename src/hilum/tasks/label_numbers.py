"""A label column, or a follow-up time, as numbers."""

from dataclasses import replace

import numpy as np

from hilum.errors import HilumError
from hilum.tables.cells import counted, from_texts
from hilum.tables.numbers import doubt_message, read_numbers
from hilum.tables.table import Table


def numbers_in(table: Table, header: str, cells: np.ndarray) -> tuple[np.ndarray, str | None]:
    """The values of `cells`, which stand in the column `header`, and any unit that they state."""
    numbers = read_numbers(replace(table, columns={header: from_texts(cells)}), header)
    for row in numbers.doubtful[:1]:
        raise HilumError(f"{table.where(header, row)}: {doubt_message(cells[row])}")
    for row in numbers.unread[:1]:
        raise HilumError(
            f"{table.where(header, row)}: {cells[row]!r} is not a number "
            f"({counted(len(numbers.unread), 'such row')}). Correct it, or give --label-as "
            f"'{cells[row]}=unknown'."
        )
    if len(numbers.units) > 1:
        units = " and ".join(numbers.units)
        raise HilumError(
            f"{table.name}, column {header!r} mixes units: {units}. Convert it to one."
        )
    return numbers.values, next(iter(numbers.units), None)


def check_unit(table: Table, header: str, found: str | None, trained: str | None) -> None:
    if found and trained and found != trained:
        raise HilumError(
            f"{table.name}, column {header!r} is in {found}, and the model learned it in "
            f"{trained}. Convert it."
        )


def rounded(values: np.ndarray, digits: int = 2) -> np.ndarray:
    """To a few significant digits, so that what is stored is no patient's own value."""
    return np.array([float(f"{value:.{digits}g}") for value in values])


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Spearman's, over the cases that have both; 0 where they are too few to show anything."""
    from scipy.stats import spearmanr

    both = ~np.isnan(one + other)
    if both.sum() < 20 or not (np.ptp(one[both]) and np.ptp(other[both])):
        return 0
    return float(spearmanr(one[both], other[both]).statistic)


def quantile_bins(values: np.ndarray, bins: int) -> np.ndarray:
    """Each value's bin, from 0. What it gives for NaN means nothing."""
    known = values[~np.isnan(values)]
    edges = np.quantile(known, np.arange(1, bins) / bins) if len(known) else []
    return np.searchsorted(edges, values).clip(max=bins - 1)
