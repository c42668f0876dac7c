"""Handler-line options made from the options classes, so that each is declared once."""

import csv
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from hilum.cohort.options import TableOptions
from hilum.console import printable
from hilum.errors import HilumError
from hilum.options import CONFIG_HELP, UNSPLIT, pairs

Handler = Callable[..., None]

Table = Annotated[
    Path, typer.Argument(help="A table of cases, or a folder with one subfolder per class.")
]
ModelFolder = Annotated[Path, typer.Argument(help="A folder that train wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]

_CONFIG = Annotated[Path | None, typer.Option(help=CONFIG_HELP)]
_FLAGS = {"settings": "--set"}


def with_options(kind: type[BaseModel]) -> Callable[[Handler], Handler]:
    """Gives a command an option per field of `kind`. It receives those given, as `**options`."""

    def decorate(command: Handler) -> Handler:
        own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        fields = kind.model_fields

        @wraps(command)
        def run(**given: Any) -> None:
            arguments = {parameter.name: given.pop(parameter.name) for parameter in own}
            options = {
                name: _value(fields.get(name), value) for name, value in given.items() if value
            }
            command(**arguments, **options)

        annotations = {name: _annotation(name, field) for name, field in fields.items()}
        added = [
            Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
            for name, annotation in (annotations | {"config": _CONFIG}).items()
        ]
        run.__signature__ = signature(command).replace(parameters=own + added)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + added}
        return run

    return decorate


def show(result: object) -> None:
    """A result goes to standard output, and everything else to standard error."""
    typer.echo(printable(str(result)))


def _annotation(name: str, field: FieldInfo) -> Any:
    """Values stay text here; the options class converts and checks them."""
    several = get_origin(field.annotation) in (tuple, dict)
    option = typer.Option(
        _FLAGS.get(name, f"--{name.replace('_', '-')}"),
        help=field.description,
        metavar="VALUE,..." if get_origin(field.annotation) is tuple else "VALUE",
        rich_help_panel="Table" if name in TableOptions.model_fields else None,
        show_default=False,
    )
    if field.annotation is bool:
        option.metavar = None
        return Annotated[bool | None, option]
    return Annotated[list[str] | None, option] if several else Annotated[str | None, option]


def _value(field: FieldInfo | None, value: Any) -> Any:
    origin = field and get_origin(field.annotation)
    if origin is tuple:
        return tuple(value) if field and field.json_schema_extra == UNSPLIT else _items(value)
    return pairs(value) if origin is dict else value


def _items(lists: list[str]) -> tuple[str, ...]:
    """One list at a time, or a stray quote would run on into the next."""
    try:
        rows = [next(csv.reader([text], skipinitialspace=True)) for text in lists]
    except csv.Error as error:
        raise HilumError(
            f"A list of names cannot be read ({error}). Separate them with commas, and put a name "
            "that holds a comma or a line break in double quotes."
        ) from error
    return tuple(item for row in rows for item in row if item)
