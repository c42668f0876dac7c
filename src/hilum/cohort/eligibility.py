"""Defining the cohort: `--where`, `--visit`, then `--ever`, each a step in the flow of cases."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from hilum.cohort.cases import FlowStep
from hilum.cohort.eligibility_options import EligibilityOptions
from hilum.cohort.guess import glance_at, most, sample_of
from hilum.cohort.patients import Patients, find_patient_column, read_patients
from hilum.cohort.roles import THE_TIME
from hilum.cohort.schema import INPUT_ROLES, Role, Schema
from hilum.cohort.where import Where
from hilum.errors import HilumError
from hilum.privacy import count_patients
from hilum.tables.cells import counted, quoted
from hilum.tables.dates import looks_like_date, read_times
from hilum.tables.headers import match_headers
from hilum.tables.table import Table
from hilum.tasks.class_names import named_class, positive_class
from hilum.tasks.classes import Classes
from hilum.tasks.options import TaskOptions
from hilum.tasks.protocol import Task

DEFINED_BY = "The model was trained on a cohort defined by"
STRAY_DATES = 0.1
"""The proportion of steps from visit to visit that may go back in time, as slips of typing."""

Outcome = Callable[[], tuple[str, np.ndarray]]
"""The label's header, and for each row 1 where the outcome holds, 0 where not, or NaN."""


@dataclass
class Eligible:
    """The rows that are left of a table. With `--ever`, their label cells are rewritten."""

    table: Table
    patients: Patients
    flow: list[FlowStep] = field(default_factory=list)
    definition: tuple[str, ...] = ()
    """The options, as they may be stored and sent."""


class _Rows:
    def __init__(self, table: Table, groups: np.ndarray) -> None:
        self.name, self.groups, self.kept = table.name, groups, np.ones(len(table), bool)
        self.flow = [FlowStep("Rows in the table", len(groups), count_patients(groups))]

    def keep(self, rows: np.ndarray, description: str, *, always: bool = False) -> None:
        kept = self.kept & rows
        if not kept.any():
            raise HilumError(
                f"{self.name} has no case left at the step “{description}”, of "
                f"{counted(self.kept.sum(), 'row')} before it. Check --where, --visit and --ever."
            )
        if always or (kept != self.kept).any():
            self.flow.append(
                FlowStep(description, int(kept.sum()), count_patients(self.groups[kept]))
            )
        self.kept = kept

    def per_patient(self, values: np.ndarray, summary: str) -> np.ndarray:
        return pd.Series(values).groupby(self.groups).transform(summary).to_numpy()


def eligible(
    table: Table,
    patients: Patients,
    options: EligibilityOptions,
    outcome: Outcome,
    notices: list[str],
) -> Eligible:
    """`patients` are those of the whole table, whose every row `--ever` looks at."""
    rows, definition = _Rows(table, patients.groups), []
    for text in options.where:
        where = Where(text, table, options.missing, notices)
        matches, public = where.matches(), where.public_text(rows.groups)
        rows.keep(matches.meets | matches.fails, f"With a value of {' and '.join(where.headers)}")
        rows.keep(matches.meets, f"Where {public}", always=True)
        definition.append(f'--where "{public}"')
    if options.visit or options.ever:
        times = _times(table, patients, options, notices)
        alone = rows.per_patient(times, "size") == 1
        rows.keep(alone | ~np.isnan(times), "With a time")
        if options.visit:
            _one_visit(rows, times, options.visit)
            definition.append(f"--visit {options.visit}")
        if options.ever:
            times = np.where(alone, 0, times)
            table = _labelled_by_later(table, rows, times, outcome, options, notices)
            definition.append("--ever")
    if definition:
        steps = (
            f"  {s.description}: {counted(s.cases, 'row')}, {counted(s.patients, 'patient')}"
            for s in rows.flow
        )
        notices.append("\n".join(["The cohort:", *steps]))
    left = replace(patients, ids=patients.ids[rows.kept], codes=patients.codes[rows.kept])
    return Eligible(table.filter(rows.kept), left, rows.flow, tuple(definition))


def _times(
    table: Table, patients: Patients, options: EligibilityOptions, notices: list[str]
) -> np.ndarray:
    if not patients.ids.any():
        raise HilumError(
            f"--visit and --ever need to know whose each row is, and no column of {table.name} "
            "names the patient. Give --patient."
        )
    if options.time:
        return read_times(table, table.require(options.time))
    if header := _dates_out_of_order(table, patients.groups):
        raise HilumError(
            f"By {header!r}, the rows of {table.name} are not each patient's oldest first, so "
            f'--visit and --ever would take the wrong visit. Give --time "{header}".'
        )
    notices.append("Each patient's visits are taken in the file's order. --time orders them.")
    return np.arange(len(table), dtype=float)


def _dates_out_of_order(table: Table, groups: np.ndarray) -> str | None:
    """A column of dates that contradicts the file's order, unless another one bears it out."""
    backwards = {}
    for header, cells in table.columns.items():
        if most(glance_at(sample_of(cells)), looks_like_date):
            with suppress(HilumError):
                steps = pd.Series(read_times(table, header)).groupby(groups).diff().dropna()
                if steps.any():
                    backwards[header] = (steps[steps != 0] < 0).mean()
    best = min(backwards, key=backwards.__getitem__, default=None)
    return best if best and backwards[best] > STRAY_DATES else None


