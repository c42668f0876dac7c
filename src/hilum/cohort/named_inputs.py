"""The inputs that `--accept` and `--missing` name, by the model's header or the table's."""

from collections.abc import Mapping

from hilum.cohort.schema import Role, Schema
from hilum.errors import HilumError, nearest_names
from hilum.tables.cells import fold
from hilum.tables.headers import match_headers
from hilum.tables.options import FileOptions


def accepted_inputs(options: FileOptions, schema: Schema, headers: Mapping[str, str]) -> set[str]:
    """`headers` gives the table's header of each of the model's columns."""
    return {_input_named(given, "accept", schema, headers) for given in options.accept}


def declared_codes(
    options: FileOptions, schema: Schema, headers: Mapping[str, str]
) -> dict[str, tuple[str, ...]]:
    """By input, the folded codes of `--missing` and those that the model has stored."""
    codes = {n: each.missing_codes for n, each in schema.descriptions.items() if each.missing_codes}
    for entry in options.missing:
        given, _, code = entry.rpartition("=")
        names = schema.names(Role.NUMBER, Role.CATEGORY)
        for name in [_input_named(given, "missing", schema, headers)] if given else names:
            codes[name] = (*codes.get(name, ()), fold(code))
    return codes


def _input_named(given: str, option: str, schema: Schema, headers: Mapping[str, str]) -> str:
    fields = schema.names(Role.NUMBER, Role.CATEGORY)
    names = {headers.get(name, name): name for name in fields} | {name: name for name in fields}
    if found := match_headers([given], names) or match_headers([given], fields):
        return names[found[given]]
    raise HilumError(
        f"--{option} names {given!r}, which is no input of numbers or categories. "
        f"{nearest_names(given, fields)}"
    )
