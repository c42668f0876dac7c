"""The inputs that a study's cases had: their description, and how many were absent or odd."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.cohort.completeness import lacks_most
from hilum.cohort.description_text import description_rows
from hilum.evaluation.study import Study
from hilum.evaluation.wording import METRIC_NAMES, count, population, with_interval
from hilum.privacy import count_patients

Row = dict[str, Any]

FEWEST_PATIENTS = 20
"""For the verdict to give a score among the complete cases."""
_SCORED = ("complete", "mostly_complete")


def input_facts(study: Study, score: Callable[[np.ndarray], Row]) -> Row:
    """`score` gives the headline metrics of the cases in a mask."""
    cohort = study.cohort
    by_column = cohort.filled()
    filled = np.array([by_column[name] for name in study.inputs], bool).reshape(-1, len(cohort))
    unfamiliar = np.zeros(len(cohort), bool) if study.unfamiliar is None else study.unfamiliar
    chosen = filled.all(axis=0) & ~unfamiliar, ~lacks_most(cohort) & ~unfamiliar
    return {
        "described": description_rows(cohort.schema),
        "empty_columns": int((~filled.any(axis=1)).sum()),
        "absent": float(1 - filled.mean()) if filled.size else 0.0,
        "unfamiliar": {
            "share": float(unfamiliar.mean()),
            "cases": int(unfamiliar.sum()),
            "patients": count_patients(cohort.groups[unfamiliar]),
        },
        **{
            name: score(cases) if cases.any() else None
            for name, cases in zip(_SCORED, chosen, strict=True)
        },
    }


def public_input_facts(facts: Row, public_row: Callable[[Row], Row]) -> Row:
    """Shares are kept to the nearest 5%, so that none gives a small count away."""

    def blurred(share: float) -> float:
        return max(round(share * 20) / 20, 0.01) if share else 0.0

    return facts | {
        "absent": blurred(facts["absent"]),
        "unfamiliar": {"share": blurred(facts["unfamiliar"]["share"])},
        **{name: facts[name] and public_row(facts[name]) for name in _SCORED},
    }


def inputs_sentence(summary: Row) -> str:
    """For the verdict. It is empty where every case is complete."""
    facts, metric = summary["input_facts"], summary["compared"][0]
    about = "" if summary["private"] else "about "

    def percent(share: float) -> str:
        return f"{about}{share:.0%}" if share > 0.01 else "a few"

    faults = []
    if facts["absent"]:
        faults.append(f"{percent(facts['absent'])} of the input values were absent")
    if empty := facts["empty_columns"]:
        faults[0] += f" ({empty} of {count(len(summary['inputs']), 'input')} in every case)"
    if share := facts["unfamiliar"]["share"]:
        faults.append(f"{percent(share)} of the cases were unlike the training data")
    if not faults:
        return ""
    said = ", and ".join(faults)
    return f"{said[0].upper()}{said[1:]}. {_among_complete(facts, metric, summary['cases'])}"


def _among_complete(facts: Row, metric: str, cases: int | str) -> str:
    def scored(row: Row | None) -> bool:
        if row is None or row[metric]["value"] is None:
            return False
        return isinstance(row["patients"], str) or row["patients"] >= FEWEST_PATIENTS

    def sentence(who: str, row: Row) -> str:
        figure = with_interval(row[metric])
        return f"Among {who} ({population(row)}), the {METRIC_NAMES[metric]} was {figure}."

    complete, mostly = (facts[name] for name in _SCORED)
    if scored(complete):
        return sentence("the complete cases", complete)
    said = "Too few cases were complete for a score of their own."
    if not scored(mostly):
        return f"{said} Too few even had most of what the model relies on, in a familiar form."
    if mostly["cases"] == cases:
        return f"{said} All had most of what the model relies on."
    return f"{said} {sentence('those with most of what the model relies on', mostly)}"
