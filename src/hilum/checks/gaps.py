"""Values that a table lacks: mostly empty records, and codes that stood for missing values."""

import numpy as np

from hilum.checks.finding import (
    PATIENTS,
    Finding,
    Severity,
    patients_in,
    public_patients,
    row_numbers,
)
from hilum.cohort.cases import Cohort
from hilum.privacy import count_patients
from hilum.tables.cells import counted, quoted

_BASIC = 0.95
"""A field that this share of the cases has, such as age, says nothing of how full a record is."""
_FEWEST_FIELDS = 3
_MOSTLY_EMPTY = 0.75


def check_gaps(cohort: Cohort) -> list[Finding]:
    return [*_empty_records(cohort), *_codes(cohort)]


def _empty_records(cohort: Cohort) -> list[Finding]:
    filled = cohort.filled()
    fields = [*cohort.numbers, *cohort.categories]
    sparse = [name for name in fields if filled[name].mean() < _BASIC]
    measured = [name for name in sparse if name in cohort.numbers]
    names = measured if len(measured) >= _FEWEST_FIELDS else sparse
    if len(names) < min(_FEWEST_FIELDS, max(len(fields) / 2, 1)):
        return []
    has = np.array([filled[name] for name in names])
    bare = has.sum(axis=0) == 0
    absent = 1 - np.mean([filled[name].mean() for name in fields])
    if bare.mean() > 0.5:
        patients = patients_in(cohort, bare)
        what = f"{bare.mean():.0%} of the cases, from {{}}, have none of {{}}"
    elif absent > _MOSTLY_EMPTY:
        patients = count_patients(cohort.groups)
        what = f"{absent:.0%} of the fields' values are absent among {{}}, most of them in {{}}"
    else:
        return []
    columns = f"{counted(len(names), 'field')} ({quoted(names)})"
    message = f"{what.format(public_patients(patients), columns)}. The score says little of those."
    return [
        Finding(
            kind="mostly-missing",
            # An image or a note can carry a model whose record is bare.
            severity=Severity.NOTE if cohort.images or cohort.texts else Severity.WARNING,
            columns=names,
            message=message,
            public_message=message,
            remedy="Check that the export and its joins are whole. If the gaps are real, read the "
            "score among the complete cases, or keep only the cases that were measured.",
            effect=patients,
            measure=PATIENTS,
            evidence={"rows": row_numbers(cohort, bare)},
        )
    ]


def _codes(cohort: Cohort) -> list[Finding]:
    if not cohort.unfamiliar:
        return []
    stored, cases = cohort.schema.descriptions, np.any(list(cohort.unfamiliar.values()), axis=0)
    codes = {name: ", ".join(stored[name].missing_codes) for name in cohort.unfamiliar}
    columns = [
        f"{name!r} ({counted(int(cells.sum()), 'cell')}{codes[name] and f': {codes[name]}'})"
        for name, cells in cohort.unfamiliar.items()
    ]
    taken = "Codes for a missing value, or impossible values, were taken as missing in"
    patients = patients_in(cohort, cases)
    return [
        Finding(
            kind="missing-codes",
            severity=Severity.NOTE,
            columns=list(cohort.unfamiliar),
            message=f"{taken} {', '.join(columns)}.",
            public_message=f"{taken} the records of {public_patients(patients)}.",
            remedy="Name any other codes with --missing. If a far value is true, keep it with "
            "--accept.",
            effect=patients,
            measure=PATIENTS,
            evidence={"rows": row_numbers(cohort, cases)},
        )
    ]
