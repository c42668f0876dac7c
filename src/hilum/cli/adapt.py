"""The command that moves a model to another hospital."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hilum
from hilum.cli.options import Json, show, with_options
from hilum.console import say
from hilum.files import to_json
from hilum.workflows.adapt.options import AdaptOptions


@with_options(AdaptOptions)
def adapt(
    source: Annotated[Path, typer.Argument(help="A model folder, or a labelled table to fit to.")],
    target: Annotated[
        Path, typer.Argument(help="The other hospital's cases. Labels are optional.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the adapted model.")] = Path("adapted"),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Adapt a model to another hospital, using that hospital's cases. Labels are optional."""
    adaptation = hilum.adapt(source, target, out=out, **options)
    show(to_json(adaptation.metrics) if as_json else adaptation)
    say(f"The model is in {out}, and its report is {out / 'report.html'}.")
