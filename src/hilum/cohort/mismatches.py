"""The columns of a new table that cannot mean what they meant in training, and what to say."""

import math
import shlex
from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from hilum.cohort.cases import Cohort
from hilum.cohort.description_text import number, span, usual
from hilum.cohort.scales import EVIDENCE, evidence, factor_of, is_logarithm, other_scales
from hilum.cohort.schema import Description, Schema
from hilum.tables.cells import quoted

_EXPECTED = 8
"""A known value that should stand in this many rows, and stands in none, has been replaced."""
_FEWEST_IN_PART = 12
_MOST_SITES = 20


def find(
    numbers: Mapping[str, np.ndarray],
    categories: Mapping[str, np.ndarray],
    schema: Schema,
    patients: int,
) -> dict[str, str]:
    """From each column's filled cells. A fault is worded to follow the column's header."""
    descriptions = schema.descriptions
    faults = {
        name: _scale_fault(numbers[name], descriptions[name])
        for name in other_scales(numbers, descriptions, patients)
    }
    coded = {
        name: np.array([f"{value:zg}" for value in values.tolist()], object)
        for name, values in numbers.items()
        if descriptions[name].values
    }
    for name, cells in {**coded, **categories}.items():
        if unknown := _other_values(cells, descriptions[name], patients):
            remedy = "" if name in coded else " If its letters look wrong, give --encoding."
            faults[name] = (
                f"holds {quoted(unknown, 4)}, which the model does not know. In training it held "
                f"{quoted(descriptions[name].values, 6)}.{remedy}"
            )
    return faults


def find_in_part(
    numbers: Mapping[str, np.ndarray], sample: Cohort, patients: int
) -> dict[str, str]:
    """The columns that are on another scale in some rows only, as where two exports were joined.

    `numbers` has a value or NaN for each case. The rows must be adjacent, or those of one site.
    """
    descriptions, faults = sample.schema.descriptions, {}
    for name, values in numbers.items():
        for cases, where in _suspect_parts(values, descriptions[name], sample):
            part = {other: v[cases][~np.isnan(v[cases])] for other, v in numbers.items()}
            if name in other_scales(part, descriptions, patients * len(cases) // len(sample)):
                faults[name] = f"{where} {_scale_fault(part[name], descriptions[name])}"
    return faults


def _suspect_parts(
    values: np.ndarray, description: Description, sample: Cohort
) -> Iterator[tuple[np.ndarray, str]]:
    """Sites and runs of rows in which most values lie past one end of the usual range."""
    if not description.percentiles or description.values:
        return
    filled = np.abs(values) > 0
    fewest = max(_FEWEST_IN_PART, np.count_nonzero(filled) / 10)
    low, high = description.percentiles[1], description.percentiles[-2]
    for beyond in (filled & (values < low), filled & (values > high)):
        if np.count_nonzero(beyond) < fewest:
            continue
        # The run with the highest sum, where a value beyond counts twice as much as one within.
        sums = np.append(0, np.cumsum(3 * beyond - filled))
        end = int(np.argmax(sums - np.minimum.accumulate(sums)))
        start = end - int(np.argmin(sums[end::-1]))
        parts = {
            f"at {site!r}": np.flatnonzero(sample.sites == site)
            for site in pd.Series(sample.sites).value_counts().index[:_MOST_SITES]
        }
        steps = np.diff(values[filled])
        # In a table sorted by this column, its highest values are adjacent whatever their scale.
        if min((steps > 0).mean(), (steps < 0).mean()) > 0.1:
            where = f"in about rows {sample.lines[start]} to {sample.lines[end - 1]}"
            parts = {where: np.arange(start, end)} | parts
        for where, cases in parts.items():
            if beyond[cases].sum() >= max(_FEWEST_IN_PART, filled[cases].sum() / 2):
                yield cases, where


def refusal(table: str, faults: Mapping[str, str]) -> str:
    flags = " ".join(f"--accept {shlex.quote(name)}" for name in faults)
    them = "them" if len(faults) > 1 else "it"
    return "\n".join(
        [
            f"{table} does not mean what the training table meant, so the answers would be wrong.",
            *(f"  {fault}" for fault in faults.values()),
            f"Convert or recode {them}. To go on regardless, with those rows marked as "
            f"unfamiliar, add: {flags}",
        ]
    )


def _other_values(cells: np.ndarray, description: Description, patients: int) -> list[str]:
    """The unknown values, commonest first, if they are too many to be rare ones."""
    if set(cells) <= set(description.values):
        return []
    shares = pd.Series(cells).value_counts(normalize=True)
    unknown = shares[~shares.index.isin(description.values)]
    share, count = float(unknown.sum()), min(len(cells), patients)
    known = description.shares or [0.5 / len(description.values)] * len(description.values)
    replaced = any(
        value not in shares.index
        and count * usual_share >= _EXPECTED
        and share >= min(usual_share, 1 - usual_share) / 3
        for value, usual_share in zip(description.values, known, strict=True)
    )
    # Rare values are commoner among the very sick, and few patients may have shown none.
    rare = 0.2 if description.rare is None else 2 * description.rare + 3 / description.patients
    if replaced and (description.rare or 0) < 0.05:
        expected = 0.005 + min(rare, 0.1)
    else:
        expected = min(0.1 + rare, 0.9) if share > max(0.5, 4 * min(rare, 0.22)) else 1
    return unknown.index.tolist() if evidence(count, share, expected) > EVIDENCE else []


def _scale_fault(values: np.ndarray, description: Description) -> str:
    here = span(*np.quantile(values, [0.05, 0.95]).tolist())
    fault = f"is on another scale: it runs from {here} here, and {usual(description)} in training."
    return f"{fault} {_likely_cause(values[values != 0], description)}".rstrip()


def _likely_cause(values: np.ndarray, description: Description) -> str:
    middle, trained = np.median(values), (description.percentiles or (0,) * 7)[3]
    for (here, there), (celsius, fahrenheit) in {
        ("°F", "°C"): (trained, middle),
        ("°C", "°F"): (middle, trained),
    }.items():
        if 30 < celsius < 45 and abs(celsius * 1.8 + 32 - fahrenheit) < 4:
            return f"It looks like {here} for {there}."
    if is_logarithm(values, description):
        return "It looks like logarithms."
    if (values < 0).mean() > 0.25 and not description.signed:
        return "It looks centred or standardised."
    factor = factor_of(values, description)
    if factor <= 0 or 0.8 < factor < 1.25:
        return ""
    size = max(factor, 1 / factor)
    # A case mix moves a wide column's median, so that the nearest power of ten is the best guess.
    power = 10.0 ** round(math.log10(size))
    if power > 1 and abs(math.log(size / power)) < max(description.spread / 2, 0.1):
        size = power
    direction = "large" if factor > 1 else "small"
    return f"It is too {direction} by a likely factor of {number(float(f'{size:.2g}'))}."
