"""The out-of-fold predictions as a table that can be joined to the user's own."""

import pandas as pd

from hilum.cohort.headers import AN_ID, reason_to_ignore
from hilum.cohort.schema import Column, Role
from hilum.validation.folds import OutOfFold
from hilum.validation.setup import Setup


def out_of_fold_table(setup: Setup, validated: OutOfFold) -> pd.DataFrame:
    """In the table's order. A header that hilum also writes gains the prefix `table_`."""
    cohort, table = setup.cohort, setup.reading.table
    first = {"row": cohort.lines, "patient": cohort.patients}
    results = {
        "group": cohort.groups + 1,
        "fold": validated.folds + 1,
        **cohort.task.label_columns(cohort.labels),
        **cohort.task.estimate_columns(validated.probabilities, validated.predictions),
    }
    taken, ids = {name.casefold() for name in (*first, *results, "repeat")}, {}
    for column in filter(_identifies, cohort.schema.columns):
        name = column.name
        if name == "patient" and column.role == Role.PATIENT:
            continue
        while name.casefold() in taken:
            name = f"table_{name}"
        taken.add(name.casefold())
        ids[name] = table.columns[column.name].take(cohort.rows).fill_null("").to_pylist()
    return pd.DataFrame(first | ids | results).sort_values("row", ignore_index=True)


def repeats_table(setup: Setup, repeats: list[OutOfFold]) -> pd.DataFrame:
    tables = {k: out_of_fold_table(setup, each) for k, each in enumerate(repeats, start=1)}
    return pd.concat(tables, names=["repeat"]).reset_index("repeat").reset_index(drop=True)


def _identifies(column: Column) -> bool:
    if column.role == Role.IGNORED:
        return AN_ID in (column.reason, reason_to_ignore(column.name))
    return column.role in (Role.PATIENT, Role.IMAGE)
