"""A table to a cohort: to learn from, or as new cases for a trained model."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from hilum.cohort.cases import UNLABELLED, Cohort, Step
from hilum.cohort.describe import describe_roles
from hilum.cohort.inputs import FIELDS, Folders, input_reader
from hilum.cohort.new_cases import NewCases
from hilum.cohort.options import TableOptions
from hilum.cohort.patients import find_patient_column, read_patients, read_sites
from hilum.cohort.roles import infer_columns, named_columns
from hilum.cohort.schema import INPUT_ROLES, Role, Schema, Task
from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.tables.cells import counted, fold, quoted
from hilum.tables.dates import read_times
from hilum.tables.options import FileOptions
from hilum.tables.table import Table, TableSource, read_table
from hilum.tasks.labels import make_task, read_labels, refuse_joined_labels, spelled_finding

_NO_PATIENT_COLUMN = "No column names the patient, so each row is taken as one patient."


@dataclass(frozen=True)
class Reading:
    cohort: Cohort
    table: Table
    """The whole table; `cohort.rows` are positions in it."""
    notices: list[str]
    """Things to tell the user."""
    flow: list[Step]
    """The rows in the table, then what is left after each exclusion."""


def read_training(source: TableSource, options: TableOptions, *, strict: bool = True) -> Reading:
    """The labelled cases, with inferred roles. Without `strict`, small classes are kept."""
    table = read_table(source, options)
    notices = list(table.notices)
    named = named_columns(table, options)
    label, patient = named.header("label") or "", named.header("patient")
    finding = spelled_finding(table, label, options.finding) if options.finding else None
    if not finding:
        refuse_joined_labels(table, label)
    names = read_labels(table, label, finding, options.unlabelled, notices)
    patients, groups = read_patients(table, patient, notices, names)
    if patient is None:
        notices.append(f"{_NO_PATIENT_COLUMN} If one does, give --patient.")

    flow = [_step("Rows in the table", groups)]
    keep = names != ""
    if not keep.all():
        flow.append(_step("With a label", groups[keep]))
    sizes = pd.Series(groups[keep]).groupby(names[keep]).nunique().to_dict()
    small = {name: size for name, size in sizes.items() if strict and size < MIN_PATIENTS}
    usable = {name: size for name, size in sizes.items() if name not in small}
    if len(usable) < (2 if strict else 1):
        raise HilumError(
            f"{table.name}: {label!r} needs two classes of at least {MIN_PATIENTS} patients each, "
            f"and has {_sizes(sizes, 8) or 'no labels'}. Check --label, or add patients."
        )
    if small:
        notices.append(f"Left out, with fewer than {MIN_PATIENTS} patients: {_sizes(small, 30)}.")
        keep &= pd.Series(names).isin(usable).to_numpy()
        flow.append(_step(f"In a class of at least {MIN_PATIENTS} patients", groups[keep]))
    task = make_task(label, finding, usable, list(small), options)

    kept = table.filter(keep)
    folders = Folders(kept, options)
    columns, numbers = infer_columns(kept, named, folders.images, notices)
    schema = Schema(columns=tuple(columns), task=task)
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
        patients=patients[keep],
        groups=pd.factorize(groups[keep])[0],
        sites=read_sites(kept, named.header("site")),
        times=read_times(kept, time) if time else np.full(len(kept), np.nan),
        labels=_class_indices(names[keep], task),
        errors=np.full(len(kept), "", dtype=object),
        **inputs,
    )
    return Reading(cohort, table, notices, flow)


def read_new(
    source: TableSource, schema: Schema, options: FileOptions, *, labelled: bool = False
) -> Reading:
    """One case per row, each column read as it was in training."""
    table = read_table(source, options)
    cases = NewCases([table], schema, options, whole=True)
    found, notices = cases.headers, cases.notices
    cohort = cases.read(table)

    def header_of(role: Role) -> str | None:
        return next((found[name] for name in schema.names(role) if name in found), None)

    labels = np.full(len(table), UNLABELLED)
    if labelled:
        label = found.get(schema.task.label) or table.require(schema.task.label)
        labels = _known_labels(table, label, schema.task, notices)
    in_use = {found.get(name, "") for name in schema.names(Role.LABEL, Role.NUMBER, Role.CATEGORY)}
    patient = header_of(Role.PATIENT) or find_patient_column(table, in_use)
    if labelled and patient is None:
        notices.append(_NO_PATIENT_COLUMN)
    patients, groups = read_patients(table, patient, notices)
    sites = read_sites(table, header_of(Role.SITE))
    cohort = replace(cohort, patients=patients, groups=groups, sites=sites, labels=labels)
    return Reading(cohort, table, notices, [_step("Rows in the table", groups)])


def _known_labels(table: Table, header: str, task: Task, notices: list[str]) -> np.ndarray:
    if not task.finding:
        refuse_joined_labels(table, header)
    names = read_labels(table, header, task.finding, task.unlabelled, notices)
    labels = _class_indices(names, task)
    unknown = names[(labels == UNLABELLED) & (names != "")]
    if len(unknown):
        notices.append(
            f"The model does not know the class of {counted(len(unknown), 'row')}, taken as "
            f"unlabelled: {quoted(unknown, 10)}."
        )
    return labels


def _class_indices(names: np.ndarray, task: Task) -> np.ndarray:
    index = {fold(name): position for position, name in enumerate(task.classes)}
    codes, different = pd.factorize(names)
    return np.array([index.get(fold(name), UNLABELLED) for name in different])[codes]


def _raise_faults(table: Table, header: str, causes: dict[int, str]) -> None:
    if causes:
        row = min(causes)
        count = f"This holds for {counted(len(causes), 'row')} of {len(table):,}."
        raise HilumError(f"{table.where(header, row)}: {causes[row]} {count}")


def _step(description: str, groups: np.ndarray) -> Step:
    return Step(description, len(groups), count_patients(groups))


def _sizes(patients: dict[str, int], limit: int) -> str:
    largest = sorted(patients, key=lambda name: -patients[name])
    shown = ", ".join(f"{quoted([name])} ({patients[name]})" for name in largest[:limit])
    return shown + (f" and {len(largest) - limit} more" if len(largest) > limit else "")
