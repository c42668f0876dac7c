"""No count under five can be worked out: checked by linear programming."""

import numpy as np
import pytest
from scipy.optimize import linprog

from hilum.report.paper.suppression import pooled_rows, withheld_cells


def suppressed(counts, spare):
    cells = np.repeat(np.arange(counts.size), counts.ravel())
    (row, column), groups = np.divmod(cells, counts.shape[1]), np.arange(len(cells))
    pool = pooled_rows(row, groups, spare, 5)
    return pool, withheld_cells(row, column, groups, spare, pool)


@pytest.mark.parametrize("seed", range(60))
def test_no_small_cell_or_small_total_is_shown_or_determined(seed):
    random = np.random.default_rng(seed)
    rows, columns = random.integers(2, 5, 2)
    counts = random.choice([0, 0, 1, 2, 4, 5, 9, 30, 60], (rows, columns))
    counts[random.integers(rows, size=columns), np.arange(columns)] += 5
    pool, withheld = suppressed(counts, [seed % 2 == 0, *[False] * (rows - 1)])
    each = np.eye(counts.size).reshape(rows, columns, -1)
    totals = [each[k].sum(axis=0) for k in range(rows) if k not in pool]
    known = np.array([*each[~withheld], *each.sum(axis=0), *totals])
    for target in (*each.reshape(counts.size, -1), *each.sum(axis=1)):
        if 0 < target @ counts.ravel() < 5:
            low, high = (
                sign * linprog(sign * target, A_eq=known, b_eq=known @ counts.ravel()).fun
                for sign in (1, -1)
            )
            assert high - low >= 1, counts


def test_only_what_is_needed_is_withheld():
    assert not suppressed(np.array([[5, 0, 9], [30, 8, 7]]), [True, False])[1].any()
    pool, withheld = suppressed(
        np.array([[50, 60, 70], [2, 20, 9], [8, 9, 10]]), [True, False, False]
    )
    assert not pool
    assert withheld.astype(int).tolist() == [[1, 0, 1], [1, 0, 1], [0, 0, 0]]
