"""One thing that would make a score misleading."""

from enum import StrEnum
from typing import Any

import numpy as np
from pydantic import BaseModel, ConfigDict

from hilum.cohort.cases import Cohort
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.class_metrics import patients_in as patients_by_cell

PATIENTS = "patients"
ACCURACY = "balanced accuracy"
AUROC = "AUROC on patients left out"

ERROR_EFFECT = 0.95
"""A leak of this balanced accuracy or AUROC is an error."""

MOST_ROWS = 200
MOST_EXAMPLES = 4


class Severity(StrEnum):
    """Worst first."""

    ERROR = "error"
    WARNING = "warning"
    NOTE = "note"


class Finding(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, use_enum_values=True)

    kind: str
    severity: Severity
    columns: list[str]
    message: str
    """For the table's owner: it may quote notes, name sites and give small counts."""
    public_message: str
    """For `model/`: no id, file name, quote, rare word, site name or count under five."""
    remedy: str
    """As safe to send as `public_message`."""
    effect: float
    """Private where it counts patients."""
    measure: str
    """What `effect` measures."""
    evidence: dict[str, Any] = {}
    """Private. `quotes`, `words`, `rows` (spreadsheet numbers), `pictures` ({caption, png})."""


def leak_severity(effect: float) -> Severity:
    return Severity.ERROR if effect >= ERROR_EFFECT else Severity.WARNING


def patients_in(cohort: Cohort, cases: np.ndarray) -> int:
    return count_patients(cohort.groups[cases])


def patients_by_value(cohort: Cohort, cells: np.ndarray) -> dict[str, dict[str, int]]:
    """By class, commonest value first. A patient counts in each cell where they have a case."""
    known = cohort.labelled
    values, value = np.unique(cells[known].astype(str), return_inverse=True)
    shape = len(values), len(cohort.classes)
    places = np.ravel_multi_index((value, cohort.class_indices[known]), shape)
    table = patients_by_cell(places, cohort.groups[known], shape[0] * shape[1]).reshape(shape)
    commonest = np.argsort(-table.sum(axis=1), kind="stable")[:MOST_ROWS]
    return {
        str(values[row]) or "(empty)": dict(zip(cohort.classes, table[row].tolist(), strict=True))
        for row in commonest
    }


def public_patients(count: int) -> str:
    return f"{count:,} patients" if count >= MIN_PATIENTS else f"<{MIN_PATIENTS} patients"


def row_numbers(cohort: Cohort, cases: np.ndarray) -> list[int]:
    return cohort.lines[cases][:MOST_ROWS].tolist()
