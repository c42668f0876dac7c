"""How much of what a model relies on each case has."""

import math
from collections.abc import Mapping

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Schema

MOST = 0.505
"""Reliances are rounded, and exactly half is not most."""
_NEARLY_ALL = 0.95
_USUAL_CASES = 0.98
_NAMED = 3


def share_lacking(cohort: Cohort, schema: Schema) -> np.ndarray:
    """For each case, the summed reliance of the inputs that it lacks."""
    reliances, lacks = _lacks(cohort, schema)
    return np.array(list(reliances.values())) @ lacks


def lacks_most(cohort: Cohort) -> np.ndarray:
    return share_lacking(cohort, cohort.schema) > MOST


def usual_lack(training: Cohort, schema: Schema) -> float:
    """What all but the emptiest cases lacked at most, rounded up to the next 5%."""
    lack = np.quantile(share_lacking(training, schema), _USUAL_CASES, method="higher")
    return min(math.ceil(lack * 20 + 0.1) / 20, _NEARLY_ALL)


def incomplete(cohort: Cohort, schema: Schema) -> np.ndarray:
    """The cases that lack most, and more than was usual in training."""
    return share_lacking(cohort, schema) > max(MOST, schema.usual_lack or 0)


def chief_gaps(cohort: Cohort, schema: Schema, unusual: np.ndarray) -> dict[str, np.ndarray]:
    """Marks for the `unusual` cases, at the weightiest inputs that each lacks."""
    if not unusual.any():
        return {}
    reliances, lacks = _lacks(cohort, schema)
    names, order = list(reliances), np.argsort(np.negative(list(reliances.values())), kind="stable")
    chief = lacks[order] & (lacks[order].cumsum(axis=0) <= _NAMED) & unusual
    return {names[index]: cases for index, cases in zip(order, chief, strict=True) if cases.any()}


def heaviest(reliances: Mapping[str, float]) -> list[str]:
    return sorted(reliances, key=lambda name: -reliances[name])[:_NAMED]


def _lacks(cohort: Cohort, schema: Schema) -> tuple[dict[str, float], np.ndarray]:
    """Each input's reliance, and [inputs, cases]: whether the case lacks it."""
    filled = cohort.filled()
    reliances = {
        n: d.reliance for n, d in schema.descriptions.items() if d.reliance and n in filled
    }
    return reliances, ~np.array([filled[name] for name in reliances], bool).reshape(
        len(reliances), len(cohort)
    )
