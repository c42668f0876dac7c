"""Describing each input of a training cohort, in terms that tell of no one patient."""

import bisect
import math
from typing import Any

import numpy as np
import pandas as pd

from hilum.cohort.cases import Cohort
from hilum.cohort.schema import PERCENTILES, Description, Schema
from hilum.privacy import Holders, enough_patients

_FEW_NUMBERS = 6
"""A number that takes no more values than this is a code or a grade."""
_SAMPLE = 50_000


def described(cohort: Cohort) -> Schema:
    """The cohort's schema, with a description of each input that enough patients have."""
    if len(cohort) > _SAMPLE:
        cohort = cohort.take(np.random.default_rng(0).permutation(len(cohort))[:_SAMPLE])
    holders, earlier, descriptions = cohort.holders, cohort.schema.descriptions, {}
    for name, filled in cohort.filled().items():
        own = holders[filled]
        if not own.enough():
            continue
        facts = {}
        if name in cohort.numbers:
            facts = _of_numbers(cohort.numbers[name][filled], own)
        elif name in cohort.categories:
            facts = _of_values(cohort.categories[name][filled], own)
        descriptions[name] = Description(
            missing=_share(~filled, holders),
            patients=int(float(f"{len(pd.unique(own.groups)):.1g}")),
            missing_codes=earlier[name].missing_codes if name in earlier else (),
            **facts,
        )
    return cohort.schema.with_descriptions(descriptions)


def _of_values(cells: np.ndarray, holders: Holders) -> dict[str, Any]:
    common = holders.common(cells)
    is_common = pd.Series(cells).isin(common).to_numpy()
    shares = pd.Series(cells[is_common]).value_counts(normalize=True).sort_index()
    shares = shares.sort_values(ascending=False, kind="stable")
    return {
        "values": [value if isinstance(value, str) else f"{value:zg}" for value in shares.index],
        "shares": shares.round(2).tolist(),
        "rare": _share(~is_common, holders) or (0 if is_common.all() else 0.01),
    }


def _share(cases: np.ndarray, holders: Holders) -> float:
    """0 where it would count fewer than five patients."""
    return max(round(cases.mean(), 2), 0.01) if enough_patients(holders.groups[cases]) else 0


def _of_numbers(values: np.ndarray, holders: Holders) -> dict[str, Any]:
    facts: dict[str, Any] = {"signed": bool(values.min() < 0)}
    different = pd.unique(values)
    if len(different) <= min(_FEW_NUMBERS, len(values) / 10) and not (different % 1).any():
        facts |= _of_values(values, holders)
    zeros = values == 0
    facts["zeros"] = _share(zeros, holders)
    order = np.flatnonzero(~zeros)
    order = order[np.argsort(values[order], kind="stable")]
    if holders[order].enough():
        facts["percentiles"] = _percentiles(values[order], holders[order])
        spread = np.std(values[order] if facts["signed"] else np.log(values[order]))
        facts["spread"] = float(f"{spread:.2g}")
    return facts


def _percentiles(ordered: np.ndarray, holders: Holders) -> list[float]:
    """Each is a mean over enough patients, with as many more at or beyond it on either side."""
    count = len(ordered)
    # Where each case is a patient, and all or none have an id, any run of this length is enough.
    alike = len(pd.unique(holders.groups)) == count and len(pd.unique(holders.known)) == 1
    first = _reach(holders)
    last = count - 1 - (first if alike else _reach(holders[::-1]))
    steps = np.arange(1, 2 * count + 1)
    outwards = steps // 2 * (-1) ** (steps + 1)
    means = []
    for percent in PERCENTILES:
        rank = round((count - 1) * percent / 100)
        nearest = outwards + (min(max(rank, first), last) if first <= last else (count - 1) // 2)
        nearest = nearest[(nearest >= 0) & (nearest < count)]
        reach = first if alike else _reach(holders[nearest])
        means.append(float(ordered[nearest[: reach + 1]].mean()))
    width, whole = means[-2] - means[1], not (ordered % 1).any()
    return sorted(round(mean, _places(mean, width, whole)) for mean in means)


def _reach(holders: Holders) -> int:
    """The first position up to which the cases are enough."""
    high = 4
    while not holders[: high + 1].enough():
        high *= 2
    return bisect.bisect_left(
        range(high), True, high // 2 + 1, key=lambda n: holders[: n + 1].enough()
    )


def _places(value: float, width: float, whole: bool) -> int:
    """Two significant digits, or more where the column is as narrow as pH."""
    size = min(abs(value), width or math.inf) or 1
    places = 1 - math.floor(math.log10(size))
    return min(places, 0) if whole else places
