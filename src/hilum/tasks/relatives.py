"""Columns that are a numeric outcome, or its follow-up time, in another form."""

from collections.abc import Mapping

import numpy as np

FEWEST_CASES = 20
COPY_CORRELATION = 0.95
"""A column that ranks the cases this much like the label is the label in another form."""
TIME_CORRELATION = 0.8
"""The same for a follow-up time, which nothing known at its start predicts so well."""
UNEXPLAINED = 0.005
"""Columns that leave less of the label's variance than this are its parts."""
_MOST_CASES = 5000


def of_label(label: np.ndarray, numbers: Mapping[str, np.ndarray]) -> dict[str, str]:
    copies = [name for name, values in numbers.items() if _follows(label, values, COPY_CORRELATION)]
    found = dict.fromkeys(copies, "another form of the label")
    while parts := _parts(label, {name: numbers[name] for name in numbers if name not in found}):
        found |= dict.fromkeys(parts, "one of the columns that add up to the label")
    return found


def of_follow_up(times: np.ndarray, numbers: Mapping[str, np.ndarray]) -> dict[str, str]:
    return {
        name: "it goes with the follow-up time"
        for name, values in numbers.items()
        if _follows(times, values, TIME_CORRELATION) or _ends_within(times, values)
    }


def _follows(outcome: np.ndarray, values: np.ndarray, correlation: float) -> bool:
    """Whether the values rank the cases like the outcome, or are the outcome cut into bands."""
    from scipy.stats import spearmanr

    both = ~np.isnan(outcome + values)
    outcome, values = outcome[both], values[both]
    if len(values) < FEWEST_CASES or not (np.ptp(outcome) and np.ptp(values)):
        return False
    found = spearmanr(outcome, values).statistic
    rising = np.sign(found) * values
    order = np.lexsort((rising, outcome))
    # Ties keep the correlation of bands low, yet each band lies wholly above the one before.
    steps = np.diff(rising[order])
    banded = (steps >= 0).all() and (np.diff(outcome[order])[steps > 0] > 0).all()
    outside_commonest = len(values) - np.unique(values, return_counts=True)[1].max()
    return bool(abs(found) >= correlation or (banded and outside_commonest >= 5))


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
