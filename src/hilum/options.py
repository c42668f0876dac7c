"""Options from keyword arguments and a TOML file, checked once for Python and the command."""

import os
import tomllib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar, get_args, get_origin

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    field_validator,
)

from hilum.errors import HilumError, first_fault, nearest_names
from hilum.outputs import protect_throughout

Stored = TypeVar("Stored")
Accepted = TypeVar("Accepted")
Parsed = TypeVar("Parsed", bound=BaseModel)
PathLike = str | os.PathLike[str]
CONFIG_HELP = "A TOML file with any of these options."

if TYPE_CHECKING:

    class Converted(Generic[Stored, Accepted]):
        """An option that is read as `Stored`, and may also be given as `Accepted` or None.

        Type checkers take a constructor's parameter type from a descriptor's `__set__`.
        """

        def __get__(self, options: object, owner: object) -> Stored: ...
        def __set__(self, options: object, value: Stored | Accepted | None) -> None: ...

    Option = Converted[Stored, None]
else:
    Option = Annotated[Stored, "may be given as None"]

    class Converted:
        def __class_getitem__(cls, types: tuple[Any, Any]) -> Any:
            return types[0]


Several = Converted[tuple[Stored, ...], Stored | Sequence[Stored]]
PathOption = Converted[Path | None, PathLike]


def option(default: object = None, **constraints: Any) -> Any:
    """The default of a `Converted` option, with any constraints of pydantic's `Field`."""
    return Field(default, **constraints)


class Options(BaseModel):
    """A command's options. Each field is a flag and a keyword, and its docstring is the help."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, defer_build=True
    )

    if TYPE_CHECKING:
        config: PathLike | None = None
        """A TOML file with any of these options."""

    @field_validator("*", mode="before")
    @classmethod
    def _one_for_several(cls, value: Any, info: ValidationInfo) -> Any:
        several = get_origin(cls.model_fields[info.field_name or ""].annotation) is tuple
        if several and value is None:
            return ()
        return (value,) if several and isinstance(value, str | int | float) else value


def parse_options(kind: type[Parsed], given: Mapping[str, Any]) -> Parsed:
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


def by_name(value: Any) -> Any:
    """`a=1,b=2` as a dictionary, and any other value as it is."""
    return pairs(value.split(",")) if isinstance(value, str) and "=" in value else value


PrevalenceOption = Annotated[
    Converted[float | dict[str, float] | None, str | Mapping[str, float]],
    BeforeValidator(by_name),
    Field(
        description="Correct the probabilities for a population with this prevalence of the "
        "positive class, or of each class: CLASS=0.1,CLASS=0.2."
    ),
]

OVERWRITE_HELP = "Replace a file at --out even if this command did not write it. Inputs are kept."
OverwriteOption = Annotated[Option[bool], Field(description=OVERWRITE_HELP, exclude=True)]
"""It is left out of whatever stores options, so that it never holds for a later run."""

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
    protect_throughout(path)
    options = {key.replace("-", "_"): value for key, value in table.items()}
    if isinstance(options.get("images"), str):
        options["images"] = path.parent / options["images"]
    return options
