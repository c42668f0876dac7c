"""Sources whose cells have types (DataFrames, Parquet, JSON Lines), as the text of their CSV."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime, time
from typing import Any, BinaryIO, TextIO

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hilum.errors import HilumError
from hilum.tables.cells import Cells, from_texts
from hilum.tables.grid import Grid, part_size, without_padding
from hilum.tables.limits import MAX_BYTES, check_limit, check_shape

_LARGEST_WHOLE = 1e18
_LEAST_ROW_BYTES = 256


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


def read_frame(frame: pd.DataFrame, first_line: int = 2) -> Grid:
    # A named index is treated as a column: it is most often the patient id.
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
        first_line=first_line,
        typed=frozenset(np.flatnonzero(typed).tolist()),
    )


def _series_cells(column: pd.Series) -> Cells:
    if isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        # As in the CSV that pandas writes: among times of day, midnight is one too.
        times = column.dropna().to_numpy()
        for unit, kind in (("M8[D]", pa.date32()), ("M8[s]", pa.timestamp("s"))):
            if (times == times.astype(unit)).all():
                return pa.chunked_array([pa.array(column).cast(kind).cast(pa.string())])
        return from_texts("" if moment is pd.NaT else str(moment) for moment in column)
    plain = not isinstance(column.dtype, pd.SparseDtype) and column.dtype != np.float16
    if not (plain and (column.dtype.kind in "iuf" or isinstance(column.dtype, pd.StringDtype))):
        return from_texts(map(cell_text, column))
    cells = pa.chunked_array(pa.table({"cells": column})["cells"])
    texts = cells.cast(pa.string())
    if column.dtype.kind == "f":
        # Arrow would write a long id with an exponent.
        long = pc.greater_equal(pc.abs(cells), 1e9).fill_null(False).combine_chunks()
        if long.true_count:
            spelled = pa.array(map(cell_text, cells.filter(long).to_pylist()), pa.string())
            return pc.replace_with_mask(texts, long, spelled)
    return texts


def read_parquet(source: BinaryIO, name: str, size: int, *, limited: bool) -> Iterator[Grid]:
    """Parts of about `size` bytes."""
    from pyarrow import parquet

    try:
        # With a buffer, a row group is read a page at a time.
        with parquet.ParquetFile(source, buffer_size=1 << 14, pre_buffer=False) as file:
            about = file.metadata
            total = sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_shape(name, about.num_rows if limited else 0, about.num_columns)
            check_limit(name, total if limited else 0, MAX_BYTES, "bytes once unpacked")
            row_bytes = max(total // max(about.num_rows, 1), 4 * about.num_columns)
            rows = part_size(size, about.num_columns) // max(row_bytes, _LEAST_ROW_BYTES)
            counter, start = _named_range(file.schema_arrow), 0
            for batch in file.iter_batches(max(rows, 1), use_threads=False):
                frame = batch.to_pandas(integer_object_nulls=True, use_threads=False)
                if counter is not None:
                    frame.index = counter[start : start + len(frame)]
                yield read_frame(frame, start + 2)
                start += len(frame)
    except HilumError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise HilumError(f"{name} is a damaged Parquet file ({error}). Export it again.") from error


def _named_range(schema: pa.Schema) -> pd.RangeIndex | None:
    """pandas saves an index of ids such as 1, 2, 3 as its bounds, which a batch cannot restore."""
    for index in (schema.pandas_metadata or {}).get("index_columns", ()):
        if isinstance(index, dict) and index["name"]:
            return pd.RangeIndex(index["start"], index["stop"], index["step"], name=index["name"])
    return None


def read_json_lines(text: TextIO, name: str, size: int) -> Iterator[Grid]:
    """Parts of about `size` characters. Each has the columns of those before it, in that order."""
    headers: dict[str, None] = {}
    lines_read = rows_read = 0
    while lines := text.readlines(part_size(size, len(headers))):
        numbered = enumerate(map(without_padding, lines), lines_read + 1)
        records = [_json_object(line, name, number) for number, line in numbered if line.strip()]
        headers |= dict.fromkeys(key for record in records for key in record)
        check_shape(name, len(records), len(headers))
        values = [[record.get(header) for record in records] for header in headers]
        try:
            columns = [from_texts(map(cell_text, column)) for column in values]
            "".join(headers).encode()
        except (UnicodeError, RecursionError) as error:
            raise HilumError(
                f"{name} holds half a Unicode character, or a list nested too deeply. Export it "
                "again."
            ) from error
        typed = frozenset(i for i, column in enumerate(values) if holds_fractions(column))
        # Records without a key are rows too, and need a column to be counted by.
        columns = columns or [from_texts([""] * len(records))]
        yield Grid(list(headers), columns, rows_read + 1, typed=typed)
        lines_read, rows_read = lines_read + len(lines), rows_read + len(records)


def _json_object(line: str, name: str, number: int) -> dict[str, Any]:
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise HilumError(
            f"{name}, line {number} is not a JSON object. JSON Lines has one whole object "
            "on each line."
        )
    return record
