"""The command that explains."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hilum
from hilum.attribution.options import ExplainOptions
from hilum.cli.options import Json, ModelFolder, Table, show, with_options
from hilum.console import say
from hilum.files import to_json


@with_options(ExplainOptions)
def explain(
    model: ModelFolder,
    table: Table,
    out: Annotated[
        Path | None, typer.Option(help="The HTML page to write. It holds the patient's data.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Explain the prediction for one --row, or the model over the whole table."""
    explanation = hilum.explain(model, table, out=out, **options)
    show(to_json(explanation.to_dict()) if as_json else explanation)
    if out:
        say(f"Wrote {out}.")
    elif not as_json:
        say("For the page, with its maps and marked words, add --out explanation.html.")
