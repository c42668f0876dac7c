"""A table to a cohort: to learn from, or as new cases for a trained model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hilum.cohort.annotations import one_row_per_image
from hilum.cohort.cases import Cohort, FlowStep
from hilum.cohort.describe import describe_roles
from hilum.cohort.eligibility import eligible, eligible_new, outcome_in
from hilum.cohort.eligibility_options import EligibilityOptions
from hilum.cohort.header_row import require_header_row
from hilum.cohort.headers import AN_ID
from hilum.cohort.ids import as_id
from hilum.cohort.inputs import FIELDS, Folders, input_reader
from hilum.cohort.new_cases import NewCases
from hilum.cohort.options import TableOptions
from hilum.cohort.order import numbered
from hilum.cohort.patients import find_patient_column, read_patients
from hilum.cohort.roles import infer_columns, named_columns, with_found
from hilum.cohort.schema import INPUT_ROLES, Column, Role, Schema
from hilum.cohort.sites import read_sites
from hilum.cohort.training_codes import without_codes
from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.tables.cells import counted, mapped
from hilum.tables.dates import read_times
from hilum.tables.headers import match_headers
from hilum.tables.options import FileOptions
from hilum.tables.stray_rows import summary_notice, summary_rows
from hilum.tables.table import Table, TableSource, read_table
from hilum.tasks.protocol import UNLABELLED
from hilum.tasks.registry import task_in

_NO_PATIENT_COLUMN = "No column names the patient, so each row is taken as one patient."


@dataclass(frozen=True)
class Reading:
    cohort: Cohort
    table: Table
    """The table's eligible rows; `cohort.rows` are positions in it."""
    notices: list[str]
    """Things to tell the user."""
    flow: list[FlowStep]
    """The rows in the table, then what is left after each exclusion."""


def read_training(source: TableSource, options: TableOptions, *, strict: bool = True) -> Reading:
    """The labelled cases, with inferred roles. Without `strict`, small classes are kept."""
    table = _cases_in(source, options)
    require_header_row(table)
    table = one_row_per_image(table, options.label)
    notices = list(table.notices)
    named = named_columns(table, options)
    label, patient = named.header("label") or "", named.header("patient")
    taken = {header for header, by in named.options.items() if by != "ignore"}
    patients = read_patients(
        table, patient, notices, label=label, taken=taken, certain=bool(options.patient)
    )
    whole, headers = table, named.headers("label")

    def outcome() -> tuple[str, np.ndarray]:
        return outcome_in(whole, task_in(whole, headers, options), label, options)

    defined = eligible(whole, patients, options, outcome, notices)
    table, patients, flow = defined.table, defined.patients, defined.flow
    task = task_in(table, headers, options)
    labels = task.read(table, task.columns, notices)
    groups, named = patients.groups, with_found(table, named, patients, notices)
    if not patients.ids.any():
        notices.append(f"{_NO_PATIENT_COLUMN} If one does, give --patient.")

    labelled = task.strata(labels) != UNLABELLED
    if not labelled.all():
        flow.append(_step("With a label", groups[labelled]))
    task, labels = task.narrowed(table, labels, groups, options, notices, strict=strict)
    keep = task.strata(labels) != UNLABELLED
    if (keep != labelled).any():
        flow.append(_step(f"In a class of at least {MIN_PATIENTS} patients", groups[keep]))

    kept = table.filter(keep)
    folders = Folders(kept, options)
    columns, numbers = infer_columns(kept, named, folders.images, notices)
    open_ = {name: each.values for name, each in numbers.items() if name not in named.kept}
    coded = {c.name for c in columns if c.role == Role.CATEGORY} - named.kept
    categories = replace(kept, columns={name: kept.columns[name] for name in coded})
    relatives = task.relatives(labels[keep], open_, categories)
    for place, column in enumerate(columns):
        if reason := relatives.get(column.name):
            columns[place] = Column(name=column.name, role=Role.IGNORED, reason=reason)
    schema = Schema(columns=tuple(columns), task=task, eligibility=defined.definition)
    if not schema.names(*INPUT_ROLES) and strict:
        raise HilumError(
            f"{table.name} has no column to learn from. Name one with --image, --text or --keep. "
            f"The roles found:\n{describe_roles(schema)}"
        )
    inputs: dict[str, Any] = {name: {} for name in FIELDS.values()}
    for column in columns:
        if column.role in FIELDS:
            reader = input_reader(column, column.name, folders, notices)
            reader.survey_whole(kept, numbers.get(column.name))
            reader.settle()
            inputs[FIELDS[column.role]][column.name], causes = reader.read(kept)
            _raise_faults(kept, column.name, causes)
    time = table.require(options.time) if options.time else None
    cohort = Cohort(
        schema=schema,
        rows=np.flatnonzero(keep),
        lines=kept.lines,
        patients=patients.ids[keep],
        groups=groups[keep],
        sites=read_sites(kept, named.header("site")),
        times=read_times(kept, time) if time else np.full(len(kept), np.nan),
        labels=labels[keep],
        errors=np.full(len(kept), "", dtype=object),
        other_ids=_other_ids(kept, schema),
        **inputs,
    )
    id_order = np.where(cohort.patients != "", patients.codes[keep], -1)
    cohort = without_codes(numbered(cohort, id_order), options, notices)
    return Reading(cohort, table, notices, flow)


