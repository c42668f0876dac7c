"""An adaptation as plain data, and its form for sending."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import numpy as np

from hilum.adaptation.adapt import AdaptOutcome
from hilum.adaptation.labelled import Learned
from hilum.adaptation.target import Target
from hilum.adaptation.transfer import Transfer
from hilum.cohort.cases import Cohort
from hilum.evaluation import public
from hilum.evaluation.study import Study
from hilum.evaluation.summary import summarise
from hilum.evaluation.verdict import CHANCE
from hilum.evaluation.wording import METRIC_NAMES, listed
from hilum.model.model import Scores
from hilum.model.profile import mapped_class
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.auroc_interval import RANKING_METRICS
from hilum.stats.resampling import headcount
from hilum.tasks.classes import Classes
from hilum.tasks.protocol import Task

PATIENTS_PER_CLASS = 20
"""With this many in each class, an AUROC of 0.75 is 2.7 standard errors above chance."""
RAREST_SHARE = 0.1

Summary = dict[str, Any]

_DONE = {
    AdaptOutcome.ALIKE: "The target differs from the training hospital by no more than chance.",
    AdaptOutcome.OTHER_SHARES: (
        "The target differs from the training hospital only in its class shares, so the "
        "probabilities were corrected for those. The answers are as they were."
    ),
    AdaptOutcome.NO_GROUPS: (
        "The target differs from the training hospital, but its scores do not show two groups, so "
        "a shift cannot be told from a target with one class."
    ),
    AdaptOutcome.GROUPS: "The target's scores fall into groups, which were taken for the classes.",
    AdaptOutcome.GIVEN_SHARES: (
        "The probabilities were fitted to the given class shares. The threshold was set apart from "
        "them: the table of class shares shows whether the answers changed."
    ),
    AdaptOutcome.UNGUARDED: (
        "Nothing checked that this does no harm (--no-guard), which is unsafe."
    ),
}
_ASK = (
    "If it needs to move, give --prevalence (the expected share of the positive class, or "
    "CLASS=SHARE,...), or label some cases and add --use-labels."
)
_ALIGNED = {
    True: "The network was aligned with the target's images.",
    False: "The network that was aligned with the target was not kept; --no-guard keeps it.",
}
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
        "done": " ".join(_done(move, learned)),
        "warnings": _warnings(move.before) if move else [],
        "patients_to_label": min(_to_label(move), count_patients(groups)),
        "distances": {},
        "shares": {},
        "map": None,
    }


def describe_sites(move: Transfer, before: Scores, after: Scores) -> Summary:
    """`before` and `after` have a row per case of the target."""
    target = move.before
    task, source = Classes.required(target.model.task, "adapt"), target.model.decision.prior
    answered = [
        np.bincount(scores.predictions, minlength=len(source)) / len(target.groups)
        for scores in (before, after)
    ]
    rows = np.column_stack([source, move.adapted.shares, *answered]).round(2).tolist()
    return {
        "distances": {
            name: {key: round(value, 2) for key, value in asdict(distance).items()}
            | {"moved": distance.moved, "foreign": distance.foreign}
            for name, distance in target.distances.items()
        },
        "shares": {
            name: dict(zip(("source", "target", "before", "after"), row, strict=True))
            for name, row in zip(task.classes, rows, strict=True)
        },
        "shares_from": _shares_from(move)
        or f"{_FROM_PROBABILITIES} The sites differ, so they may be far off.",
        "map": {
            "class": mapped_class(task),
            "source": target.profile.dots.tolist(),
            "before": target.dots(before.probabilities).tolist(),
            "after": target.dots(after.probabilities).tolist(),
        },
    }


def _shares_from(move: Transfer) -> str | None:
    return "Given." if move.prevalence is not None else _SHARES_FROM.get(move.adapted.outcome)


def _done(move: Transfer | None, learned: Learned | None) -> Iterator[str]:
    if move:
        if move.aligned is not None:
            yield _ALIGNED[move.aligned]
        yield _DONE[move.adapted.outcome]
    if learned:
        yield (
            "The model was refitted to the target's labelled cases. The source's scores have "
            f"{learned.source_share:.0%} of the weight, and what was learned here has the rest."
        )
    elif move and move.adapted.outcome in (AdaptOutcome.ALIKE, AdaptOutcome.NO_GROUPS):
        yield "Nothing was changed."
        if move.prevalence is None:
            yield _ASK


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
        "warnings": [*_ranking_warnings(after), *summary["warnings"]],
    }
    return summary if private else _without_small_shares(summary)


def _metrics(full: Summary) -> Summary:
    return {key: full[key] for key in (*METRIC_NAMES, "cases", "patients") if key in full}


def _without_small_shares(summary: Summary) -> Summary:
    """A proportion of the target's cases would disclose a small count."""
    least, rows = MIN_PATIENTS / summary["patients"], summary["shares"]
    few = {key for row in rows.values() for key, share in row.items() if 0 < share < least}
    blurred = {
        name: {
            key: f"about {round(share * 10) / 10:g}" if key in few - {"source"} else share
            for key, share in row.items()
        }
        for name, row in rows.items()
    }
    return summary | {"shares": blurred}


def _warnings(target: Target) -> list[str]:
    foreign = [repr(name) for name, distance in target.distances.items() if distance.foreign]
    if not foreign:
        return []
    return [
        f"Do not rely on this model before checking it with labels. By {listed(foreign)}, most of "
        "the target's cases lie further out than nine in ten of the training cases. So far from "
        "home, a model's ranking can be at chance or reversed, and no adaptation mends that."
    ]


def _ranking_warnings(metrics: Summary) -> list[str]:
    ranking: Summary = next((metrics[name] for name in RANKING_METRICS if name in metrics), {})
    low, high = ranking.get("low"), ranking.get("high")
    if low is None or high is None or low > CHANCE:
        return []
    state = "reversed" if high < CHANCE else "not shown to be better than chance"
    return [f"On the target's labels, the ranking is {state}. Do not use this model there."]


def _to_label(move: Transfer | None) -> int:
    rarest = 0.5
    if move:
        shares = move.adapted.shares if _shares_from(move) else move.before.model.decision.prior
        rarest = max(shares[shares >= 0.005].min(), RAREST_SHARE)
    return math.ceil(PATIENTS_PER_CLASS / rarest / 10 - 0.01) * 10
