"""Which counts of a cross table to withhold, so that none under five patients can be worked out.

The totals of rows and columns are taken as known. What is withheld inside the table is a whole
rectangle, each row and column of which holds five patients or none. Every count in it that is not
zero could then be another, with all the totals unchanged.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.class_metrics import patients_in


def pooled_rows(
    row: np.ndarray, groups: np.ndarray, spare: Sequence[bool], fewest: int
) -> set[int]:
    """The rows whose total is withheld: the small ones, and enough others to hide their sum.

    `row` has each case's. A `spare` row is not printed, and so is the first to go.
    """
    patients = patients_in(row, groups, len(spare))
    pool = {k for k, number in enumerate(patients) if 0 < number < fewest}
    for k in sorted({*np.flatnonzero(patients).tolist()} - pool, key=_order(spare, patients)):
        if not 0 < count_patients(groups[np.isin(row, list(pool))]) < fewest:
            break
        pool.add(k)
    return pool


def withheld_cells(
    row: np.ndarray, column: np.ndarray, groups: np.ndarray, spare: Sequence[bool], pool: set[int]
) -> np.ndarray:
    """[rows, columns]. The rows of `pool` are withheld, and their sum is protected as one row."""
    shape, spare = (len(spare), int(column.max()) + 1), list(spare)
    if pool:
        row, spare[min(pool)] = np.where(np.isin(row, list(pool)), min(pool), row), True
    patients = patients_in(row * shape[1] + column, groups, shape[0] * shape[1]).reshape(shape)
    small = (patients > 0) & (patients < MIN_PATIENTS)
    rows, columns = small.sum(axis=1) > 0, small.sum(axis=0) > 0

    def lacking(own: np.ndarray, chosen: np.ndarray) -> list[int]:
        """The rows or columns of the rectangle that hold too few patients."""
        inside = rows[row] & columns[column]
        counts = patients_in(own[inside], groups[inside], len(chosen))
        return np.flatnonzero((counts > 0) & (counts < MIN_PATIENTS)).tolist()

    def helpful(own: np.ndarray, chosen: np.ndarray, across: np.ndarray, first: list[bool]) -> bool:
        """Adds a line that has patients where `across` lacks them."""
        counts = patients_in(own[across], groups[across], len(chosen))
        candidates = np.flatnonzero((counts > 0) & ~chosen).tolist()
        if candidates:
            chosen[min(candidates, key=_order(first, counts))] = True
        return bool(candidates)

    while small.any():
        used = patients * np.outer(rows, columns)
        thin_rows, thin_columns = lacking(row, rows), lacking(column, columns)
        # With one row or column in use, the totals would give the rest away.
        if thin_columns or used.any(axis=1).sum() < 2:
            wanted = np.isin(column, thin_columns[:1] or np.flatnonzero(columns))
            grown = helpful(row, rows, wanted, spare)
        elif thin_rows or used.any(axis=0).sum() < 2:
            wanted = np.isin(row, thin_rows[:1] or np.flatnonzero(rows))
            grown = helpful(column, columns, wanted, [False] * shape[1])
        else:
            break
        if not grown:
            return np.ones(shape, bool)
    withheld = np.outer(rows, columns)
    withheld[list(pool)] = True
    return withheld


def _order(first: Sequence[bool], sizes: np.ndarray) -> Callable[[int], tuple[bool, int]]:
    return lambda k: (not first[k], sizes[k])
