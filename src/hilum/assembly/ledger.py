"""The status of every record: counts for each source, and the file that lists them all."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from pyarrow import csv

from hilum.assembly.cases import Cases
from hilum.assembly.records import RecordSet, valid_utf8
from hilum.assembly.statuses import STATUS_GROUPS, Status
from hilum.tables.cells import counted, quoted
from hilum.tables.formulas import escape
from hilum.tables.write import mark_for_excel

_SCHEMA = pa.schema(
    [(name, pa.string()) for name in ("source", "record", "patient", "status", "reason", "detail")]
)
_BATCH = 1 << 14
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


def record_batches(sources: list[RecordSet], with_ids: bool) -> Iterator[pa.RecordBatch]:
    """A row for each record. It holds no values."""
    for whole in sources:
        ids = _texts(name if with_ids else "" for name in whole.patients.names)
        for source in (whole, *whole.parts):
            yield from _batches(source, ids)


def _batches(source: RecordSet, ids: pa.Array) -> Iterator[pa.RecordBatch]:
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
        (_texts([source.name]), np.zeros(len(statuses), np.int8)),
        (ids, source.patients.codes),
        (_texts(status.group for status in Status), statuses),
        (_texts(status.reason for status in Status), statuses),
        (_texts(["", *details.values()]), detail_codes),
    ]
    for start in range(0, len(statuses), _BATCH):
        name, *rest = (texts.take(codes[start : start + _BATCH]) for texts, codes in columns)
        records = places[start : start + _BATCH].cast(pa.string())
        yield pa.record_batch([name, records, *rest], _SCHEMA)


def _texts(texts: Any) -> pa.Array:
    return pa.array([escape(valid_utf8(text)) or None for text in texts], pa.string())


def write_ledger(sources: list[RecordSet], with_ids: bool, path: Path) -> None:
    with path.open("wb") as file, csv.CSVWriter(file, _SCHEMA) as writer:
        for batch in record_batches(sources, with_ids):
            writer.write_batch(batch)
    mark_for_excel(path)
