"""The commands that audit, train, predict and evaluate."""

import itertools
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import hilum
from hilum.cli.options import Json, ModelFolder, Table, show, with_options
from hilum.console import printable, say
from hilum.errors import HilumError
from hilum.files import to_json
from hilum.model.options import PredictOptions
from hilum.options import OVERWRITE_HELP
from hilum.validation.options import AuditOptions
from hilum.workflows.options import EvaluateOptions, TrainOptions

if TYPE_CHECKING:
    import pandas as pd


def demo(
    out: Annotated[Path | None, typer.Option(help="A new folder; hilum-demo by default.")] = None,
) -> None:
    """Simulate a small cohort, train on it and predict."""
    show(hilum.demo(out))


@with_options(AuditOptions)
def audit(table: Table, as_json: Json = False, **options: Any) -> None:
    """Find what would make a score misleading. Exits 1 on a finding of severity error."""
    findings = hilum.audit(table, **options)
    show(to_json(findings.to_dict()) if as_json else findings)
    raise typer.Exit(int(findings.has_error))


@with_options(TrainOptions)
def train(
    table: Annotated[
        Path | None,
        typer.Argument(
            help="A table of cases, or a folder with one subfolder per class. "
            "With --config study.toml, that study's table by default."
        ),
    ] = None,
    out: Annotated[Path, typer.Option(help="The folder for the model.")] = Path("model"),
    as_json: Json = False,
    **options: Any,
) -> None:
    """Audit a table, train a model on it, and say how good the model is."""
    training = hilum.train(table, out=out, **options)
    show(to_json(training.metrics) if as_json else training)
    say(f"The model is in {out}, and its report is {out / 'report.html'}.")
    say(f"The full report, which holds patient data, is in {out.resolve().name}.private beside it.")


@with_options(PredictOptions)
def predict(
    model: ModelFolder,
    table: Table,
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .tsv, .xlsx, .parquet or .jsonl file to write.")
    ] = None,
    overwrite: Annotated[bool, typer.Option("--overwrite", help=OVERWRITE_HELP)] = False,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Score new cases, with one output row per input row. Without --out, print CSV."""
    from hilum.tables.write import delimited
    from hilum.workflows.predict import stream_predictions

    terminal, count = sys.stdout, itertools.count()  # A progress bar replaces `sys.stdout`.
    scored = False

    def print_part(part: "pd.DataFrame") -> None:
        nonlocal scored
        scored = scored or bool((part["error"] == "").any())
        first = next(count) == 0
        if as_json:
            records = part.to_json(orient="records", double_precision=15)
            terminal.write(("[" if first else ",") + printable(records[1:-1]))
        elif out is None:
            terminal.write(delimited(part, header=first))

    prints_rows = terminal.isatty() and (as_json or out is None)
    rows = stream_predictions(
        model, table, out, print_part, options, overwrite=overwrite, bar=not prints_rows
    )
    if as_json:
        terminal.write("]\n")
    if out:
        say(f"Wrote {rows:,} rows to {out}.")
    if not scored:
        raise HilumError(f"No row of {table} could be scored. The column `error` says why.")


@with_options(EvaluateOptions)
def evaluate(model: ModelFolder, table: Table, as_json: Json = False, **options: Any) -> None:
    """Say how good a model is on a labelled table of new patients."""
    evaluation = hilum.evaluate(model, table, **options)
    show(to_json(evaluation.metrics) if as_json else evaluation)
