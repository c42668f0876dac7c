"""The status of every record: counts for each source, and the file that lists them all."""

from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from hilum.assembly.cases import Cases
from hilum.assembly.parts import ahead
from hilum.assembly.records import RecordSet, valid_utf8
from hilum.assembly.statuses import STATUS_GROUPS, Status
from hilum.tables.cells import counted, quoted
from hilum.tables.formulas import escape
from hilum.tables.write import mark_for_excel

MOST_IN_CSV = 10_000_000

_NAMES = ("source", "record", "patient", "status", "reason", "detail")
_CODED = pa.dictionary(pa.int32(), pa.string())
_SCHEMA = pa.schema([(name, pa.string() if name == "record" else _CODED) for name in _NAMES])
_PARQUET = {
    "use_dictionary": [name for name in _NAMES if name != "record"],
    "column_encoding": {"record": "DELTA_BYTE_ARRAY"},
    "write_statistics": False,
    "store_schema": False,
}
_BATCH = 1 << 18
_NEAR_MISSES_SHOWN = 10


def count_statuses(source: RecordSet, cases: Cases) -> dict[str, Any]:
    counts, missed, in_part = np.zeros(len(Status), int), set[int](), 0
    for part in (source, *source.parts):
        statuses = part.statuses()
        counts += np.bincount(statuses, minlength=len(Status))
        missed.update(np.unique(part.patients.codes[statuses == Status.NEAR_MISS]).tolist())
        in_part += int((statuses[list(part.unread)] == Status.USED).sum())
    ids = [source.patients.names[code] for code in sorted(missed)]
    return {
        "source": source.name,
        "record": source.noun,
        "records": int(counts.sum()),
        **{
            s: sum(int(counts[status]) for status in Status if status.group == s)
            for s in STATUS_GROUPS
        },
        "reasons": [
            {"status": status.group, "reason": status.reason, "records": int(counts[status])}
            for status in Status
            if counts[status] and status.reason
        ],
        "used in part": in_part,
        "near misses": {id_: cases.near_miss(id_) for id_ in ids},
    }


def describe(counts: dict[str, Any]) -> Iterator[str]:
    statuses = ", ".join(f"{counts[status]:,} {status}" for status in STATUS_GROUPS)
    yield f"{counts['source']}: {counted(counts['records'], counts['record'])}: {statuses}"
    for part in counts["reasons"]:
        yield f"  {part['records']:,} {part['status']}: {part['reason']}"
    if counts["used in part"]:
        yield f"  {counts['used in part']:,} used, but for a value that cannot be read"
    if missed := list(counts["near misses"].items()):
        shown = (
            f"{quoted([own])} is not {quoted([other])}"
            for own, other in missed[:_NEAR_MISSES_SHOWN]
        )
        more = len(missed) - _NEAR_MISSES_SHOWN
        yield f"  Not joined: {'; '.join(shown)}{f'; and {more:,} more' if more > 0 else ''}"


def records_frame(sources: list[RecordSet], with_ids: bool) -> pd.DataFrame:
    plain = pa.schema([(name, pa.string()) for name in _NAMES])
    return pa.Table.from_batches(_batches(sources, with_ids), _SCHEMA).cast(plain).to_pandas()


def is_too_long_for_csv(sources: list[RecordSet]) -> bool:
    """As CSV, the list would take more room than the exports."""
    return sum(len(part.places) for s in sources for part in (s, *s.parts)) > MOST_IN_CSV


def write_ledger(sources: list[RecordSet], with_ids: bool, path: Path) -> None:
    """As CSV or Parquet, by the suffix."""
    from pyarrow import parquet

    is_csv = path.suffix == ".csv"
    open_writer = csv.CSVWriter if is_csv else partial(parquet.ParquetWriter, **_PARQUET)
    with path.open("wb") as file, open_writer(file, _SCHEMA) as writer:
        for batch in ahead(_batches(sources, with_ids)):
            writer.write_batch(batch)
    if is_csv:
        mark_for_excel(path)


def _batches(sources: list[RecordSet], with_ids: bool) -> Iterator[pa.RecordBatch]:
    """A row for each record. It holds no values."""
    for whole in sources:
        ids = _texts(name if with_ids else "" for name in whole.patients.names)
        for part in (whole, *whole.parts):
            yield from _batches_of(part, ids)


def _batches_of(source: RecordSet, ids: pa.Array) -> Iterator[pa.RecordBatch]:
    statuses = source.statuses()
    details = source.details | {
        record: f"cannot be read: {tests}" for record, tests in source.unread.items()
    }
    detail_codes = np.zeros(len(statuses), np.int32)
    detail_codes[list(details)] = np.arange(len(details)) + 1
    places = source.places
    if isinstance(places, range):
        places = pa.array(np.arange(places.start, places.stop))
    elif pa.types.is_string(places.type):
        places = _texts(places.to_pylist())
    columns = [
        (_texts([source.name]), np.zeros(len(statuses), np.uint8)),
        (ids, source.patients.codes),
        (_texts(status.group for status in Status), statuses),
        (_texts(status.reason for status in Status), statuses),
        (_texts(["", *details.values()]), detail_codes),
    ]
    for start in range(0, len(statuses), _BATCH):
        rows = slice(start, start + _BATCH)
        name, *rest = (_encoded(texts, codes[rows]) for texts, codes in columns)
        yield pa.record_batch([name, places[rows].cast(pa.string()), *rest], _SCHEMA)


def _encoded(texts: pa.Array, codes: np.ndarray) -> pa.DictionaryArray:
    """As Parquet stores it: with only the texts that occur, each once, and no null among them."""
    occurs = np.zeros(len(texts), bool)
    occurs[codes] = True
    found = texts.filter(occurs).dictionary_encode()
    places = (np.cumsum(occurs, dtype=np.int32) - 1).take(codes)
    return pa.DictionaryArray.from_arrays(found.indices.take(places), found.dictionary, safe=False)


def _texts(texts: Iterable[str]) -> pa.Array:
    return pa.array([escape(valid_utf8(text)) or None for text in texts], pa.string())
