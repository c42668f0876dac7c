"""Command-line options made from the options classes, so that each is declared once."""

import csv
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from inspect import Parameter, signature
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from hilum.cohort.options import TableOptions
from hilum.console import printable
from hilum.errors import HilumError
from hilum.options import CONFIG_HELP, pairs

Handler = Callable[..., None]

Table = Annotated[
    Path, typer.Argument(help="A table of cases, or a folder with one subfolder per class.")
]
ModelFolder = Annotated[Path, typer.Argument(help="A folder that train wrote.")]
Json = Annotated[bool, typer.Option("--json", help="Print JSON alone on standard output.")]

_CONFIG = Annotated[Path | None, typer.Option(help=CONFIG_HELP)]
_FLAGS = {"settings": "--set"}
_NEVER_SPLIT = {"where"}
"""Options that are given several times, and whose commas are their own."""


def with_options(kind: type[BaseModel]) -> Callable[[Handler], Handler]:
    """Gives a command an option per field of `kind`. It receives those given, as `**options`."""

    def decorate(command: Handler) -> Handler:
        own = [p for p in signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        fields = kind.model_fields

        @wraps(command)
        def run(**given: Any) -> None:
            arguments = {parameter.name: given.pop(parameter.name) for parameter in own}
            headers = cache(partial(_headers, arguments, given))
            options = {
                name: value if name in _NEVER_SPLIT else _value(fields.get(name), value, headers)
                for name, value in given.items()
                if value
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
    several = get_origin(field.annotation) in (tuple, list, dict)
    listed = get_origin(field.annotation) is tuple and name not in _NEVER_SPLIT
    option = typer.Option(
        _FLAGS.get(name, f"--{name.replace('_', '-')}"),
        help=field.description,
        metavar="VALUE,..." if listed else "VALUE",
        rich_help_panel="Table" if name in TableOptions.model_fields else None,
        show_default=False,
    )
    if field.annotation is bool:
        option.metavar = None
        return Annotated[bool | None, option]
    return Annotated[list[str] | None, option] if several else Annotated[str | None, option]


def _value(field: FieldInfo | None, value: Any, headers: Callable[[], set[str]]) -> Any:
    origin = field and get_origin(field.annotation)
    if origin is tuple:
        return tuple(item for text in value for item in _items(text, headers))
    return pairs(value) if origin is dict else value


def _items(text: str, headers: Callable[[], set[str]]) -> list[str]:
    """A list with commas between its items. A header, also before "=", is never split."""
    if "," in text:
        from hilum.tables.headers import match_header

        if any(match_header(name, headers()) for name in (text, text.rpartition("=")[0])):
            return [text]
    try:
        return [item for item in next(csv.reader([text], skipinitialspace=True)) if item]
    except csv.Error as error:
        raise HilumError(
            f"A list of names cannot be read ({error}). Separate them with commas, and put a name "
            "that holds a comma or a line break in double quotes."
        ) from error


def _headers(arguments: dict[str, Any], given: dict[str, Any]) -> set[str]:
    """Those with a comma, of the command's tables. Any fault in a table is reported later."""
    from hilum.tables.options import FileOptions
    from hilum.tables.sources import open_source

    options, found = FileOptions(sheet=given.get("sheet"), encoding=given.get("encoding")), set()
    for name in ("table", "source", "target"):
        paths = arguments.get(name) or []
        for path in filter(os.path.isfile, [paths] if isinstance(paths, Path) else paths):
            with suppress(HilumError):
                for grid in islice(open_source(path, options, 1, limited=False).grids(), 1):
                    found |= {header for header in grid.headers if "," in header}
    return found
