"""`predict`: a table of new cases to a table of answers."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.cohort.table import TableSource
from hilum.cohort.write import write_table
from hilum.console import say
from hilum.files import check_output
from hilum.model.folder import ModelSource, load


def predict(
    model: ModelSource,
    table: TableSource,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """One row per row of `table`, in order, also written to `out` if it is given."""
    if out is not None:
        check_output(Path(out), table)
    answers = load(model).predict(table, **options)
    if failed := int((answers["error"] != "").sum()):
        first = answers["error"][answers["error"] != ""].iloc[0]
        say(f"{failed} of {len(answers)} rows could not be scored; see `error`. The first: {first}")
    if unfamiliar := int(answers["unfamiliar"].sum()):
        say(f"{unfamiliar} of {len(answers)} rows are unlike the training data; see `unfamiliar`.")
    if out is not None:
        write_table(answers, out)
    return answers
