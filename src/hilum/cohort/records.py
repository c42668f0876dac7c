"""Cases that arrive one at a time, as at a server. No file is ever opened here."""

import math
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.inputs import FIELDS, unit_message
from hilum.cohort.schema import Column, Role, Schema
from hilum.errors import HilumError
from hilum.tables.cells import as_category, as_note, as_text, quoted
from hilum.tables.decimal_marks import Marks
from hilum.tables.decoding import decode
from hilum.tables.headers import match_headers
from hilum.tables.numbers import Evidence, parse_number, settle

_MISSING = {Role.IMAGE: None, Role.TEXT: "", Role.NUMBER: math.nan, Role.CATEGORY: ""}
_NO_EVIDENCE = Marks()


def read_records(records: list[dict[str, str | bytes]], schema: Schema) -> Cohort:
    """One case per record. Images are bytes; a bad value sets the case's `errors`."""
    count = len(records)
    by_role: dict[Role, list[Column]] = {role: [] for role in FIELDS}
    for column in schema.columns:
        if column.role in by_role:
            by_role[column.role].append(column)
    values: dict[Role, list[list[Any]]] = {role: [] for role in FIELDS}
    errors = np.full(count, "", dtype=object)
    names = {column.name for column in schema.columns}

    for row, record in enumerate(records):
        keys = match_headers(names, record)
        for role, columns in by_role.items():
            cells = [_MISSING[role]] * len(columns)
            for index, column in enumerate(columns):
                if value := record.get(keys.get(column.name, "")):
                    try:
                        cells[index] = _read_value(value, column)
                    except HilumError as error:
                        errors[row] = errors[row] or f"Column {column.name!r}: {error}"
            values[role].append(cells)

    inputs: dict[str, Any] = {}
    for role, columns in by_role.items():
        block = np.array(values[role], dtype=float if role == Role.NUMBER else object)
        by_column = block.reshape(count, len(columns)).T
        inputs[FIELDS[role]] = dict(zip((c.name for c in columns), by_column, strict=True))
    return Cohort.anonymous(schema, np.arange(count) + 1, errors, inputs)


def _read_value(value: str | bytes, column: Column) -> Any:
    if column.role == Role.IMAGE:
        if isinstance(value, str) and as_text(value):
            raise HilumError("an image is uploaded as a file, never named.")
        return value if isinstance(value, bytes) else None
    text = decode(value, "the upload", None, []) if isinstance(value, bytes) else value
    if column.role == Role.TEXT:
        return as_note(text)
    if column.role == Role.CATEGORY:
        return as_category(text)
    number = parse_number(text)
    if number is None:
        raise HilumError(f"{quoted([text])} is not a number.")
    unit = Evidence.of_unit(column.unit).unit_of(number.unit or number.letter)
    if unit and column.unit not in (None, unit):
        raise HilumError(unit_message(unit, column.unit or ""))
    settled = settle(number, _NO_EVIDENCE, set())
    if settled is None:
        raise HilumError(f"{text!r} could be a decimal or thousands. Write it without the comma.")
    return settled
