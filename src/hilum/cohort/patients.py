"""Which rows are one patient."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from hilum.cohort import headers
from hilum.cohort.fill_down import filled_down
from hilum.cohort.guess import most
from hilum.cohort.hidden_ids import Candidate, hidden_ids, path_columns
from hilum.cohort.ids import as_id, id_codes
from hilum.cohort.likeness import Rows
from hilum.cohort.repeats import copy_counter, repeated_rows
from hilum.tables.cells import Cells, counted, distinct, quoted
from hilum.tables.dates import looks_like_date
from hilum.tables.table import Table


@dataclass(frozen=True)
class Patients:
    ids: np.ndarray
    """As typed; "" where there is none."""
    codes: np.ndarray
    """A number per patient, in the order of the ids; -1 for a row that stands alone."""
    columns: tuple[str, ...] = ()
    """The columns of ids, with the patient's own last."""

    @property
    def groups(self) -> np.ndarray:
        alone = -1 - np.arange(len(self.codes))
        return pd.factorize(np.where(self.codes < 0, alone, self.codes))[0]


def find_patient_column(table: Table, taken: set[str]) -> str | None:
    """Of the likeliest headers, the column that makes the fewest patients, which cannot leak."""
    ranked = []
    for header, cells in table.columns.items():
        rank = headers.patient_rank(header)
        if rank is None or header in taken:
            continue
        ids = {as_id(value) for value in distinct(cells)[0]} - {""}
        # "Case" or "Patient" may hold yes and no, and "Hospital no" may number hospitals.
        if not ids or (len(ids) <= 3 and rank > 0 and len(table) >= 10):
            continue
        if headers.is_site(header) and len(ids) * 4 < len(table):
            continue
        too_few = len(ids) * 20 < len(table)
        vague = rank >= headers.VAGUE_RANK
        ranked.append((vague, too_few, len(ids) + cells.null_count, rank, header))
    return min(ranked)[-1] if ranked else None


def read_patients(
    table: Table,
    header: str | None,
    notices: list[str],
    *,
    label: str | None = None,
    taken: Collection[str] = (),
    certain: bool = False,
) -> Patients:
    """By the ids in `header`. Unless that is `certain` or plainly named, the cells have a say.

    The columns in `taken` have other roles, though their paths may still name the patient.
    """
    found = Patients(np.full(len(table), "", dtype=object), np.full(len(table), -1))
    if header is not None:
        found = _from_column(table, header, label, notices)
        rank = headers.patient_rank(header)
        if certain or (rank is not None and rank < headers.VAGUE_RANK):
            return found
    paths = path_columns(table)
    others = {*taken, label or "", header or ""}
    known = found.codes if header else None
    for candidate in hidden_ids(Rows(table, label), others, paths, known):
        found = _joined(found, candidate)
        notices.append(_evidence(candidate))
    if (found.codes >= 0).any():
        return found
    copies = _copies({n: cells for n, cells in table.columns.items() if n not in (*paths, label)})
    if copies is None:
        return found
    row = int(np.argmax(copies != np.arange(len(table))))
    notices.append(
        f"{counted(len(table) - len(np.unique(copies)), 'row')} of {len(table):,} repeat another "
        f"more exactly than chance allows, as row {table.lines[row]} does row "
        f"{table.lines[copies[row]]}. Such rows are taken as one patient."
    )
    return replace(found, codes=copies)


def _copies(columns: dict[str, Cells]) -> np.ndarray | None:
    """Distinct ids under any header keep rows apart. A row's or visit's number and date do not."""
    compared = [
        cells
        for name, cells in columns.items()
        if not (headers.numbers_rows(name) or _counts_from_zero(cells))
    ]
    if (copies := repeated_rows(compared)) is not None:
        return copies
    undated = [cells for cells in compared if not most(_first(cells), looks_like_date)]
    if (counter := copy_counter(undated)) is not None:
        del undated[counter]
    return repeated_rows(undated) if len(undated) < len(compared) else None


def _first(cells: Cells) -> list[str]:
    return cells[:5].drop_null().to_pylist()


def _counts_from_zero(cells: Cells) -> bool:
    """As a program numbers rows. People number patients from 1."""
    if (
        len(cells) < 20
        or not all(map(str.isdecimal, _first(cells)))
        or len(cells[:20].unique()) < 20
    ):
        return False
    return len(cells.unique()) == len(cells) and set(cells.to_pylist()) == {
        *map(str, range(len(cells)))
    }


def _from_column(table: Table, header: str, label: str | None, notices: list[str]) -> Patients:
    typed, indices = distinct(table.columns[header])
    names = [as_id(cell) for cell in typed]
    numbers = id_codes(names)
    ids, codes = np.array(names, object)[indices], numbers[indices]
    if len(set(names) - {""}) > numbers.max(initial=-1) + 1:
        spellings = pd.Series(names).groupby(numbers).unique()
        example = next(each for each in spellings if len(each) > 1)
        notices.append(f"{header!r} spells ids in several ways, taken as one: {quoted(example)}.")
    if empty := int((codes < 0).sum()):
        rows = counted(empty, "row")
        if (above := filled_down(codes, table, header, label)) is not None:
            ids, codes = ids[above], codes[above]
            notices.append(
                f"{header!r} stands only on each patient's first row: filled down into {rows}."
            )
        else:
            notices.append(
                f"{header!r} is empty in {rows}, and each is taken as a patient of its own. "
                "If they belong to the patient above, fill the id in."
            )
    return Patients(ids, codes, (header,))


def _joined(found: Patients, candidate: Candidate) -> Patients:
    """No rows that were together are parted."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    groups, has = found.groups, candidate.groups >= 0
    size = 2 * len(groups)
    links = groups[has], len(groups) + candidate.groups[has]
    graph = coo_array((np.ones(has.sum()), links), shape=(size, size))
    return Patients(
        ids=np.where(has, candidate.names[candidate.indices], found.ids),
        codes=connected_components(graph, directed=False)[1][groups],
        columns=found.columns if candidate.part else (*found.columns, candidate.header),
    )


def _evidence(candidate: Candidate) -> str:
    header = repr(candidate.header)
    where = f"A {candidate.part} in the paths of {header}" if candidate.part else header
    alike = candidate.likeness.overall or candidate.likeness.constant
    return (
        f"{where} is taken as the patient ({quoted(candidate.sample, 2)}): it makes "
        f"{len(candidate.sizes):,} small groups{' of rows that are alike' if alike else ''}. "
        f"If it is not, give --patient{'' if candidate.part else ' or --keep'}."
    )
