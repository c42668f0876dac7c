"""Which of a fit's candidate findings the fits to the folds found too."""

from collections import Counter
from collections.abc import Collection
from typing import Any

Tables = dict[str, list[dict[str, Any]]]

FEWEST_FOLDS = 2
SHARE_OF_FOLDS = 0.8
"""Folds share most of their patients, so a bare majority would keep many chance findings."""


def recurring(candidates: Tables, by_fold: Collection[Tables]) -> Tables:
    """The rows that nearly every fold has. Two rows are the same if their text cells are."""
    needed, tables = max(SHARE_OF_FOLDS * len(by_fold), FEWEST_FOLDS), {}
    for title, rows in candidates.items():
        found = Counter(_name(row) for each in by_fold for row in each.get(title, ()))
        tables[title] = [
            row | {"folds": f"{found[_name(row)]} of {len(by_fold)}"}
            for row in rows
            if found[_name(row)] >= needed
        ]
    return tables


def _name(row: dict[str, Any]) -> tuple[str, ...]:
    return tuple(cell for cell in row.values() if isinstance(cell, str))
