"""Columns that give the label away."""

from dataclasses import replace

import numpy as np

from hilum.checks.finding import (
    ACCURACY,
    Finding,
    Severity,
    leak_severity,
    patients_by_value,
    patients_in,
)
from hilum.cohort.cases import Cohort
from hilum.cohort.same_reading import SAME_READING
from hilum.cohort.schema import Schema
from hilum.prepare.leaking_columns import Cause, ColumnLeak, strongest_split
from hilum.prepare.leaks import Leaks, columns_to_drop
from hilum.tables.cells import counted, quoted

_DROPPED = "Training drops it. If it is truly known before the label is, restore it with --keep."
_KEPT = "It stays because of --keep. Make sure that it is known before the label is."
_RARE = (
    "It stays, since few patients have this outcome and the others may need it. Unless it is "
    "known before the label is, leave it out with --ignore."
)


def check_columns(
    questions: list[Cohort], leaks: list[Leaks], keep: tuple[str, ...]
) -> list[Finding]:
    """One finding per column, however many questions it answers."""
    by_name = {asked.task.label: asked for asked in questions}
    dropped = columns_to_drop(questions, leaks)
    found = {
        name: replace(leak, question=question)
        for question, each in zip(by_name, leaks, strict=True)
        for name, leak in each.columns.items()
    }
    return [
        _finding(
            by_name.get(leak.question, questions[0]),
            leak,
            _KEPT if name in keep else _DROPPED if name in dropped else _RARE,
        )
        for name, leak in (found | dropped).items()
    ] + _same_reading(questions[0].schema)


def _same_reading(schema: Schema) -> list[Finding]:
    """These were left out as the table was read, where their cells could still be seen."""
    if not (names := [each.name for each in schema.columns if each.reason == SAME_READING]):
        return []
    message = f"These look like {SAME_READING}, and are no inputs: {quoted(names, 20)}."
    return [
        Finding(
            kind="label-in-column",
            severity=Severity.NOTE,
            columns=names,
            message=message,
            public_message=message,
            remedy="Restore with --keep any that is known before the label is.",
            effect=len(names),
            measure="columns",
        )
    ]


def _finding(cohort: Cohort, leak: ColumnLeak, remedy: str) -> Finding:
    accuracy = leak.accuracy or strongest_split(cohort, leak.column)
    message = f"{leak.column!r} can give the label away: {leak.reason}"
    message += f" (balanced accuracy {accuracy:.2f})."
    measured = leak.cause in (Cause.VALUES, Cause.EMPTINESS)
    return Finding(
        kind="label-in-column",
        severity=leak_severity(accuracy) if measured and remedy == _DROPPED else Severity.WARNING,
        columns=[leak.column],
        message=message + _without_exception(cohort, leak),
        public_message=message,
        remedy=remedy,
        effect=accuracy,
        measure=ACCURACY,
        evidence={"values": _patients_by_value(cohort, leak)},
    )


def _without_exception(cohort: Cohort, leak: ColumnLeak) -> str:
    if leak.cases is None:
        return ""
    if not cohort.filled()[leak.column][leak.cases].any():
        values = "an empty cell"
    elif leak.column in cohort.texts:
        values = "a note"
    else:
        cells = np.unique((cohort.numbers | cohort.categories)[leak.column][leak.cases])
        values = quoted(cell if isinstance(cell, str) else f"{cell:g}" for cell in cells)
    return (
        f" That holds for the {counted(patients_in(cohort, leak.cases), 'patient')} with {values}."
    )


def _patients_by_value(cohort: Cohort, leak: ColumnLeak) -> dict[str, dict[str, int]]:
    cells = cohort.categories.get(leak.column)
    if cells is None:
        cells = np.where(cohort.filled()[leak.column], "(filled)", "")
    return patients_by_value(cohort, cells)
