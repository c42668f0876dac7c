"""How much of what a model relies on each case has."""

from collections.abc import Mapping

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.schema import Schema

MOST = 0.505
"""Reliances are rounded, and exactly half is not most."""
_NAMED = 3


def share_lacking(cohort: Cohort, schema: Schema) -> np.ndarray:
    """For each case, the summed reliance of the inputs that it lacks."""
    reliances, lacks = _lacks(cohort, schema)
    return np.array(list(reliances.values())) @ lacks


def lacks_most(cohort: Cohort) -> np.ndarray:
    return share_lacking(cohort, cohort.schema) > MOST


def unusual_gaps(cohort: Cohort, schema: Schema, lacking: np.ndarray) -> dict[str, np.ndarray]:
    """Marks for the cases that lack most, and more than training cases did, at their chief gaps."""
    unusual = lacking > max(MOST, schema.usual_lack)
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
