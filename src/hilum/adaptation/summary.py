"""An adaptation as plain data, and its form for sending."""

import math
from dataclasses import asdict
from typing import Any

import numpy as np

from hilum.adaptation.adapt import AdaptOutcome
from hilum.adaptation.labelled import Learned
from hilum.adaptation.transfer import Transfer
from hilum.cohort.cases import Cohort
from hilum.evaluation import public
from hilum.evaluation.study import Study
from hilum.evaluation.summary import summarise
from hilum.evaluation.verdict.adaptation import adaptation_verdict
from hilum.evaluation.wording import METRIC_NAMES
from hilum.model.model import Scores
from hilum.model.profile import mapped_class
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.resampling import headcount
from hilum.tasks.classes import Classes
from hilum.tasks.protocol import Task

PATIENTS_PER_CLASS = 20
"""With this many in each class, an AUROC of 0.75 is 2.7 standard errors above chance."""
RAREST_SHARE = 0.1

Summary = dict[str, Any]

_KEPT = "cases", "patients", "per_class", "horizons", "confusion"
_ASSUMING = AdaptOutcome.GROUPS, AdaptOutcome.GIVEN_SHARES, AdaptOutcome.OTHER_SHARES
_FROM_PROBABILITIES = "Estimated from the model's probabilities."
_SHARES_FROM = {
    AdaptOutcome.ALIKE: _FROM_PROBABILITIES,
    AdaptOutcome.GROUPS: "Estimated from the sizes of the groups in the scores.",
}


def describe_adaptation(
    task: Task, groups: np.ndarray, move: Transfer | None, learned: Learned | None
) -> Summary:
    """`move` is None for a task that is adapted with labels alone."""
    return {
        **task.facts(),
        **headcount(groups),
        "outcome": move.adapted.outcome.value if move else None,
        "used_labels": learned is not None,
        "source_share": round(learned.source_share, 2) if learned else None,
        "aligned": move.aligned if move else None,
        "patients_to_label": min(_to_label(move), count_patients(groups)),
        "distances": {},
        "shares": {},
        "map": None,
    }


def describe_sites(move: Transfer, before: Scores, after: Scores, cohort: Cohort) -> Summary:
    """`before`, `after` and `cohort` have a row per case of the target."""
    target = move.before
    task, source = Classes.required(target.model.task, "adapt"), target.model.decision.prior
    answered = [
        np.bincount(scores.predictions, minlength=len(source)) / len(target.groups)
        for scores in (before, after)
    ]
    prevalence, basis = _target_prevalence(move, cohort)
    columns = {"source": source, "target": prevalence, "before": answered[0], "after": answered[1]}
    if cohort.labelled.any() and move.adapted.outcome in _ASSUMING:
        columns["assumed"] = move.adapted.shares
    return {
        "distances": {
            name: {key: round(value, 2) for key, value in asdict(distance).items()}
            | {"moved": distance.moved, "foreign": distance.foreign}
            for name, distance in target.distances.items()
        },
        "shares": {
            name: {
                key: None if column is None else round(float(column[k]), 2)
                for key, column in columns.items()
            }
            for k, name in enumerate(task.classes)
        },
        "shares_from": basis,
        "map": {
            "class": mapped_class(task),
            "source": target.profile.dots.tolist(),
            "before": target.dots(before.probabilities).tolist(),
            "after": target.dots(after.probabilities).tolist(),
        },
    }


def _target_prevalence(move: Transfer, cohort: Cohort) -> tuple[np.ndarray | None, str]:
    """The best that is known of it, and how it is known."""
    if (known := cohort.labelled).any():
        found = (
            np.bincount(cohort.class_indices[known], minlength=len(cohort.classes)) / known.sum()
        )
        return found, "Among the labelled cases."
    if basis := _shares_from(move):
        return move.adapted.shares, basis
    if move.adapted.outcome == AdaptOutcome.NO_GROUPS:
        return None, "Unknown: the sites differ, so the model's probabilities do not give it."
    return move.adapted.shares, f"{_FROM_PROBABILITIES} The sites differ, so it may be far off."


def _shares_from(move: Transfer) -> str | None:
    return "Given." if move.prevalence is not None else _SHARES_FROM.get(move.adapted.outcome)


def score(cohort: Cohort, scores: Scores, seed: int) -> Summary:
    """The metrics on the labelled cases of `cohort`."""
    known = cohort.labelled
    answers = scores.probabilities[known], scores.predictions[known]
    return summarise(Study(cohort.take(known), *answers, seed=seed))


def finished(summary: Summary, scored: dict[str, Summary], *, private: bool) -> Summary:
    """With any metrics "before" and "after"; for sending unless `private`."""
    metrics = {
        when: _metrics(full if private else public.for_sending(full))
        for when, full in scored.items()
    }
    after = metrics.get("after", {})
    summary = summary | {
        "private": private,
        "before": metrics.get("before"),
        "after": after or None,
        **{name: after[name] for name in summary["compared"] if name in after},
    }
    summary = summary if private else _for_sending(summary)
    return summary | adaptation_verdict(summary)


def _metrics(full: Summary) -> Summary:
    return {key: full[key] for key in (*METRIC_NAMES, *_KEPT) if key in full}


def _for_sending(summary: Summary) -> Summary:
    """A proportion of the target's cases could disclose a small count."""
    scored = (summary["after"] or summary)["patients"]
    fewest = {"target": scored if isinstance(scored, int) else 1}
    rows = summary["shares"]
    few = {
        key
        for row in rows.values()
        for key, share in row.items()
        if share and key != "source" and share * fewest.get(key, summary["patients"]) < MIN_PATIENTS
    }
    blurred = {
        name: {
            key: f"about {round(share * 10) / 10:g}" if key in few else share
            for key, share in row.items()
        }
        for name, row in rows.items()
    }
    if fewest["target"] < MIN_PATIENTS:
        blurred = {name: row | {"target": None} for name, row in blurred.items()}
    findings = summary["findings"] and list(map(public.public_finding, summary["findings"]))
    return summary | {"shares": blurred, "findings": findings}


def _to_label(move: Transfer | None) -> int:
    rarest = 0.5
    if move:
        shares = move.adapted.shares if _shares_from(move) else move.before.model.decision.prior
        rarest = max(shares[shares >= 0.005].min(), RAREST_SHARE)
    return math.ceil(PATIENTS_PER_CLASS / rarest / 10 - 0.01) * 10
