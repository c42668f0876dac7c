"""Checks of the table's bookkeeping: ids, labels over time, file names and class sizes."""

import re
from pathlib import Path

import numpy as np

from hilum.checks.finding import (
    ACCURACY,
    PATIENTS,
    Finding,
    Severity,
    patients_in,
    public_patients,
    row_numbers,
)
from hilum.checks.visits import only_turns_on
from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Role
from hilum.prepare.leaking_words import leaking_words
from hilum.prepare.lexicon import name_tokens
from hilum.prepare.separation import class_weights
from hilum.privacy import MIN_PATIENTS
from hilum.tables.cells import counted, quoted
from hilum.tasks.protocol import Task

FEW_PATIENTS = 20

_SEX_HEADERS = {"sex", "gender", "geschlecht", "sexe", "sexo", "性"}
_SEXES = dict.fromkeys(("m", "male", "man", "男", "男性"), 1.0) | dict.fromkeys(
    ("f", "female", "woman", "w", "女", "女性"), 2.0
)


def check_labels(asked: Cohort, task: Task) -> list[Finding]:
    """For one of the questions of `task`."""
    return [*_changing_labels(asked, task), *_file_names(asked), *_class_sizes(asked)]


def check_ids(cohort: Cohort) -> list[Finding]:
    findings = []
    for column, cells in (cohort.categories | cohort.numbers).items():
        named = not _SEX_HEADERS.isdisjoint(name_tokens(column))
        if not (named or _spells_sexes(cells)) or len(np.unique(cells)) > 8:
            continue
        if column in cohort.categories:
            cells = np.array([_SEXES.get(cell, _code(cell)) for cell in cells])
        if (cases := _varying(cohort, cells)).any():
            remedy = "One id may stand for two people. Correct the id or the sex in these rows."
            what = "One id has two sexes"
            findings.append(
                _of_patients(cohort, cases, "id-conflict", Severity.WARNING, column, what, remedy)
            )
    return findings


def _spells_sexes(cells: np.ndarray) -> bool:
    return cells.dtype == object and set(map(_SEXES.get, set(cells) - {""})) == {1.0, 2.0}


def _code(cell: str) -> float:
    return float(cell) if cell in ("0", "1", "2") else np.nan


def _changing_labels(cohort: Cohort, task: Task) -> list[Finding]:
    if not (cases := _varying(cohort, cohort.labels[:, 0])).any():
        return []
    severity, what = Severity.NOTE, "The label changes between visits"
    remedy = "Nothing, if these patients did change. All of a patient's visits share a fold."
    # An event by a horizon is a forecast, though it too turns on as the event comes nearer.
    if not task.forecasts and only_turns_on(cohort.take(cases & cohort.labelled)):
        severity, what = Severity.WARNING, "The label only turns on from visit to visit"
        remedy = (
            "If it says what has happened so far, the score is for recognising the present state, "
            "not for a forecast. To forecast, give --visit first --ever, which labels each "
            "patient's first visit by what happened later."
        )
    label = cohort.schema.task.label
    return [_of_patients(cohort, cases, "label-changes", severity, label, what, remedy)]


def _varying(cohort: Cohort, values: np.ndarray) -> np.ndarray:
    """The cases of patients who have more than one value."""
    lowest, highest = np.full((2, cohort.groups.max() + 1), np.nan)
    np.fmin.at(lowest, cohort.groups, values)
    np.fmax.at(highest, cohort.groups, values)
    return (lowest < highest)[cohort.groups]


def _of_patients(
    cohort: Cohort,
    cases: np.ndarray,
    kind: str,
    severity: Severity,
    column: str,
    what: str,
    remedy: str,
) -> Finding:
    patients = patients_in(cohort, cases)
    ids = quoted(list(dict.fromkeys(cohort.patients[cases])), 6)
    return Finding(
        kind=kind,
        severity=severity,
        columns=[*cohort.schema.names(Role.PATIENT), column],
        message=f"{what}, for {counted(patients, 'patient')}: {ids}.",
        public_message=f"{what}, for {public_patients(patients)}.",
        remedy=remedy,
        effect=patients,
        measure=PATIENTS,
        evidence={"rows": row_numbers(cohort, cases)},
    )


def _file_names(cohort: Cohort) -> list[Finding]:
    findings = []
    for column, sources in cohort.images.items():
        names = list(map(_name_words, sources))
        weights = class_weights(cohort) * np.array(list(map(bool, names)))[:, None]
        if not (leaks := leaking_words(names, weights)):
            continue
        words, accuracy = [leak.word for leak in leaks], leaks[0].accuracy
        told = f"The file names in {column!r} give the label (balanced accuracy {accuracy:.2f})"
        findings.append(
            Finding(
                kind="label-in-file-name",
                severity=Severity.NOTE,
                columns=[column],
                message=f"{told}, by {quoted(words, 6)}.",
                public_message=f"{told}.",
                remedy=(
                    "File names are never inputs, but the classes may have been collected apart. "
                    "Rename the files before anyone reads them blind."
                ),
                effect=accuracy,
                measure=ACCURACY,
                evidence={"words": words},
            )
        )
    return findings


def _name_words(source: Path | bytes | None) -> set[str]:
    if not isinstance(source, Path):
        return set()
    return set(re.findall(r"[^\W\d_]+", f"{source.parent.name} {source.stem}".casefold()))


def _class_sizes(cohort: Cohort) -> list[Finding]:
    task = cohort.schema.task
    sizes = {
        name: patients_in(cohort, cohort.class_indices == label)
        for label, name in enumerate(cohort.classes)
    }
    usable = sum(size >= MIN_PATIENTS for size in sizes.values())
    few = {name: size for name, size in sizes.items() if size < FEW_PATIENTS or usable < 2}
    if not few:
        return []
    kind, severity = "small-class", Severity.NOTE
    what = f"A class has fewer than {FEW_PATIENTS} patients, so its metrics are imprecise"
    if usable < 2:
        kind, severity = "one-class" if len(sizes) == 1 else kind, Severity.ERROR
        what = f"A model needs two classes of at least {MIN_PATIENTS} patients"
        what = f"There is only one class. {what}" if len(sizes) == 1 else what
    elif usable < len(sizes):
        severity = Severity.WARNING
        what = f"A class has fewer than {MIN_PATIENTS} patients, and training leaves it out"
    listing = ", ".join(f"{name} ({counted(size, 'patient')})" for name, size in few.items())
    return [
        Finding(
            kind=kind,
            severity=severity,
            columns=[task.label],
            message=f"{what}: {listing}.",
            public_message=f"{what}.",
            remedy="Check --label, add patients, or merge classes that belong together.",
            effect=min(few.values()),
            measure=PATIENTS,
        )
    ]
