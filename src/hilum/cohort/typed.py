"""Sources whose cells have types (DataFrames, Parquet, JSON Lines), as the text of their CSV."""

import io
import json
from collections.abc import Sequence
from datetime import datetime, time
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.cohort.cells import Cells, from_texts
from hilum.cohort.grid import Grid
from hilum.cohort.limits import MAX_BYTES, check_limit, check_shape
from hilum.errors import HilumError

_LARGEST_WHOLE = 1e18


def cell_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, float | np.floating):
        if value != value:
            return ""
        whole = value.is_integer() and abs(float(value)) < _LARGEST_WHOLE
        return str(int(value)) if whole else str(value)
    if isinstance(value, datetime) and value.time() == time() and value.tzinfo is None:
        return value.date().isoformat()
    if isinstance(value, list | tuple | np.ndarray):
        return "|".join(map(cell_text, value))
    return str(value)


def holds_fractions(values: Sequence[Any]) -> bool:
    return any(isinstance(value, float) and value % 1 > 0 for value in values)


def read_frame(frame: pd.DataFrame, name: str) -> Grid:
    check_shape(name, *frame.shape)
    # A named index is a column that was set aside, most often the patient id.
    levels = [level for level in frame.index.names if level and level not in frame.columns]
    if levels:
        frame = frame.reset_index(level=levels)
    series = [column for _, column in frame.items()]
    typed = [
        column.dtype.kind == "f" or (column.dtype == object and holds_fractions(column))
        for column in series
    ]
    return Grid(
        headers=[cell_text(header) for header in frame.columns],
        columns=[_series_cells(column) for column in series],
        typed=frozenset(np.flatnonzero(typed).tolist()),
    )


def _series_cells(column: pd.Series) -> Cells:
    plain = not isinstance(column.dtype, pd.SparseDtype) and column.dtype != np.float16
    if not (plain and (column.dtype.kind in "iuf" or isinstance(column.dtype, pd.StringDtype))):
        return from_texts(map(cell_text, column))
    cells = pa.chunked_array(pa.table({"cells": column})["cells"])
    if column.dtype.kind == "f":
        largest = pc.max(pc.abs(cells)).as_py() or 0
        if largest >= 1e9:  # Arrow would write a long id with an exponent
            return from_texts(map(cell_text, column))
    return cells.cast(pa.string())


def read_parquet(source: BinaryIO, name: str) -> Grid:
    from pyarrow import parquet

    try:
        with parquet.ParquetFile(source) as file:
            about = file.metadata
            check_shape(name, about.num_rows, about.num_columns)
            size = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_limit(name, size, MAX_BYTES, "bytes once unpacked")
            frame = file.read().to_pandas(integer_object_nulls=True)
    except (pa.ArrowException, OSError) as error:
        raise HilumError(f"{name} is a damaged Parquet file ({error}). Export it again.") from error
    return read_frame(frame, name)


def read_json_lines(text: str, name: str) -> Grid:
    records = []
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise HilumError(
                f"{name}, line {number} is not a JSON object. JSON Lines has one whole object "
                "on each line."
            )
        records.append(record)
    headers = list(dict.fromkeys(key for record in records for key in record))
    check_shape(name, len(records), len(headers))
    values = [[record.get(header) for record in records] for header in headers]
    return Grid(
        headers,
        [from_texts(map(cell_text, column)) for column in values],
        first_line=1,
        typed=frozenset(i for i, column in enumerate(values) if holds_fractions(column)),
    )
