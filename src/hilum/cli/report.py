"""The command that writes a manuscript's files."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hilum
from hilum.cli.options import show, with_options
from hilum.workflows.report.options import ReportOptions


@with_options(ReportOptions)
def report(
    result: Annotated[
        Path, typer.Argument(help="A folder that train, evaluate or compare wrote with --out.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for the files.")] = Path("paper"),
    **options: Any,
) -> None:
    """Write a paper's tables, figures, Methods, Results and TRIPOD+AI checklist."""
    show(hilum.write_report(result, out, **options))
