"""Whether the rows of a group are alike, as one patient's visits are.

Pairs of rows within a group are compared with pairs from neighbouring groups. Rows with the same
haemoglobin have a similar haematocrit, but so have rows with nearly the same; rows with nearly the
same id have nothing in common.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from hilum.tables.cells import Cells, as_category, distinct
from hilum.tables.table import Table

_MOST_ROWS = 4000
_MOST_COLUMNS = 100
_PAIRS_PER_GROUP = 6
_LEADING_NUMBER = r"^[<>]?(-?\d+(?:[.,]\d+)?)(?:[^\d\-/:_]|$)"


@dataclass(frozen=True)
class Likeness:
    """Each is an intraclass correlation: 0 for no more alike than neighbours, 1 for equal."""

    overall: float = 0.0
    """The mean over the columns; 0 unless it is beyond chance."""
    label: float = 0.0
    constant: frozenset[str] = frozenset()
    """Columns that, beyond chance, do not change within a group."""
    varied: frozenset[str] = frozenset()
    """Columns that change between neighbours often enough to have shown that."""


class Rows:
    """A table's rows, ready to be compared. Their order changes no result of a short table."""

    def __init__(self, table: Table, label: str | None) -> None:
        self.table, self.label = table, label
        self._headers = sorted(table.columns, key=lambda header: header != label)[:_MOST_COLUMNS]

    def likeness(
        self, groups: np.ndarray, source: str, apart: np.ndarray | None = None, copies: bool = True
    ) -> Likeness:
        """`groups` are numbered in the order of their names in column `source`; -1 is none.

        Rows that share a value of `apart` are known to be alike, and only one of them is used.
        Without `copies`, so are rows that are equal.
        """
        rows = np.flatnonzero(groups >= 0)
        if len(self.table) > _MOST_ROWS:
            rows = np.sort(rows[np.argsort(groups[rows], kind="stable")[:_MOST_ROWS]])
            cells = _Encoded.of([self.table.columns[name].take(rows) for name in self._headers])
        else:
            cells = self._whole.take(rows)
        order = np.lexsort((cells.hashes, groups[rows]))
        if apart is not None:
            order = order[~pd.Index(apart[rows][order]).duplicated()]
        if not copies:
            order = order[~pd.Index(cells.hashes[order]).duplicated()]
        within, between = _pairs(groups[rows][order])
        if min(within.shape[1], between.shape[1]) < 3:
            return Likeness()
        judges = np.array([name != source for name in self._headers]) & (cells.spread > 0)
        near, far = (cells.distances(order[pairs])[:, judges] for pairs in (within, between))
        return self._compared(near, far, np.array(self._headers, object)[judges])

    @cached_property
    def _whole(self) -> "_Encoded":
        return _Encoded.of([self.table.columns[name] for name in self._headers])

    def _compared(self, near: np.ndarray, far: np.ndarray, names: np.ndarray) -> Likeness:
        inside, outside, z = _contrast(near, far)
        judged = ~np.isnan(z)
        if not judged.any():
            return Likeness()
        gain = np.where(judged, outside - inside, 0).clip(-1, 1)
        overall_z = _contrast(*(_mean(pairs[:, judged].T)[:, None] for pairs in (near, far)))[2][0]
        constant = (outside >= 0.25) & (inside <= 0.1 * outside) & (z >= 3.5)
        return Likeness(
            overall=float(gain[judged].mean()) if overall_z >= 4 else 0.0,
            label=float(gain[names == self.label].sum()),
            constant=frozenset(names[constant]),
            varied=frozenset(names[judged & (outside >= 0.5)]),
        )


@dataclass(frozen=True)
class _Encoded:
    values: np.ndarray
    """[rows, columns]: the ranks of numbers, or codes of other cells; NaN where empty."""
    ranked: np.ndarray
    spread: np.ndarray
    """Each column's mean distance between any two rows; 0 if it can tell nothing."""
    hashes: np.ndarray

    @classmethod
    def of(cls, columns: list[Cells]) -> "_Encoded":
        values, ranked, spread, hashes = zip(*map(_encoded, columns), strict=True)
        return cls(np.stack(values, 1), np.array(ranked), np.array(spread), np.sum(hashes, axis=0))

    def take(self, rows: np.ndarray) -> "_Encoded":
        return _Encoded(self.values[rows], self.ranked, self.spread, self.hashes[rows])

    def distances(self, pairs: np.ndarray) -> np.ndarray:
        """[pairs, columns], each 1 on average between any two rows."""
        gaps = np.abs(self.values[pairs[0]] - self.values[pairs[1]])
        return np.where(self.ranked, gaps**2, np.sign(gaps)) / self.spread.clip(min=1e-9)


def _encoded(cells: Cells) -> tuple[np.ndarray, bool, float, np.ndarray]:
    with suppress(pa.ArrowInvalid):  # Plain numbers. A long table is encoded for each candidate.
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        if np.isfinite(numbers).any():
            return *_ranked(numbers), pd.util.hash_array(numbers)
    typed, codes = distinct(cells)
    keys = np.array([as_category(cell[:200]) for cell in typed], object)
    hashes, filled = pd.util.hash_array(keys)[codes], (keys != "")[codes]
    leading = pd.Series(keys).str.extract(_LEADING_NUMBER)[0].str.replace(",", ".")
    numbers = pd.to_numeric(leading, errors="coerce").to_numpy(float)[codes]
    if (~np.isnan(numbers)).sum() > 0.9 * filled.sum():
        return *_ranked(numbers), hashes
    levels = pd.factorize(keys)[0][codes]
    sizes = np.bincount(levels[filled], minlength=1)
    spread = 1 - ((sizes / sizes.sum()) ** 2).sum() if sizes.max() > 1 else 0.0
    return np.where(filled, levels, np.nan), False, spread, hashes


def _ranked(numbers: np.ndarray) -> tuple[np.ndarray, bool, float]:
    ranks = pd.Series(numbers).rank().to_numpy()
    return ranks, True, 2 * float(np.nanvar(ranks))


def _pairs(groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """[2, pairs] of positions in sorted `groups`: within a group, and from it to the next."""
    _, starts, own, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    rows = np.arange(len(groups))
    place = rows - starts[own]
    few = place < _PAIRS_PER_GROUP
    inner = rows[few & (place + 1 < sizes[own])]
    outer = rows[few & (own + 1 < len(starts))]
    following = own[outer] + 1
    partners = starts[following] + place[outer] % sizes[following]
    return np.stack([inner, inner + 1]), np.stack([outer, partners])


def _mean(values: np.ndarray) -> np.ndarray:
    counts = (~np.isnan(values)).sum(axis=0)
    return np.nansum(values, axis=0) / np.where(counts, counts, np.nan)


def _contrast(near: np.ndarray, far: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's two mean distances, and their z score; NaN for too few pairs."""
    inside, outside = _mean(near), _mean(far)
    both = np.concatenate([near, far])
    variance = _mean((both - _mean(both)) ** 2)
    counts = np.array([(~np.isnan(pairs)).sum(axis=0) for pairs in (near, far)])
    error = np.sqrt(variance * (1 / np.where(counts >= 3, counts, np.nan)).sum(axis=0))
    return inside, outside, (outside - inside) / error.clip(min=1e-9)
