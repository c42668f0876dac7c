"""`explain`: why a model answers as it does, for one case or over a table."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilum.attribution.case import explain_case
from hilum.attribution.options import ExplainOptions
from hilum.attribution.table import explain_table
from hilum.cohort.load import Reading, read_new
from hilum.console import say
from hilum.errors import HilumError
from hilum.files import check_output, to_json, write_text
from hilum.methods.inputs import Inputs
from hilum.model.folder import ModelSource, load
from hilum.model.model import Model
from hilum.model.prediction import row_identifiers
from hilum.options import parse_options
from hilum.report.explanation import describe_case, describe_table, render_case, render_table
from hilum.report.notebook import framed
from hilum.tables.cells import counted
from hilum.tables.table import TableSource


@dataclass(frozen=True, repr=False)
class Explanation:
    data: dict[str, Any]
    """Of one case if it has a `row`, else of a table."""

    def __getitem__(self, key: str) -> Any:
        return self.data[key]

    def __repr__(self) -> str:
        return (describe_case if "row" in self.data else describe_table)(self.data)

    def _repr_html_(self) -> str:
        return framed(self.report(), "Explanation")

    def report(self) -> str:
        """The page, as HTML."""
        return (render_case if "row" in self.data else render_table)(self.data)

    def to_dict(self) -> dict[str, Any]:
        """The attributions, without the pictures that the page draws them on."""
        return _without_pictures(self.data)


def explain(
    model: ModelSource,
    table: TableSource,
    row: int | None = None,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Explanation:
    """Explains one row of `table`, counted from 1, or without `row` the model over the table.

    `out` gets the page, or the data if it ends in .json. The options are those of `hilum explain`.
    """
    chosen = parse_options(ExplainOptions, {"row": row, **options})
    if out is not None:
        check_output(Path(out), table)
    opened = load(model)
    reading = read_new(table, opened.table_schema, chosen)
    for notice in reading.notices:
        say(notice)
    choices = chosen.model_dump(include={"towards", "coverage", "prevalence"})
    if chosen.row is not None:
        explanation = Explanation(_of_row(opened, reading, chosen.row, choices))
    else:
        explanation = Explanation(_of_table(opened, reading, chosen.cases, choices))
    if out is not None:
        is_json = Path(out).suffix.lower() == ".json"
        write_text(to_json(explanation.to_dict()) if is_json else explanation.report(), Path(out))
    return explanation


def _of_row(model: Model, reading: Reading, row: int, choices: dict[str, Any]) -> dict[str, Any]:
    table = reading.table
    if row > len(table):
        raise HilumError(
            f"--row is {row}, and {table.name} has {counted(len(table), 'row')}. Rows count from "
            "1, the first under the header."
        )
    cohort = reading.cohort.take(np.array([row - 1]))
    for notice in model.unseen_values(cohort):
        say(notice)
    try:
        case = explain_case(model, Inputs(cohort), **choices)
    except HilumError as error:
        raise HilumError(f"--row {row} of {table.name} cannot be explained. {error}") from error
    typed = row_identifiers(table, model.table_schema)
    ids = {name: cells.iloc[row - 1] for name, cells in typed.items() if cells.iloc[row - 1]}
    return {"row": row, "ids": ids, **case}


def _of_table(model: Model, reading: Reading, most: int, choices: dict[str, Any]) -> dict[str, Any]:
    for notice in model.unseen_values(reading.cohort):
        say(notice)
    summary = explain_table(model, Inputs(reading.cohort), most, **choices)
    if failures := summary["failures"]:
        say(f"Left out, unscored: {counted(len(failures), 'row')}. {failures[0]['error']}")
    return summary


def _without_pictures(value: Any) -> Any:
    if isinstance(value, dict):
        is_picture = "map" in value and "jpeg" in value
        kept = (key for key in value if not (is_picture and key == "jpeg"))
        return {key: _without_pictures(value[key]) for key in kept}
    return list(map(_without_pictures, value)) if isinstance(value, list) else value
