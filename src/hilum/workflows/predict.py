"""`predict`: a table of new cases to a table of answers."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.command import Command, P
from hilum.console import say
from hilum.files import check_output
from hilum.model.folder import ModelSource, load
from hilum.model.options import PredictOptions
from hilum.options import PathLike
from hilum.outputs import running
from hilum.tables.table import TableSource
from hilum.tables.write import write_parts


class _PredictCommand(Command[P]):
    @staticmethod
    def function(
        model: ModelSource,
        table: TableSource,
        out: PathLike | None = None,
        overwrite: bool = False,
        *_: P.args,
        **options: P.kwargs,
    ) -> pd.DataFrame:
        """Scores new cases.

        Parameters
        ----------
        model
            A model, or the folder that `train` wrote.
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        out
            A .csv, .tsv, .xlsx, .parquet or .jsonl file to write as well.
        overwrite
            Replace a file at `out` that `predict` did not write. Never an input.

        Returns
        -------
        pandas.DataFrame
            One row per row of `table`, in order. `error` says why a row was not scored.

        Examples
        --------
        >>> answers = hilum.predict("model", "new.csv", coverage=0.8)
        >>> list(answers.filter(like="p_"))
        ['p_normal', 'p_pneumonia']
        >>> hilum.predict("model", "new.csv", coverage=2)
        Traceback (most recent call last):
        hilum.errors.HilumError: Option coverage...
        """
        parts: list[pd.DataFrame] = []
        stream_predictions(model, table, out, parts.append, options, overwrite=overwrite)
        return pd.concat(parts)


predict = _PredictCommand(PredictOptions).function


@running("predict")
def stream_predictions(
    model: ModelSource,
    table: TableSource,
    out: PathLike | None,
    receive: Callable[[pd.DataFrame], object],
    options: dict[str, Any],
    *,
    overwrite: bool = False,
    bar: bool = True,
) -> int:
    """Hands each part of the answers to `receive` and to `out`, and keeps none. Gives the rows."""
    if out is not None:
        check_output(Path(out).expanduser(), table, overwrite=overwrite)
    prediction = load(model).prediction(table, options)

    def passed_on() -> Iterator[pd.DataFrame]:
        for part in _counted(prediction.answers(bar=bar)):
            receive(part)
            yield part

    if out is None:
        deque(passed_on(), maxlen=0)
    else:
        write_parts(passed_on(), len(prediction), out)
    return len(prediction)


def _counted(parts: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
    """After the last part, says how many rows need a look."""
    rows = failed = unfamiliar = incomplete = undecided = 0
    first = ""
    for part in parts:
        errors = part["error"][part["error"] != ""]
        rows, failed = rows + len(part), failed + len(errors)
        unfamiliar += int(part["unfamiliar"].sum())
        incomplete += int(part["incomplete"].sum())
        undecided += int(part["undecided"].sum()) if "undecided" in part else 0
        first = first or next(iter(errors), "")
        yield part
    if failed:
        say(f"{failed} of {rows} rows could not be scored; see `error`. The first: {first}")
    if incomplete:
        say(f"{incomplete} of {rows} rows lack most of what the model relies on; see `incomplete`.")
    if unfamiliar:
        say(f"{unfamiliar} of {rows} rows are unlike the training data; see `unfamiliar`.")
    if undecided:
        say(f"{undecided} of {rows} rows are undecided between answers; see `prediction_set`.")
