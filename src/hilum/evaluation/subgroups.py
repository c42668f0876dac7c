"""Ways to divide the cases: by sex, age band, site and the inputs that were present."""

import re
from collections.abc import Iterable, Iterator

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.privacy import count_patients
from hilum.stats.class_metrics import patients_in

MOST_LEVELS = 15
NOT_RECORDED = "Not recorded"
POOLED = "Smaller groups, pooled"

_SEX = {"sex", "gender", "性别", "性別", "male", "female"}
_AGE = {"age", "年龄", "年齡"}
_YEARS = {"years", "year", "yrs", "yr", "y", "岁"}
_QUALIFIERS = _YEARS | {"patient", "patients", "pt", "s", "is", "in", "at", "m", "f", "code"}
_QUALIFIERS |= {"birth", "admission", "baseline", "diagnosis", "scan", "group", "band", "range"}
_AGE_EDGES = (18, 40, 60, 80)
_AGE_BANDS = ("Under 18", "18 to 39", "40 to 59", "60 to 79", "80 and over")

Level = tuple[str, np.ndarray]
"""A name, and a mask of the cases in it."""
Division = tuple[list[str], np.ndarray]
"""The names of the levels, and each case's index into them."""


def divisions(cohort: Cohort, present: dict[str, np.ndarray]) -> Iterator[tuple[str, Division]]:
    """Each division that has two levels or more, under its title."""
    candidates = {
        "Sex": _sex(cohort),
        "Age": _age(cohort),
        "Site": _by_text(cohort.sites),
        "Inputs present": _by_presence(present) if present else None,
    }
    for title, division in candidates.items():
        if division is not None and len(np.unique(division[1])) > 1:
            yield title, division


def levels(
    division: Division, groups: np.ndarray, fewest: int, most: int = MOST_LEVELS, rest: str = POOLED
) -> list[Level]:
    """The largest levels that have `fewest` patients, then the rest as one pool of as many."""
    names, level = division
    patients = patients_in(level, groups, len(names))
    kept = [k for k in np.argsort(-patients, kind="stable")[:most] if patients[k] >= fewest]
    # A pool that is itself too small could be worked out from the total, so it takes in a level.
    while kept and 0 < count_patients(groups[~np.isin(level, kept)]) < fewest:
        kept.pop()
    shown = [(names[k], level == k) for k in sorted(kept)]
    pool = ~np.isin(level, kept)
    return [*shown, (rest, pool)] if pool.any() else shown


def is_sex(header: str) -> bool:
    return _named(_SEX, [header]) is not None


def _sex(cohort: Cohort) -> Division | None:
    if name := _named(_SEX, cohort.categories):
        return _by_text(cohort.categories[name])
    if name := _named(_SEX, cohort.numbers):
        codes = cohort.numbers[name]
        return _by_text(np.array(["" if np.isnan(code) else f"{name} {code:g}" for code in codes]))
    return None


def _age(cohort: Cohort) -> Division | None:
    other_units = {
        column.name
        for column in cohort.schema.columns
        if column.unit and column.unit.casefold() not in _YEARS
    }
    if (name := _named(_AGE, cohort.numbers)) and name not in other_units:
        ages = cohort.numbers[name]
        band = np.where(ages >= 0, np.digitize(ages, _AGE_EDGES), len(_AGE_BANDS))
        return [*_AGE_BANDS, NOT_RECORDED], band
    if name := _named(_AGE, cohort.categories):
        return _by_text(cohort.categories[name])
    return None


def _named(subject: set[str], columns: Iterable[str]) -> str | None:
    """The first column whose name is the subject, as in "PatientAge", and nothing else."""
    for name in columns:
        spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
        words = set(re.findall(r"[^\W_]+", spaced.casefold()))
        if words & subject and words <= subject | _QUALIFIERS:
            return name
    return None


def _by_text(cells: np.ndarray) -> Division:
    values, level = np.unique(cells, return_inverse=True)
    names = [str(value) for value in values]
    return [*names, NOT_RECORDED], np.where(cells == "", len(names), level)


def _by_presence(present: dict[str, np.ndarray]) -> Division:
    patterns, level = np.unique(~np.column_stack([*present.values()]), axis=0, return_inverse=True)
    names = [
        " + ".join(name for name, absent in zip(present, pattern, strict=True) if not absent)
        for pattern in patterns
    ]
    return [name or "None" for name in names], level.ravel()
