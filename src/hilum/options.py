"""Options from keyword arguments and a TOML file, checked once for Python and the command."""

import tomllib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from hilum.errors import HilumError, first_fault, nearest_names

Options = TypeVar("Options", bound=BaseModel)


def parse_options(kind: type[Options], given: Mapping[str, Any]) -> Options:
    """`config` names a TOML file with the same keys. What is given wins; None is not given."""
    given = {key: value for key, value in given.items() if value is not None}
    merged = _read_config(given.pop("config")) if "config" in given else {}
    for key, value in given.items():
        both_tables = isinstance(value, dict) and isinstance(merged.get(key), dict)
        merged[key] = merged[key] | value if both_tables else value
    for key, value in merged.items():
        if key not in kind.model_fields:
            raise HilumError(f"There is no option {key!r}. {nearest_names(key, kind.model_fields)}")
        wanted = kind.model_fields[key].annotation
        if isinstance(value, str) and get_origin(wanted) is tuple:
            merged[key] = (value,)
        # pydantic would take true for the number 1.
        if isinstance(value, bool) and {int, float} & {wanted, *get_args(wanted)}:
            raise HilumError(f"Option {key} takes a number, not true or false.")
    try:
        return kind(**merged)
    except ValidationError as error:
        raise HilumError(f"Option {first_fault(error)}") from error


def pairs(assignments: Iterable[str]) -> dict[str, str]:
    """`key=value` strings as a dictionary."""
    parsed = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise HilumError(f"{assignment!r} is not of the form key=value.")
        parsed[key.strip()] = value.strip()
    return parsed


def _prevalence(value: Any) -> Any:
    return pairs(value.split(",")) if isinstance(value, str) and "=" in value else value


PrevalenceOption = Annotated[
    float | dict[str, float] | None,
    BeforeValidator(_prevalence),
    Field(
        description="Correct the probabilities for a population with this share of the positive "
        "class, or with these shares: CLASS=0.1,CLASS=0.2."
    ),
]

RayOption = Annotated[
    str | None,
    Field(
        min_length=1,
        description="Decode and encode the images on a Ray cluster: auto for the one that this "
        "machine belongs to, HOST:PORT of its head, or local to start one here.",
    ),
]


def _read_config(given: Any) -> dict[str, Any]:
    try:
        path = Path(given).expanduser()
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise HilumError(f"The TOML file {given} cannot be read: {error}.") from error
    options = {key.replace("-", "_"): value for key, value in table.items()}
    if isinstance(options.get("images"), str):
        options["images"] = path.parent / options["images"]
    return options
