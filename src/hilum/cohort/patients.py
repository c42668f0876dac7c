"""Which rows are one patient, and which site they are from."""

import numpy as np
import pandas as pd

from hilum.cohort import headers
from hilum.tables.cells import (
    as_category,
    commonest_spellings,
    counted,
    distinct,
    fold,
    is_missing,
    mapped,
    tidy,
)
from hilum.tables.table import Table
from hilum.tasks.protocol import UNLABELLED

_NO_ID = frozenset({"unknown", "none", "missing", "anonymous"})


def find_patient_column(table: Table, taken: set[str]) -> str | None:
    """Of the likeliest headers, the column that makes the fewest patients, which cannot leak."""
    ranked = []
    for header, cells in table.columns.items():
        rank = headers.patient_rank(header)
        if rank is None or header in taken:
            continue
        ids = {_as_id(value) for value in distinct(cells)[0]} - {""}
        # "Case" or "Patient" may hold yes and no, and "Hospital no" may number hospitals.
        if not ids or (len(ids) <= 3 and rank > 0 and len(table) >= 10):
            continue
        if headers.is_site(header) and len(ids) * 4 < len(table):
            continue
        too_few = len(ids) * 20 < len(table)
        vague = rank >= headers.VAGUE_RANK
        ranked.append((vague, too_few, len(ids) + cells.null_count, rank, header))
    return min(ranked)[-1] if ranked else None


def find_site_column(table: Table, taken: set[str]) -> str | None:
    named = [header for header in table.columns if headers.is_site(header) and header not in taken]
    varied = [header for header in named if len(distinct(table.columns[header])[0]) > 1]
    vague = ("location", "source", "dataset")
    return min(varied or named, key=lambda header: fold(header).endswith(vague), default=None)


def _as_id(cell: str) -> str:
    if cell.isalnum() and cell[-1].isdigit():  # the usual id, and there may be millions
        return cell
    return "" if is_missing(cell) or cell.strip().casefold() in _NO_ID else tidy(cell)


def read_patients(
    table: Table, header: str | None, notices: list[str], labels: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's id and group. A row without an id is a group of its own."""
    if header is None:
        return np.full(len(table), "", dtype=object), np.arange(len(table))
    ids = mapped(table.columns[header], _as_id)
    empty = ids == ""
    if empty.any():
        above = np.maximum.accumulate(np.where(empty, 0, np.arange(len(ids))))
        rows = counted(int(empty.sum()), "row")
        if _only_on_first_rows(ids, above, labels):
            ids = ids[above]
            notices.append(
                f"{header!r} stands only on each patient's first row: filled down into {rows}."
            )
        else:
            notices.append(
                f"{header!r} is empty in {rows}, and each is taken as a patient of its own. "
                "If they belong to the patient above, fill the id in."
            )
    keys = [id_.casefold() or row for row, id_ in enumerate(ids)]
    return ids, pd.factorize(np.array(keys, dtype=object))[0]


def _only_on_first_rows(ids: np.ndarray, above: np.ndarray, labels: np.ndarray | None) -> bool:
    """Whether no id runs on over two rows, and the gaps are many or keep the label above."""
    empty = ids == ""
    if empty[0] or (~empty[1:] & (ids[1:] == ids[:-1])).any():
        return False
    if labels is None:
        return empty.mean() >= 0.25
    agree = ((labels == labels[above]) | (labels == UNLABELLED))[empty].mean()
    return empty.mean() >= 0.5 or (empty.sum() >= 5 and agree >= 0.9)


def read_sites(table: Table, header: str | None) -> np.ndarray:
    if header is None:
        return np.full(len(table), "", dtype=object)
    cells = table.columns[header]
    spellings = commonest_spellings(cells)
    return mapped(cells, lambda cell: spellings[fold(cell)] if as_category(cell) else "")
