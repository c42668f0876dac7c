"""`explain`: why a model answers as it does, for one case or over a table."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from hilum.attribution.case import explain_case
from hilum.attribution.options import ExplainOptions
from hilum.attribution.table import explain_table
from hilum.cohort.load import Reading, read_new
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.evaluation.verdict import verdict_keys
from hilum.files import check_output, to_json, write_text
from hilum.methods.inputs import Inputs
from hilum.model.folder import ModelSource, load
from hilum.model.model import Model
from hilum.model.prediction import row_identifiers
from hilum.model.verdict import verdict_of
from hilum.options import PathLike, parse_options
from hilum.report.explanation import describe_case, describe_table, render_case, render_table
from hilum.report.explanation_summary import summary_sentences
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


class _ExplainCommand(Command[P]):
    @staticmethod
    def function(
        model: ModelSource,
        table: TableSource,
        row: int | None = None,
        out: PathLike | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Explanation:
        """Explains a model's answer for one case, or the model over a table.

        Parameters
        ----------
        model
            A model, or the folder that `train` wrote.
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        row
            The case to explain, counted from 1. Without it, the whole table.
        out
            The HTML page to write, or the data if the name ends in .json.

        Returns
        -------
        Explanation
            The attributions, and the page that shows them.

        Examples
        --------
        >>> hilum.explain("model", "new.csv", row=3)["row"]
        3
        >>> hilum.explain("model", "new.csv", row=1000)
        Traceback (most recent call last):
        hilum.errors.HilumError: --row is 1000, and new.csv has ...
        """
        return _explain(model, table, out, parse_options(ExplainOptions, {"row": row, **options}))


explain = _ExplainCommand(ExplainOptions).function


def _explain(
    model: ModelSource, table: TableSource, out: PathLike | None, chosen: ExplainOptions
) -> Explanation:
    if out is not None:
        check_output(Path(out), table, overwrite=chosen.overwrite)
    opened = load(model).at_threshold(chosen.threshold)
    reading = read_new(table, opened.table_schema, chosen)
    for notice in reading.notices:
        say(notice)
    choices = chosen.model_dump(include={"towards", "coverage", "prevalence"})
    if chosen.row is not None:
        data = _of_row(opened, reading, chosen.row, choices)
    else:
        data = _of_table(opened, reading, chosen.cases, choices)
    explanation = Explanation(data | verdict_keys(verdict_of(opened).statements))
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
    try:
        case = explain_case(model, Inputs(cohort), **choices)
    except HilumError as error:
        raise HilumError(f"--row {row} of {table.name} cannot be explained. {error}") from error
    typed = row_identifiers(table, model.table_schema)
    ids = {name: cells.iloc[row - 1] for name, cells in typed.items() if cells.iloc[row - 1]}
    return {"row": row, "ids": ids, **case}


def _of_table(model: Model, reading: Reading, most: int, choices: dict[str, Any]) -> dict[str, Any]:
    summary = explain_table(model, Inputs(reading.cohort), most, **choices)
    if failures := summary["failures"]:
        say(f"Left out, unscored: {counted(len(failures), 'row')}.")
    return {"summary": summary_sentences(summary), **summary}


def _without_pictures(value: Any) -> Any:
    if isinstance(value, dict):
        is_picture = "map" in value and "jpeg" in value
        kept = (key for key in value if not (is_picture and key == "jpeg"))
        return {key: _without_pictures(value[key]) for key in kept}
    return list(map(_without_pictures, value)) if isinstance(value, list) else value
