"""The patient of each row of an exported table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.assembly.ids import as_id
from hilum.assembly.records import Categorical
from hilum.cohort.fill_down import filled_down
from hilum.tables.cells import Cells
from hilum.tables.table import Table


class IdReader:
    """Gives the parts of one table one growing list of ids, and reads each spelling once."""

    def __init__(self) -> None:
        self._typed = pa.array([], pa.string())
        self._codes = np.empty(0, np.int32)
        self._positions: dict[str, int] = {}
        self._names: list[str] = []

    def read(self, cells: Cells) -> Categorical:
        encoded = cells.fill_null("").cast(pa.string()).combine_chunks().dictionary_encode()
        own = encoded.dictionary
        # The ids so far may be many more than a part's, so they are looked up among the part's.
        places = pc.index_in(self._typed, own)
        known = np.full(len(own), -1, np.int32)
        known[places.drop_null().to_numpy()] = self._codes[places.is_valid().to_numpy(False)]
        new = own.filter(known < 0)
        ids = list(map(as_id, new.to_pylist()))
        self._names += [id_ for id_ in dict.fromkeys(ids) if id_ not in self._positions]
        codes = [self._positions.setdefault(id_, len(self._positions)) for id_ in ids]
        self._typed = pa.concat_arrays([self._typed, new])
        self._codes = np.append(self._codes, np.array(codes, np.int32))
        known[known < 0] = codes
        return Categorical(self._names, known.take(encoded.indices.to_numpy()))


def read_ids(table: Table, header: str, reader: IdReader | None = None) -> tuple[Categorical, int]:
    """Each row's id, and into how many rows one was filled down."""
    ids = (reader or IdReader()).read(table.columns[header])
    if "" not in ids.names:
        return ids, 0
    empty = ids.codes == ids.names.index("")
    above = filled_down(np.where(empty, -1, ids.codes.astype(int)), table, header)
    return (ids, 0) if above is None else (ids.take(above), int(empty.sum()))
