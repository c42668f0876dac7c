"""The command that exports a model."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hilum
from hilum.cli.options import Json, ModelFolder, show, with_options
from hilum.files import to_json
from hilum.model.export_options import ExportOptions


@with_options(ExportOptions)
def export(
    model: ModelFolder,
    table: Annotated[
        Path | None, typer.Argument(help="Cases to check the export on; synthetic ones by default.")
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the export.")] = Path("model-onnx"),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Write a model as ONNX, to run without PyTorch, and check it against the original."""
    exported = hilum.export(model, out, table, **options)
    show(to_json(exported.to_dict()) if as_json else exported)
