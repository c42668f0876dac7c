"""A table of any length as parts, in one pass."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from hilum.errors import HilumError
from hilum.tables.cells import quoted, tidy
from hilum.tables.headers import NAMELESS
from hilum.tables.options import FileOptions
from hilum.tables.sources import open_source
from hilum.tables.table import Table, TableParts, TableSource, _data_rows

PART_SIZE = 6_000_000
"""In characters."""


def table_parts(source: TableSource, options: FileOptions) -> Iterator[Table]:
    """The first part settles the headers and the decimal mark. The next is read meanwhile."""
    parts = _parts(source, options)
    with ThreadPoolExecutor(1) as pool:
        ahead = pool.submit(next, parts, None)
        while (part := ahead.result()) is not None:
            ahead = pool.submit(next, parts, None)
            yield part


def _parts(source: TableSource, options: FileOptions) -> Iterator[Table]:
    opened = open_source(source, options, PART_SIZE, limited=False)
    grids = opened.grids()
    head = [grid for grid in [next(grids, None)] if grid]
    (first,) = TableParts(replace(opened, grids=head.__iter__), options)
    yield first
    names = [tidy(raw) or f"{NAMELESS}{index}" for index, raw in enumerate(head[0].headers)]
    for grid in grids:
        if new := grid.headers[len(names) :]:
            raise HilumError(
                f"{first.name}: {quoted(new)} first appears after row {grid.first_line - 1}. "
                "Save the table as CSV or Parquet."
            )
        columns = {header: grid.column(names.index(header)) for header in first.columns}
        lines = np.arange(grid.rows) + grid.first_line
        part = replace(first, lines=lines, columns=columns, notices=[])
        if grid.typed_by_hand and grid.rows:
            whole = _data_rows(part)
            whole[-1] &= not grid.cut_off
            part = part.filter(whole)
        if len(part):
            yield part
