"""The fields and the outcome of a study, as Table 1 and the ratios see them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hilum.evaluation.study_cases import Coded, StudyCases
from hilum.evaluation.subgroups import MOST_LEVELS, Division, is_sex
from hilum.privacy import count_patients
from hilum.stats.class_metrics import patients_in
from hilum.tables.units import written
from hilum.tasks.protocol import UNLABELLED

MISSING, OTHER, RECORDED = "Missing", "Other values", "Recorded"


@dataclass(frozen=True)
class Variable:
    name: str
    levels: list[str]
    """The last is for a missing value."""
    level: np.ndarray
    implied: bool = False
    """Whether the first level goes without saying, as "no" beside "yes" does."""
    numbers: np.ndarray | None = None
    unit: str = ""

    @classmethod
    def of_numbers(cls, name: str, numbers: np.ndarray, unit: str | None = None) -> "Variable":
        missing = np.isnan(numbers)
        if np.isin(numbers[~missing], (0, 1)).all() and not missing.all():
            level = np.where(missing, 2, numbers).astype(int)
            return cls(name, ["0", "1", MISSING], level, implied=not is_sex(name))
        unit = written(unit) if unit else ""
        return cls(name, [RECORDED, MISSING], missing.astype(int), True, numbers, unit)


def inputs_of(cases: StudyCases, columns: Sequence[str], fewest: int) -> Iterator[Variable]:
    for name in columns:
        if name in cases.numbers:
            yield Variable.of_numbers(name, cases.numbers[name], cases.units.get(name))
        elif name in cases.categories:
            yield _category(name, cases.categories[name], cases.groups, fewest)
        else:
            yield Variable(name, [RECORDED, MISSING], (~cases.present[name]).astype(int), True)


def outcome_division(cases: StudyCases, fewest: int) -> Division:
    """Groups that do not overlap."""
    if cases.task.independent:
        level = np.where(np.isnan(cases.labels).any(axis=1), 2, 0)
        names = ["No finding", "Any finding", "None, but some unknown"]
        level = np.where((cases.labels == 1).any(axis=1), 1, level)
        # Each finding's count is published, and could be subtracted from that of any finding.
        rests = (count_patients(cases.groups[(level == 1) & (own != 1)]) for own in cases.labels.T)
        return (["All"], 0 * level) if any(0 < each < fewest for each in rests) else (names, level)
    question = cases.task.questions()[0]
    return list(question.classes), question.indices(cases.labels)


def outcome_details(cases: StudyCases) -> Iterator[Variable]:
    """What `outcome_division` leaves unsaid: each finding, the number, or the follow-up."""
    task = cases.task
    if task.independent:
        for question in task.questions():
            level = question.indices(cases.labels)
            level = np.where(level == UNLABELLED, 2, level)
            yield Variable(question.name, ["Absent", "Present", MISSING], level, implied=True)
    elif task.kind in ("regression", "survival"):
        yield Variable.of_numbers(task.columns[-1], cases.labels[:, 0], getattr(task, "unit", None))


def _category(name: str, coded: Coded, groups: np.ndarray, fewest: int) -> Variable:
    """A rare value is not named."""
    patients = patients_in(coded.codes, groups, len(coded.names) + 1)[:-1]
    largest = np.argsort(-patients, kind="stable")[:MOST_LEVELS]
    kept = sorted(k for k in largest.tolist() if patients[k] >= fewest)
    level = np.full(len(coded.names) + 1, len(kept))
    level[kept], level[-1] = np.arange(len(kept)), len(kept) + 1
    return Variable(name, [*(coded.names[k] for k in kept), OTHER, MISSING], level[coded.codes])
