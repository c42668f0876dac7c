"""Columns that give the label away."""

import numpy as np

from hilum.checks.finding import (
    ACCURACY,
    MOST_ROWS,
    Finding,
    Severity,
    leak_severity,
)
from hilum.cohort.cases import Cohort
from hilum.prepare.leaking_columns import Cause, ColumnLeak, strongest_split
from hilum.prepare.separation import class_weights, level_table


def check_columns(
    cohort: Cohort, leaks: dict[str, ColumnLeak], keep: tuple[str, ...]
) -> list[Finding]:
    return [_finding(cohort, leak, name in keep) for name, leak in leaks.items()]


def _finding(cohort: Cohort, leak: ColumnLeak, kept: bool) -> Finding:
    accuracy = leak.accuracy or strongest_split(cohort, leak.column)
    message = f"{leak.column!r} can give the label away: {leak.reason}"
    message += f" (balanced accuracy {accuracy:.2f})."
    remedy = "Training drops it. If it is truly known before the label is, restore it with --keep."
    if kept:
        remedy = "It stays because of --keep. Make sure that it is known before the label is."
    by_name = leak.cause is Cause.NAME
    return Finding(
        kind="label-in-column",
        severity=Severity.WARNING if kept or by_name else leak_severity(accuracy),
        columns=[leak.column],
        message=message,
        public_message=message,
        remedy=remedy,
        effect=accuracy,
        measure=ACCURACY,
        evidence={"values": _patients_by_value(cohort, leak)},
    )


def _patients_by_value(cohort: Cohort, leak: ColumnLeak) -> dict[str, dict[str, float]]:
    cells = cohort.categories.get(leak.column)
    if cells is None:
        cells = np.where(cohort.filled()[leak.column], "(filled)", "")
    values, table = level_table(cells, class_weights(cohort))
    return {
        str(value) or "(empty)": dict(zip(cohort.classes, patients, strict=True))
        for value, patients in zip(values[:MOST_ROWS], table.round(1).tolist(), strict=False)
    }
