"""A table of any length as parts, in one pass."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numpy as np

from hilum.errors import HilumError
from hilum.tables.cells import quoted, tidy
from hilum.tables.headers import NAMELESS
from hilum.tables.options import FileOptions
from hilum.tables.sources import open_source
from hilum.tables.table import Table, TableParts, TableSource, data_rows

PART_SIZE = 6_000_000
"""In characters."""
_AHEAD = 3

T = TypeVar("T")


def table_parts(source: TableSource, options: FileOptions) -> Iterator[Table]:
    """The first part settles the headers and the decimal mark."""
    return ahead(_parts(source, options))


def ahead(items: Iterator[T]) -> Iterator[T]:
    """The next items are made in another thread while this one is used."""
    with ThreadPoolExecutor(1) as pool:
        coming = deque([pool.submit(next, items, None)])
        while (item := coming.popleft().result()) is not None:
            coming += [pool.submit(next, items, None) for _ in range(_AHEAD - len(coming))]
            yield item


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
            whole = data_rows(part)
            whole[-1] &= not grid.cut_off
            part = part.filter(whole)
        if len(part):
            yield part
