"""Values whose patients are all in one class, as everyone who is in intensive care went there."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import hypergeom

from hilum.cohort.cases import Cohort
from hilum.prepare.separation import ALPHA
from hilum.privacy import MIN_PATIENTS, count_patients

FEW_VALUES = 10
"""A number with more values than this is a measurement."""
MINORITY = 0.4
"""Of two classes, one below this prevalence is an event, whichever is called positive."""


@dataclass(frozen=True)
class PureValue:
    column: str
    label: int
    cases: np.ndarray
    """Which cases have the value."""
    chance: float


def pure_values(cohort: Cohort) -> dict[str, PureValue]:
    """For each field, the value whose lack of exceptions is furthest beyond chance, if any is.

    Being filled or empty counts as a value, and so does differing from the commonest value, as days
    on a ventilator differ from 0. A measurement's other values do not: a strong predictor's tail
    has no exceptions either. Of a note, only being filled or empty counts.
    """
    labels, groups, labelled = cohort.class_indices, cohort.groups, cohort.labelled
    everyone = count_patients(groups[labelled])
    events = _events(cohort, everyone)
    repeated = everyone < labelled.sum()
    candidates, tried = [], 0
    written = {name: np.where(notes != "", 1.0, 0.0) for name, notes in cohort.texts.items()}
    for name, cells in (cohort.numbers | cohort.categories | written).items():
        for codes in _groupings(cells, labelled):
            has = codes >= 0
            sizes = np.bincount(codes[has])
            tried += (sizes >= MIN_PATIENTS).sum() * len(events)
            for label in events:
                exceptions = np.bincount(codes[has], labels[has] != label)
                pure = _standing_out(sizes, exceptions, events[label] / everyone)
                candidates += [(name, label, codes == code) for code in pure]
    if not candidates:
        return {}
    holders = np.array(
        [count_patients(groups[cases]) if repeated else cases.sum() for *_, cases in candidates]
    )
    in_class = [events[label] for _, label, _ in candidates]
    chances = hypergeom.pmf(holders, everyone, in_class, holders)
    found = [
        PureValue(*candidate, chance)
        for candidate, chance, patients in zip(candidates, chances, holders, strict=True)
        if patients >= MIN_PATIENTS and chance < ALPHA / tried
    ]
    return {value.column: value for value in sorted(found, key=lambda value: -value.chance)}


def _standing_out(sizes: np.ndarray, exceptions: np.ndarray, prevalence: float) -> np.ndarray:
    """The values with no exception, but for those that would have none at the next highest risk.

    So the worst of several diagnoses or grades may by luck have no survivor.
    """
    risks = (sizes - exceptions + MIN_PATIENTS * prevalence) / (sizes + MIN_PATIENTS)
    next_highest = risks[exceptions > 0].max(initial=0)
    pure = (sizes >= MIN_PATIENTS) & (exceptions == 0)
    return np.flatnonzero(pure & (next_highest**sizes < ALPHA))


def _events(cohort: Cohort, everyone: int) -> dict[int, int]:
    """The classes that a later fact could imply, each with the patients who are ever in it.

    The usual outcome is not among them: that no young patient died is no leak.
    """
    positive = cohort.task.questions()[0].positive_index
    sizes = {
        label: count_patients(cohort.groups[cohort.class_indices == label])
        for label in range(len(cohort.classes))
    }
    usual = (MINORITY if len(sizes) == 2 else 0.5) * everyone
    return {label: size for label, size in sizes.items() if label == positive or size < usual}


def _groupings(cells: np.ndarray, labelled: np.ndarray) -> Iterator[np.ndarray]:
    """Codes of each value, of being filled, and of being unusual; -1 for the other cases."""
    filled = labelled & (cells != "" if cells.dtype == object else ~np.isnan(cells))
    if not filled.any():
        return
    codes = np.where(filled, pd.factorize(cells)[0], -1)
    sizes = np.bincount(codes[filled])
    values, commonest = np.count_nonzero(sizes), codes == sizes.argmax()
    measured = cells.dtype != object and values > FEW_VALUES
    if not measured:
        yield codes
    if (filled != labelled).any():
        yield np.where(labelled, filled, -1)
    if values > 2 and 4 * sizes.max() >= filled.sum():
        yield np.where(filled, commonest, -1)
