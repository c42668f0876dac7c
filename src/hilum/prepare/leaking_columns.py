"""Fitted rules for columns: which give the label away by their values, their gaps or their name."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.outcome_names import names_an_outcome
from hilum.prepare.lexicon import Lexicon, name_tokens
from hilum.prepare.pure_values import FEW_VALUES, pure_values
from hilum.prepare.separation import (
    NEARLY_SEPARATES,
    Splits,
    best_splits,
    class_weights,
    level_table,
)
from hilum.prepare.word_lists import TESTS
from hilum.privacy import MIN_PATIENTS

TEST_SEPARATES = 0.75
"""The lower bar for a column that is named as a diagnostic test."""

_RANK_GAP = 0.4
"""Classes that a number wholly separates lie at least 0.5 apart in mean rank."""


class Cause(StrEnum):
    VALUES = "values"
    EMPTINESS = "emptiness"
    EMPTIED = "emptied"
    PURE_VALUE = "pure value"
    NAME = "name"


@dataclass(frozen=True)
class ColumnLeak:
    column: str
    cause: Cause
    classes: tuple[str, ...] = ()
    """The classes that it tells from the rest."""
    accuracy: float | None = None
    cases: np.ndarray | None = field(default=None, compare=False)
    """Those with the value that has no exception."""
    question: str = ""
    """Set where the task has several."""

    @property
    def reason(self) -> str:
        if self.cause is Cause.NAME:
            return "it is named as an outcome, which is not known when the prediction is made"
        asked = f"for {self.question!r}, " if self.question else ""
        if self.cause is Cause.EMPTIED:
            return f"{asked}many of its notes hold only the answer, and masking leaves them empty"
        if self.cause is Cause.PURE_VALUE:
            return (
                f"{asked}every patient with certain values in it is in the class "
                f"{self.classes[0]}, so it may have been recorded afterwards"
            )
        what = "its values nearly separate"
        if self.cause is Cause.EMPTINESS:
            what = "whether it is empty nearly separates"
        return f"{asked}{what} {', '.join(self.classes)} from the rest"


def leaking_columns(cohort: Cohort) -> dict[str, ColumnLeak]:
    """The strongest leak of each column that has one, in the table's order."""
    filled = cohort.filled()
    weights = class_weights(cohort)
    measured = [
        leak
        for name, cause, splits, ways in _facts(cohort, filled, weights)
        if (leak := _leak(cohort, name, cause, splits, ways * len(filled)))
    ]
    leaks = {
        name: ColumnLeak(name, Cause.NAME)
        for name, cells in (cohort.numbers | cohort.categories).items()
        if names_an_outcome(name, name in cohort.numbers and _is_measured(cells))
    }
    leaks |= {
        name: ColumnLeak(name, Cause.PURE_VALUE, (cohort.classes[value.label],), cases=value.cases)
        for name, value in pure_values(cohort).items()
    }
    leaks |= {leak.column: leak for leak in sorted(measured, key=lambda leak: leak.accuracy or 0)}
    return {name: leaks[name] for name in filled if name in leaks}


def _is_measured(cells: np.ndarray) -> bool:
    return len(np.unique(cells[:1000])) > FEW_VALUES


def _facts(
    cohort: Cohort, filled: dict[str, np.ndarray], weights: np.ndarray
) -> Iterator[tuple[str, Cause, Splits, float]]:
    """Yes-or-no facts about each column that may leak, and how many ways there were to ask."""
    if not filled:
        return
    totals = weights.sum(axis=0)
    hits = np.stack(list(filled.values())) @ weights
    for name, row, gap in zip(filled, hits, best_splits(hits, totals).accuracy, strict=True):
        if gap >= TEST_SEPARATES:
            yield name, Cause.EMPTINESS, best_splits(row[None], totals), 1
    for name in (*cohort.categories, *_spread_numbers(cohort.numbers, weights)):
        yield name, Cause.VALUES, *_value_splits(cohort, name, filled[name], weights)


def strongest_split(cohort: Cohort, name: str) -> float:
    """The best balanced accuracy of a field, by its values or by being empty."""
    filled, weights = cohort.filled()[name], class_weights(cohort)
    by_gaps = best_splits(filled[None] @ weights, weights.sum(axis=0))
    if name in cohort.texts:
        return float(by_gaps.accuracy.max())
    by_values, _ = _value_splits(cohort, name, filled, weights)
    return float(np.concatenate([by_gaps.accuracy, by_values.accuracy]).max())


def _value_splits(
    cohort: Cohort, name: str, filled: np.ndarray, weights: np.ndarray
) -> tuple[Splits, float]:
    if name in cohort.categories:
        _, table = level_table(cohort.categories[name][filled], weights[filled])
        common = table[table.sum(axis=1) >= MIN_PATIENTS]
        return _level_splits(common), 2.0 ** min(max(len(common) - 2, 0), 500)
    cells = cohort.numbers[name][filled]
    order = np.argsort(cells)
    below = weights[filled][order].cumsum(axis=0)[:-1][np.diff(cells[order]) > 0]
    # Of all thresholds, only the few around a class's edge could nearly separate it.
    return best_splits(below, weights[filled].sum(axis=0)), min(len(below), 4)


def _level_splits(table: np.ndarray) -> Splits:
    """From [values, classes] patients. The facts are each value, and the values of each class."""
    totals = table.sum(axis=0)
    others = table.sum(axis=1, keepdims=True) - table
    typical = table * (totals.sum() - totals) > others * totals
    return best_splits(np.concatenate([table, typical.T @ table]), totals)


def _spread_numbers(numbers: dict[str, np.ndarray], weights: np.ndarray) -> list[str]:
    """The few columns whose classes lie far enough apart to try every threshold."""
    spread = []
    for name, cells in numbers.items():
        known = ~np.isnan(cells)
        values, weight = cells[known], weights[known]
        order = np.argsort(values)
        ranked, weight = values[order], weight[order]
        running = np.concatenate([[0], weight.sum(axis=1).cumsum()])
        rank = running[ranked.searchsorted(ranked)] + running[ranked.searchsorted(ranked, "right")]
        totals = weight.sum(axis=0)
        means = (rank @ weight)[totals > 0] / totals[totals > 0]
        if len(means) > 1 and np.ptp(means) >= 2 * _RANK_GAP * running[-1]:
            spread.append(name)
    return spread


def _leak(
    cohort: Cohort, name: str, cause: Cause, splits: Splits, tried: float
) -> ColumnLeak | None:
    # "PCR" is also C-reactive protein in several languages, so a number's values get the high bar.
    is_lab_value = cause is Cause.VALUES and name in cohort.numbers
    bar = TEST_SEPARATES if _names_a_test(name) and not is_lab_value else NEARLY_SEPARATES
    accuracy = splits.cautious_accuracy
    found = splits.significant(accuracy >= max(bar, accuracy.max(initial=0) - 0.01), tried)
    if not found:
        return None
    inside, classes = splits.inside[found[0]], np.array(cohort.classes)
    fewer = inside if inside.sum() <= len(classes) / 2 else ~inside
    return ColumnLeak(name, cause, tuple(classes[fewer].tolist()), float(splits.accuracy[found[0]]))


def _names_a_test(header: str) -> bool:
    return bool(_tests().find(name_tokens(header)))


@cache
def _tests() -> Lexicon:
    return Lexicon(TESTS)
