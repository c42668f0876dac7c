"""Cases that arrive one at a time, as at a server. No file is ever opened here."""

import math
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.input_check import InputCheck
from hilum.cohort.inputs import FIELDS
from hilum.cohort.number_reader import yes_or_no
from hilum.cohort.schema import Column, Role, Schema
from hilum.cohort.stated_units import in_trained_unit, trained_unit
from hilum.errors import HilumError
from hilum.tables.cells import as_category, as_note, as_text, quoted
from hilum.tables.decimal_marks import Marks
from hilum.tables.decoding import decode
from hilum.tables.headers import match_headers, split_unit
from hilum.tables.numbers import Evidence, parse_number, settle
from hilum.tables.options import FileOptions

_MISSING = {Role.IMAGE: None, Role.TEXT: "", Role.NUMBER: math.nan, Role.CATEGORY: ""}
_NO_EVIDENCE = Marks()


def read_records(
    records: list[dict[str, str | bytes]], schema: Schema, options: FileOptions | None = None
) -> Cohort:
    """One case per record. Images are bytes; a bad value sets the case's `errors`."""
    count = len(records)
    by_role: dict[Role, list[Column]] = {role: [] for role in FIELDS}
    for column in schema.columns:
        if column.role in by_role:
            by_role[column.role].append(column)
    values: dict[Role, list[list[Any]]] = {role: [] for role in FIELDS}
    errors = np.full(count, "", dtype=object)
    names = {column.name for column in schema.columns}
    unchecked: dict[str, np.ndarray] = {}

    for row, record in enumerate(records):
        keys = match_headers(names, record)
        for role, columns in by_role.items():
            cells = [_MISSING[role]] * len(columns)
            for index, column in enumerate(columns):
                if value := record.get(key := keys.get(column.name, "")):
                    try:
                        cells[index], unit = _read_value(value, column, key)
                        if unit and column.description and not trained_unit(column, unit):
                            unchecked.setdefault(column.name, np.zeros(count, bool))[row] = True
                    except HilumError as error:
                        errors[row] = errors[row] or f"Column {column.name!r}: {error}"
            values[role].append(cells)

    inputs: dict[str, Any] = {"unfamiliar": unchecked}
    for role, columns in by_role.items():
        block = np.array(values[role], dtype=float if role == Role.NUMBER else object)
        by_column = block.reshape(count, len(columns)).T
        inputs[FIELDS[role]] = dict(zip((c.name for c in columns), by_column, strict=True))
    cohort = Cohort.anonymous(schema, np.arange(count) + 1, errors, inputs)
    return InputCheck(schema, options).apply(cohort)


def _read_value(value: str | bytes, column: Column, header: str) -> tuple[Any, str]:
    """The value, and the unit that it was stated in."""
    if column.role == Role.IMAGE:
        if isinstance(value, str) and as_text(value):
            raise HilumError("an image is uploaded as a file, never named.")
        return value if isinstance(value, bytes) else None, ""
    text = decode(value, "the upload", None, []) if isinstance(value, bytes) else value
    if column.role == Role.NUMBER:
        return _read_number(text, column, header)
    return (as_note if column.role == Role.TEXT else as_category)(text), ""


def _read_number(text: str, column: Column, header: str) -> tuple[float, str]:
    number = parse_number(text)
    if number is None:
        if (answer := yes_or_no(text, column)) is None:
            raise HilumError(f"{quoted([text])} is not a number.")
        return answer, ""
    value = settle(number, _NO_EVIDENCE, set())
    if value is None:
        raise HilumError(f"{text!r} could be a decimal or thousands. Write it without the comma.")
    unit = Evidence.of_column(column.name, column.unit).unit_of(number.unit or number.letter)
    if header != column.name:
        unit = unit or split_unit(header)[1]
    if not unit or math.isnan(value):
        return value, ""
    return float(in_trained_unit(np.array([value]), unit, column)[0]), unit
