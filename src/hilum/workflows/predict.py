"""`predict`: a table of new cases to a table of answers."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.console import say
from hilum.files import check_output
from hilum.model.folder import ModelSource, load
from hilum.model.options import PredictOptions
from hilum.model.prediction import Prediction
from hilum.options import parse_options
from hilum.tables.table import TableSource
from hilum.tables.write import write_parts

Output = str | os.PathLike[str] | None


def predict(
    model: ModelSource, table: TableSource, out: Output = None, **options: Any
) -> pd.DataFrame:
    """One row per row of `table`, in order, also written to `out` if it is given."""
    parts: list[pd.DataFrame] = []
    stream_predictions(model, table, out, parts.append, options)
    return pd.concat(parts)


def stream_predictions(
    model: ModelSource,
    table: TableSource,
    out: Output,
    receive: Callable[[pd.DataFrame], object],
    options: dict[str, Any],
    *,
    bar: bool = True,
) -> int:
    """Hands each part of the answers to `receive` and to `out`, and keeps none. Gives the rows."""
    if out is not None:
        check_output(Path(out).expanduser(), table)
    prediction = Prediction(load(model), table, parse_options(PredictOptions, options))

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
    rows = failed = unfamiliar = 0
    first = ""
    for part in parts:
        errors = part["error"][part["error"] != ""]
        rows, failed = rows + len(part), failed + len(errors)
        unfamiliar += int(part["unfamiliar"].sum())
        first = first or next(iter(errors), "")
        yield part
    if failed:
        say(f"{failed} of {rows} rows could not be scored; see `error`. The first: {first}")
    if unfamiliar:
        say(f"{unfamiliar} of {rows} rows are unlike the training data; see `unfamiliar`.")
