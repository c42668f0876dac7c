"""The patient of each row of an exported table."""

import numpy as np

from hilum.assembly.ids import as_id
from hilum.assembly.records import Categorical
from hilum.cohort.fill_down import filled_down
from hilum.tables.cells import distinct
from hilum.tables.table import Table


def read_ids(table: Table, header: str) -> tuple[Categorical, int]:
    """Each row's id, and into how many rows one was filled down."""
    typed, codes = distinct(table.columns[header])
    ids = Categorical.of(map(as_id, typed)).take(codes)
    if "" not in ids.names:
        return ids, 0
    empty = ids.codes == ids.names.index("")
    above = filled_down(np.where(empty, -1, ids.codes.astype(int)), table, header)
    return (ids, 0) if above is None else (ids.take(above), int(empty.sum()))
