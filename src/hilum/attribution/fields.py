"""The evidence of each field, and of fields in combination."""

from itertools import combinations
from typing import Any

import numpy as np

from hilum.attribution.probe import MIN_EVIDENCE, ExplainedCase, rounded

CANDIDATES = 8
"""Interactions are sought among this many fields, those with the most evidence."""
HIGHEST_ORDER = 4
INTERACTIONS_KEPT = 10

Rows = list[dict[str, Any]]


def field_evidence(case: ExplainedCase) -> Rows:
    """Each field that the model reads and the case has, withheld in turn. Strongest first."""
    cohort = case.inputs.cohort
    cells, filled = cohort.numbers | cohort.categories, cohort.filled()
    names = [name for name in case.model.columns if name in cells and filled[name][0]]
    evidence = case.evidence([case.withheld([name]) for name in names])
    units = {column.name: column.unit for column in cohort.schema.columns}
    rows = [
        {"name": name, "value": cells[name].tolist()[0], "unit": units[name], "evidence": each}
        for name, each in zip(names, rounded(evidence), strict=True)
    ]
    if slopes := case.model.scorer.predictor.gradient_times_input(case.inputs):
        by_logit = case.log_odds_gradient()
        for row in rows:
            row["gradient_times_input"] = rounded(slopes[row["name"]][0] @ by_logit)
    return strongest_first(rows)


def interactions(case: ExplainedCase, fields: Rows) -> Rows | None:
    """The interaction effects of sets of fields; None for a method that does not model that.

    It is the alternating sum of the log-odds over every way to withhold some of the set. In a
    factorisation network that leaves just the terms in which the whole set takes part.
    """
    if (highest := case.model.scorer.predictor.interaction_order()) is None:
        return None
    highest = min(highest, HIGHEST_ORDER)
    names = [field["name"] for field in fields[:CANDIDATES]]
    sets = [chosen for order in range(highest + 1) for chosen in combinations(names, order)]
    # Images have a branch of their own, which would only be run again for every set.
    changes = [case.withheld([*chosen, *case.inputs.cohort.images]) for chosen in sets]
    odds = dict(zip(sets, case.odds(changes), strict=True))
    rows = [
        {"fields": list(chosen), "evidence": rounded(_joint(chosen, odds))}
        for chosen in sets
        if len(chosen) > 1
    ]
    kept = strongest_first(rows)[:INTERACTIONS_KEPT]
    return [row for row in kept if abs(row["evidence"]) >= MIN_EVIDENCE / 10]


def strongest_first(rows: Rows) -> Rows:
    return sorted(rows, key=lambda row: -abs(row["evidence"]))


def _joint(chosen: tuple[str, ...], odds: dict[tuple[str, ...], np.floating]) -> float:
    sizes = range(len(chosen) + 1)
    return sum((-1) ** size * odds[gone] for size in sizes for gone in combinations(chosen, size))
