"""Columns that are a numeric outcome, or its follow-up time, in another form."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from hilum.privacy import MIN_PATIENTS
from hilum.tables.cells import as_category, mapped
from hilum.tables.table import Table

FEWEST_CASES = 20
COPY_CORRELATION = 0.95
"""A column that ranks the cases this much like the label is the label in another form."""
TIME_CORRELATION = 0.8
"""The same for a follow-up time, which nothing known at its start predicts so well."""
UNEXPLAINED = 0.005
"""Columns that leave less of the label's variance than this are its parts."""
MOST_BANDS = 10
_MOST_CASES = 5000


def of_label(
    label: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None = None
) -> dict[str, str]:
    copies = [name for name, values in numbers.items() if _follows(label, values, COPY_CORRELATION)]
    found = dict.fromkeys(copies + _bands(label, numbers, categories), "another form of the label")
    while parts := _parts(label, {name: numbers[name] for name in numbers if name not in found}):
        found |= dict.fromkeys(parts, "one of the columns that add up to the label")
    return found


def of_follow_up(
    times: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None = None
) -> dict[str, str]:
    alike = [
        name
        for name, values in numbers.items()
        if _follows(times, values, TIME_CORRELATION) or _ends_within(times, values)
    ]
    reason = "it goes with the follow-up time"
    return dict.fromkeys(alike + _bands(times, numbers, categories), reason)


def _follows(outcome: np.ndarray, values: np.ndarray, correlation: float) -> bool:
    from scipy.stats import spearmanr

    both = ~np.isnan(outcome + values)
    outcome, values = outcome[both], values[both]
    if len(values) < FEWEST_CASES or not (np.ptp(outcome) and np.ptp(values)):
        return False
    return bool(abs(spearmanr(outcome, values).statistic) >= correlation)


def _bands(
    outcome: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None
) -> list[str]:
    """Columns whose values each hold a stretch of the outcome alone, as "alive at 90 days" does."""
    columns = dict(numbers)
    for name, cells in categories.columns.items() if categories else ():
        columns[name] = mapped(cells, lambda cell: as_category(cell) or None)
    found = []
    for name, values in columns.items():
        ranges = pd.Series(outcome).groupby(values).agg(["min", "max", "size"]).sort_values("min")
        low, high, sizes = ranges.to_numpy().T
        enough = sizes.sum() >= FEWEST_CASES and sizes.sum() - sizes.max() >= MIN_PATIENTS
        if enough and len(sizes) <= MOST_BANDS and (low[1:] > high[:-1]).all():
            found.append(name)
    return found


def _ends_within(times: np.ndarray, values: np.ndarray) -> bool:
    """Whether the values are another time within the follow-up.

    A length of stay, or the time to another event, ends at the latest when the follow-up does, and
    often exactly then. A measurement at the start does neither.
    """
    both = ~np.isnan(times + values)
    times, values = times[both], values[both]
    ends_with_it = np.unique(values[np.isclose(values, times)])
    # Small scores also lie below the follow-up, but no more often than chance has it.
    later_by_chance = np.searchsorted(np.sort(times), values).sum() / max(len(times), 1)
    later = (values > times + 1e-9).sum()
    return len(ends_with_it) >= 5 and later <= 0.05 * later_by_chance and later_by_chance >= 10


def _parts(label: np.ndarray, numbers: Mapping[str, np.ndarray]) -> list[str]:
    """Columns of which the label is a weighted sum, as a score is of its items."""
    names = [name for name, values in numbers.items() if np.isnan(values).mean() <= 0.1]
    table = np.column_stack([label, *(numbers[name] for name in names)])
    table = table[~np.isnan(table).any(axis=1)]
    table = table[:: 1 + len(table) // _MOST_CASES]
    if not names or len(table) < FEWEST_CASES + 2 * len(names) or not np.ptp(table[:, 0]):
        return []
    table = (table - table.mean(axis=0)) / np.where(np.ptp(table, axis=0), table.std(axis=0), 1)
    weights = np.linalg.lstsq(table[:, 1:], table[:, 0])[0]
    errors = table[:, 0] - table[:, 1:] @ weights
    # A few gross values may be nearly all of the variance, so the usual spread is the measure.
    usual = np.subtract(*np.quantile(table[:, 0], [0.84, 0.16])) / 2 or 1
    if errors.var() > UNEXPLAINED * min(usual, 1) ** 2:
        return []
    return [name for name, weight in zip(names, weights, strict=True) if abs(weight) > 0.02]
