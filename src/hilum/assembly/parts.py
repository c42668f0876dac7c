"""A table of any length as parts, in one pass."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from hilum.errors import HilumError
from hilum.tables.cells import from_texts, quoted
from hilum.tables.options import FileOptions
from hilum.tables.sources import open_source
from hilum.tables.table import Table, TableParts, TableSource

PART_SIZE = 1 << 24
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
    for grid in grids:
        if not any(cells.null_count < len(cells) for cells in grid.columns):
            continue
        (part,) = TableParts(replace(opened, grids=[grid].__iter__), options)
        if len(grid.headers) > len(head[0].headers):
            raise HilumError(
                f"{first.name}: {quoted(grid.headers[len(head[0].headers) :])} first appears "
                f"after row {part.lines[0]}. Save the table as CSV or Parquet."
            )
        empty = (
            from_texts([""]).take([0] * len(part)) if first.columns.keys() - part.columns else None
        )
        columns = {header: part.columns.get(header, empty) for header in first.columns}
        yield replace(first, lines=part.lines, columns=columns, notices=[])