def read_new(
    source: TableSource,
    schema: Schema,
    options: FileOptions,
    *,
    labelled: bool = False,
    eligibility: EligibilityOptions | None = None,
) -> Reading:
    """One case per row, each column read as it was in training."""
    table = _cases_in(source, options) if labelled else read_table(source, options)
    table = one_row_per_image(table, schema.task.columns if labelled else ())
    table, flow, told = eligible_new(table, schema, eligibility) if labelled else (table, [], [])
    cases = NewCases([table], schema, options, whole=True)
    found, notices = cases.headers, cases.notices
    notices += told
    cohort = cases.read(table)

    def header_of(role: Role) -> str | None:
        return next((found[name] for name in schema.names(role) if name in found), None)

    labels, outcomes = cohort.labels, [found.get(name) for name in schema.task.columns]
    if labelled:
        outcomes[:] = headers = schema.task.headers_in(table, found, notices)
        labels = schema.task.read(table, headers, notices)
    in_use = {found.get(name, "") for name in schema.names(Role.LABEL, Role.NUMBER, Role.CATEGORY)}
    patient = header_of(Role.PATIENT) or find_patient_column(table, in_use)
    taken = {found.get(name, "") for name in schema.names(Role.LABEL, Role.SITE, *INPUT_ROLES)}
    # The labels of a target are no part of adapting to it, even to tell who is who.
    label, unseen = (outcomes[0], []) if labelled else (None, outcomes)
    cells = replace(table, columns={h: c for h, c in table.columns.items() if h not in unseen})
    patients = read_patients(cells, patient, notices, label=label, taken=taken)
    if labelled and not patients.ids.any():
        notices.append(_NO_PATIENT_COLUMN)
    sites = read_sites(table, header_of(Role.SITE))
    cohort = replace(
        cohort, patients=patients.ids, groups=patients.groups, sites=sites, labels=labels
    )
    cohort = replace(cohort, other_ids=_other_ids(table, schema))
    cohort = numbered(cohort, np.where(patients.ids != "", patients.codes, -1))
    return Reading(cohort, table, notices, flow or [_step("Rows in the table", cohort.groups)])


def _cases_in(source: TableSource, options: FileOptions) -> Table:
    """Without the totals that only their sums give away, or that a DataFrame has kept."""
    table = read_table(source, options)
    if rows := summary_rows(list(table.columns.values())):
        notices = [*table.notices, summary_notice(table.lines[rows].tolist())]
        return replace(table.filter(~np.isin(np.arange(len(table)), rows)), notices=notices)
    return table


def _raise_faults(table: Table, header: str, causes: dict[int, str]) -> None:
    if causes:
        row = min(causes)
        count = f"This holds for {counted(len(causes), 'row')} of {len(table):,}."
        raise HilumError(f"{table.where(header, row)}: {causes[row]} {count}")


def _other_ids(table: Table, schema: Schema) -> dict[str, np.ndarray]:
    if schema.names(Role.PATIENT):
        return {}
    names = [column.name for column in schema.columns if column.reason == AN_ID]
    found = match_headers(names, table.columns)
    return {name: mapped(table.columns[header], as_id) for name, header in found.items()}


def _step(description: str, groups: np.ndarray) -> FlowStep:
    return FlowStep(description, len(groups), count_patients(groups))
