"""The commands that list methods and compare them."""

from typing import Annotated, Any

import typer

import hilum
from hilum.cli.options import Json, Table, show, with_options
from hilum.console import say
from hilum.files import to_json
from hilum.workflows.compare.options import CompareOptions


def methods(
    name: Annotated[str | None, typer.Argument(help="Explain this method's settings.")] = None,
    as_json: Json = False,
) -> None:
    """List the methods, with their presets, ablations and settings."""
    catalogue = hilum.list_methods(name)
    show(to_json(catalogue.to_dict()) if as_json else catalogue)


@with_options(CompareOptions)
def compare(table: Table, as_json: Json = False, **options: Any) -> None:
    """Run methods and ablations on the same folds. Exits 1 if one of them failed."""
    comparison = hilum.compare(table, **options)
    show(to_json(comparison.metrics) if as_json else comparison)
    if out := options.get("out"):
        say(f"The page and the metrics are in {out}.")
    raise typer.Exit(int(bool(comparison["failed"])))