def _one_visit(rows: _Rows, times: np.ndarray, which: str) -> None:
    """Of visits at one time, the file's order decides."""
    order = np.flatnonzero(rows.kept)[np.argsort(times[rows.kept], kind="stable")]
    order = order if which == "first" else order[::-1]
    chosen = np.zeros(len(times), bool)
    chosen[order[np.unique(rows.groups[order], return_index=True)[1]]] = True
    rows.keep(chosen, f"The {which} visit of each patient", always=True)


def _labelled_by_later(
    table: Table,
    rows: _Rows,
    times: np.ndarray,
    outcome: Outcome,
    options: EligibilityOptions,
    notices: list[str],
) -> Table:
    header, holds = outcome()
    undated = rows.per_patient((holds == 1) & np.isnan(times), "max")
    rows.keep(~undated, "Whose outcome, if any, has a time")
    onset = rows.per_patient(np.where(holds == 1, times, np.inf), "min")
    rows.keep(
        times < onset, "Without the outcome so far, and labelled by later visits", always=True
    )
    followed = times < rows.per_patient(np.where(np.isnan(holds), -np.inf, times), "max")
    if not (rows.kept & np.isfinite(onset)).any():
        raise HilumError(
            f"--ever finds no case in {table.name} whose outcome comes at a later visit. It needs "
            f"a {header!r} that says what holds at each visit, and --time or the oldest row first."
        )
    if options.followed:
        rows.keep(followed, "With a later visit")
    elif lost := int((rows.kept & ~followed & (holds == 0)).sum()):
        notices.append(
            f"--ever takes {counted(lost, 'case')} with no later labelled visit as never having "
            "the outcome. If they were lost to follow-up, leave them out with --followed."
        )
    # A case takes the cell of a later row, which is then read like any other label.
    source = rows.per_patient(np.where(holds == 1, np.arange(len(table)), -1), "max")
    source = np.where((holds == 0) & (source >= 0), source, np.arange(len(table)))
    return replace(table, columns=table.columns | {header: table.columns[header].take(source)})


def outcome_in(
    table: Table, task: Task, header: str, options: TaskOptions | None = None
) -> tuple[str, np.ndarray]:
    """An `Outcome`: of a trained task, or with `options` of one that was just found."""
    if not isinstance(task, Classes):
        task.refuse("--ever")
    if len(classes := list(task.classes)) != 2:
        raise HilumError(
            f"--ever needs a label of two classes, and {header!r} has {quoted(classes, 6)}. Name "
            "the outcome with --finding, or join classes with --label-as."
        )
    positives = {task.positive}
    if options:  # The outcome must not be guessed from which class is rarer.
        sizes = (dict(zip(classes, each, strict=True)) for each in ((1, 2), (2, 1)))
        order = list(options.order) or classes
        positives = {positive_class(header, order, each, task.finding, options) for each in sizes}
    if len(positives) > 1:
        raise HilumError(f"--ever needs the outcome: name one of {quoted(classes)} by --positive.")
    positive = classes.index(named_class(str(positives.pop()), classes, "--order"))
    indices = task.read(table, [header], [])[:, 0]
    return header, np.where(np.isnan(indices), np.nan, indices == positive)


def eligible_new(
    table: Table, schema: Schema, options: EligibilityOptions | None
) -> tuple[Table, list[FlowStep], list[str]]:
    """For a trained model: the rows left, their flow if any option was given, and notices."""
    if not options or not (options.where or options.visit or options.ever):
        return table, [], _other_definition(schema.eligibility, ())
    notices: list[str] = []
    found = match_headers([column.name for column in schema.columns], table.columns)
    label = schema.task.headers_in(table, found, [])[0]
    taken = {found.get(name, "") for name in schema.names(Role.LABEL, Role.SITE, *INPUT_ROLES)}
    named = [found[name] for name in schema.names(Role.PATIENT) if name in found]
    header = named[0] if named else find_patient_column(table, taken)
    patients = read_patients(table, header, [], label=label, taken=taken)
    for column in schema.columns:
        if column.reason == THE_TIME and not options.time:
            options = options.model_copy(update={"time": found.get(column.name)})
    left = eligible(
        table, patients, options, lambda: outcome_in(table, schema.task, label), notices
    )
    return left.table, left.flow, notices + _other_definition(schema.eligibility, left.definition)


def _other_definition(trained: tuple[str, ...], here: tuple[str, ...]) -> list[str]:
    """A notice, if the model's cohort was defined in a way that these cases were not."""
    given = {"".join(each.split()).casefold() for each in here}
    lacking = [each for each in trained if "".join(each.split()).casefold() not in given]
    if not lacking:
        return []
    said = (
        f"{DEFINED_BY} {' '.join(lacking)}, and this table was "
        "not. Unless it holds only such cases, define it in the same way."
    )
    if "--ever" in lacking:
        said += " The model forecasts the outcome, so the labels must say what came later."
    return [said]
