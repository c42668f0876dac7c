"""From label cells to findings: one column that lists them, or a yes-or-no column for each."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.tables.cells import fold, quoted
from hilum.tables.headers import header_key
from hilum.tables.table import Table
from hilum.tasks.class_names import natural_order
from hilum.tasks.finding_names import is_joined, means_none, names_in
from hilum.tasks.label_cells import UNKNOWN, truth


def findings_in(cells: np.ndarray, label_as: Mapping[str, str]) -> tuple[str, ...]:
    """Each as it is most often spelled."""
    codes, lists = _lists(cells, label_as)
    counts: Counter[str] = Counter()
    for names, rows in zip(lists, np.bincount(codes), strict=True):
        counts.update(dict.fromkeys(names or (), rows))
    spellings = {header_key(name): name for name, _ in reversed(counts.most_common())}
    return tuple(sorted(spellings.values(), key=natural_order))


def read_joined(
    cells: np.ndarray,
    findings: Sequence[str],
    label_as: Mapping[str, str],
    place: str,
    notices: list[str],
) -> np.ndarray:
    """[cases, findings]: 1 or 0, and NaN where the cell is not known."""
    codes, lists = _lists(cells, label_as)
    index = {header_key(name): k for k, name in enumerate(findings)}
    labels = np.zeros((len(lists), len(findings)))
    strange: Counter[str] = Counter()
    for row, names, rows in zip(labels, lists, np.bincount(codes), strict=True):
        row[:] = np.nan if names is None else 0
        for name in names or ():
            if header_key(name) in index:
                row[index[header_key(name)]] = 1
            else:
                strange[name] += rows
    labels = labels[codes]
    if strange:
        commonest = quoted([name for name, _ in strange.most_common()], 10)
        told = (
            f"The model has no finding for {commonest}."
            " Give --label-as FROM=TO for one under another name, or FROM=none to pass over it."
        )
        # A long tail of rare names is usual. Other names for the model's own findings leave those
        # unseen, and every case would count as free of them.
        unseen = ~(labels == 1).any(axis=0)
        if strange.total() > np.nansum(labels) and unseen.mean() >= 0.5:
            raise HilumError(f"{place}: {told}")
        notices.append(told)
    return labels


def read_column(table: Table, header: str, cells: np.ndarray) -> np.ndarray:
    """1, 0, or NaN where it is not known."""
    codes, names = pd.factorize(cells)
    for name in names:
        if name and truth(name) is None:
            raise HilumError(
                f"{table.where(header, int(np.argmax(cells == name)))}: {name!r} is neither yes "
                f"nor no. Give --label-as {name}=unknown, {name}=1 or {name}=0."
            )
    return np.array([truth(name) if name else np.nan for name in names], float)[codes]


def index_of(name: str, findings: Sequence[str], label_as: Mapping[str, str]) -> int | None:
    keys = list(map(header_key, findings))
    tried = map(header_key, (name, _renamed(name, label_as)))
    return next((keys.index(key) for key in tried if key in keys), None)


def _renamed(name: str, label_as: Mapping[str, str]) -> str:
    return next((new for old, new in label_as.items() if fold(old) == fold(name)), name)


def _lists(
    cells: np.ndarray, label_as: Mapping[str, str]
) -> tuple[np.ndarray, list[list[str] | None]]:
    """Each row's index into the different cells, and the findings in each; None if unknown."""
    codes, different = pd.factorize(cells)
    separators = "|;" if any(map(is_joined, different)) else ","

    def listed(cell: str) -> list[str]:
        names = names_in(cell, separators)
        # `label_cells` has already renamed a cell that is one name.
        renamed = names if names == [cell] else [_renamed(name, label_as) for name in names]
        return [name for name in renamed if not (means_none(name) or fold(name) in (UNKNOWN, "0"))]

    return codes, [listed(cell) if cell else None for cell in different]
