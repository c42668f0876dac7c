"""Rows that are copies of each other, where chance cannot explain that they are equal."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from hilum.tables.cells import Cells, as_category, distinct

_FALSE_MATCHES = 0.05
"""The share of the repeated rows that chance may be expected to give."""
_LONG_TEXT = 60
_MOST_COPIES = 30


def repeated_rows(columns: Sequence[Cells]) -> np.ndarray | None:
    """A number per row, shared by copies; None if there are none."""
    if not columns or not _any_equal(columns):
        return None
    levels = [_levels(cells) for cells in columns]
    whole = _row_hashes(levels)
    _, first, kind, copies = np.unique(
        whole, return_index=True, return_inverse=True, return_counts=True
    )
    chance = _expected_copies([(codes[first], names) for codes, names in levels], whole[first])
    # From the rarest row on, as far as chance explains almost none of the repeats.
    _, rarity = np.unique(chance.astype(np.float32), return_inverse=True)
    expected = np.cumsum(np.bincount(rarity, chance))
    found = np.cumsum(np.bincount(rarity, copies > 1))
    beyond = np.flatnonzero(expected <= _FALSE_MATCHES * found)
    if not len(beyond):
        return None
    # A stray match needs odds of its own; where many rows are repeated, each needs less.
    limit = 0.25 * found[beyond[-1]] / len(first) if found[beyond[-1]] >= 5 else 1e-15
    merged = ((rarity <= beyond[-1]) & (copies > 1) & (chance <= limit))[kind]
    return np.where(merged, first[kind], np.arange(len(kind))) if merged.any() else None


def copy_counter(columns: Sequence[Cells]) -> int | None:
    """The place of a column of few values that alone tells most rows apart, as a visit's number."""
    # Rows that differ in one cell are equal in one half of the columns.
    if len(columns) < 3 or not (_any_equal(columns[::2]) or _any_equal(columns[1::2])):
        return None
    levels = [_levels(cells) for cells in columns]
    whole = _row_hashes(levels)
    if _repeated(whole) > _FALSE_MATCHES:
        return None
    few = (place for place, (_, names) in enumerate(levels) if len(names) <= _MOST_COPIES)
    return next((at for at in few if _repeated(whole - _hashes(levels[at][0], at)) >= 0.5), None)


def _repeated(hashes: np.ndarray) -> float:
    return float(pd.Index(hashes).duplicated(keep=False).mean())


def _any_equal(columns: Sequence[Cells]) -> bool:
    """Most tables run out of equal rows after a few columns."""
    rows = np.arange(len(columns[0]))
    whole = np.zeros(len(rows), np.uint64)
    for place, cells in enumerate(columns):
        whole += _hashes(_levels(cells.take(rows))[0], place)
        equal = pd.Index(whole).duplicated(keep=False)
        rows, whole = rows[equal], whole[equal]
        if not len(rows):
            return False
    return True


def _levels(cells: Cells) -> tuple[np.ndarray, np.ndarray]:
    typed, codes = distinct(cells)
    levels, names = pd.factorize(np.array([as_category(cell) for cell in typed], object))
    return levels[codes], names


def _hashes(codes: np.ndarray, place: int) -> np.ndarray:
    return pd.util.hash_array(codes.astype(np.int64) + (place << 32))


def _row_hashes(levels: list[tuple[np.ndarray, np.ndarray]]) -> np.ndarray:
    return np.sum([_hashes(codes, place) for place, (codes, _) in enumerate(levels)], axis=0)


def _expected_copies(levels: list[tuple[np.ndarray, np.ndarray]], whole: np.ndarray) -> np.ndarray:
    """For each different row, how many other patients would have the same by chance.

    Empty cells and a column's commonest value prove nothing. Columns may also go together, as the
    sentences of a template do, and then many rows are equal in all cells but one.
    """
    independent = np.full(len(whole), float(len(whole)))
    nearly = np.zeros(len(whole))
    for place, (codes, names) in enumerate(levels):
        counts = np.bincount(codes, minlength=len(names))
        shares = counts / len(whole)
        once = counts == 1
        shares[once] /= [100 if len(name) >= _LONG_TEXT else 1 for name in names[once]]
        usual = (names == "") | ((counts == counts.max()) & (counts * 3 > len(whole)))
        independent *= np.where(usual, 1, shares)[codes]
        others = pd.factorize(whole - _hashes(codes, place))[0]
        nearly = np.maximum(nearly, (np.bincount(others)[others] - 1) * shares[codes])
    return np.maximum(independent, nearly)
