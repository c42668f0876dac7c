"""The command that joins exports into a case table."""

from pathlib import Path
from typing import Annotated, Any

import typer

import hilum
from hilum.assembly.options import AssembleOptions
from hilum.cli.options import Json, show, with_options
from hilum.console import say
from hilum.files import to_json


def _source(description: str) -> Any:
    return typer.Option(help=description, rich_help_panel="Exports (each may be repeated)")


@with_options(AssembleOptions)
def assemble(
    dicom: Annotated[list[Path] | None, _source("A folder of DICOM files, at any depth.")] = None,
    images: Annotated[list[Path] | None, _source("A folder of pictures named by patient.")] = None,
    table: Annotated[
        list[Path] | None, _source("A table: long, wide, or one row per patient.")
    ] = None,
    notes: Annotated[list[Path] | None, _source("A folder of text files, or a table.")] = None,
    fhir: Annotated[list[Path] | None, _source("FHIR R4 in NDJSON or bundles.")] = None,
    omop: Annotated[list[Path] | None, _source("A folder of OMOP CDM tables.")] = None,
    out: Annotated[Path, typer.Option(help="The case table to write.")] = Path("cases.csv"),
    recipe: Annotated[
        Path | None, typer.Option(help="Join as an earlier run did, into the same columns.")
    ] = None,
    as_json: Json = False,
    **options: Any,
) -> None:
    """Join hospital exports into a case table, leaving out what was not yet known."""
    assembly = hilum.assemble(
        dicom=dicom,
        images=images,
        table=table,
        notes=notes,
        fhir=fhir,
        omop=omop,
        recipe=recipe,
        out=out,
        **options,
    )
    show(to_json(assembly.summary) if as_json else assembly)
    say(
        f"Wrote {out}. Beside it, {assembly.records_file(out).name} lists every record, and "
        f"{out.stem}.recipe.json repeats the join with --recipe."
    )
