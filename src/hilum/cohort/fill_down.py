"""Whether an empty id means "as above", as in a sheet with merged cells."""

import re

import numpy as np

from hilum.cohort.likeness import Rows
from hilum.tables.cells import as_text, mapped
from hilum.tables.table import Table

_ISO_DATE = r"\d{4}-\d\d-\d\d"


def filled_down(
    ids: np.ndarray, table: Table, header: str, label: str | None = None, *, proven: bool = False
) -> np.ndarray | None:
    """For each row, the row whose id it takes; None if the blanks may be other people.

    `ids` are codes of the column `header`, with -1 where it is empty. `proven` asks for proof
    in the other cells.
    """
    empty = ids < 0
    stated = np.flatnonzero(~empty)
    if empty[0] or not empty.any():
        return None
    # Whoever writes an id on two rows running does not leave it out to mean "the same".
    again = ids[stated][1:] == ids[stated][:-1]
    if (again & (np.diff(stated) == 1)).any() or again.sum() > 0.1 * len(stated):
        return None
    blocks = np.cumsum(~empty) - 1
    likeness = Rows(table, label).likeness(blocks, header)
    if likeness.constant or likeness.overall >= 0.5:
        return stated[blocks]
    # With no proof in the other cells, the layout must be plain and nothing may speak against it.
    followed = np.diff(stated, append=len(ids)) > 1
    plain = len(np.unique(ids[stated])) == len(stated) and followed.mean() >= 0.9
    if proven or not plain or empty.sum() < len(stated) + (len(stated) < 5):
        return None
    if len(stated) >= 10 and label in likeness.varied and likeness.label < 0.3:
        return None
    return None if len(stated) >= 5 and _is_a_log(table) else stated[blocks]


def _is_a_log(table: Table) -> bool:
    """Rows in order of time are in no order of patients."""
    for cells in table.columns.values():
        if re.match(_ISO_DATE, cells[0].as_py() or ""):
            times = mapped(cells, as_text)
            if (times[1:] >= times[:-1]).all() and len(set(times)) * 2 > len(times):
                return True
    return False
