"""Whether a study has enough patients, by Riley's criteria at the performance that it showed."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from hilum.evaluation.study import Study
from hilum.evaluation.wording import count
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.record import Record
from hilum.stats import sample_size as riley
from hilum.stats.resampling import patient_weights
from hilum.tasks.protocol import UNLABELLED
from hilum.tasks.regression import Regression
from hilum.tasks.survival import Survival

LEAST_EXPLAINED, MOST_EXPLAINED = 0.15, 0.85
"""Of the highest possible R². Riley suggests the first where nothing is known."""
CRITERIA = {
    "shrinkage": "Coefficients shrink by 10% at most",
    "optimism": "R² is overestimated by 0.05 at most",
    "risk": "The overall risk is known to within 0.05",
    "deviation": "The residual standard deviation is known to within 10%",
    "ratio": "Observed / expected has an interval 0.2 wide",
    "slope": "The calibration slope has an interval 0.2 wide",
    "auroc": "The AUROC has an interval 0.1 wide",
    "r2": "R² has an interval 0.1 wide",
}


class Requirement(Record):
    """For the class or finding that is furthest from it. Every count is of patients."""

    outcome: str
    patients: int
    events: int | None
    """None for a number."""
    criteria: dict[str, int]
    needed: int
    needed_events: int | None


class SampleSize(Record):
    parameters: int
    counted_as_one: int
    """The columns of images and notes."""
    development: Requirement | None
    """None in an external validation."""
    validation: Requirement | None


def sample_size(study: Study, metrics: dict[str, Any]) -> SampleSize:
    cohort, used = study.cohort, set(study.inputs)
    whole = len(used & {*cohort.images, *cohort.texts})
    levels = (
        len(set(cohort.holders.common(cells)) - {""})
        for name, cells in cohort.categories.items()
        if name in used
    )
    parameters = whole + len(used & cohort.numbers.keys()) + sum(max(n - 1, 1) for n in levels)
    pairs = list(_requirements(study, metrics, max(parameters, 1)))
    development, validation = (
        max((pair[k] for pair in pairs), key=lambda r: r.needed / r.patients, default=None)
        for k in (0, 1)
    )
    return SampleSize(
        parameters=parameters,
        counted_as_one=whole,
        development=None if study.scheme == "external" else development,
        validation=validation,
    )


def _requirements(
    study: Study, metrics: dict[str, Any], parameters: int
) -> Iterator[tuple[Requirement, Requirement]]:
    """For development and for validation, of each outcome that has a score."""
    cohort, task = study.cohort, study.cohort.task
    if isinstance(task, Regression):
        r2 = _within_reason(metrics["r2"]["value"] or 0, 1)
        yield (
            _requirement(task.label, riley.continuous_development(parameters, r2), cohort.groups),
            _requirement(task.label, riley.continuous_validation(r2), cohort.groups),
        )
    elif isinstance(task, Survival):
        yield from _survival(study, task, metrics["c_index"]["value"], parameters)
    for question in task.questions():
        if question.probabilities is None:
            continue
        known = (indices := question.indices(cohort.labels)) != UNLABELLED
        groups, risks = cohort.groups[known], question.probabilities(study.probabilities[known])
        for k, name in enumerate(question.classes):
            if question.positive_index not in (None, k) or name not in metrics["per_class"]:
                continue
            if (auroc := metrics["per_class"][name]["auroc"]["value"]) is None:
                continue
            events = indices[known] == k
            share, auroc = _share(events, groups), _short_of_perfect(auroc)
            r2 = _within_reason(riley.r2_from_auroc(auroc, share), riley.binary_max_r2(share))
            developing = riley.binary_development(parameters, r2, share)
            validating = riley.binary_validation(share, auroc, _log_odds(risks[:, k]))
            yield (
                _requirement(name, developing, groups, events),
                _requirement(name, validating, groups, events),
            )


def _survival(
    study: Study, task: Survival, c_index: float | None, parameters: int
) -> Iterator[tuple[Requirement, Requirement]]:
    """Validation has no closed form under censoring, so the event by a horizon stands in."""
    groups, times = study.cohort.groups, study.cohort.labels[:, 0]
    events, horizon = study.cohort.labels[:, 1] == 1, task.horizons[-1]
    early = events & (times <= horizon)
    if c_index is None or early.all() or not early.any() or not times.any():
        return
    share, c_index = _share(events, groups), _short_of_perfect(c_index)
    follow_up = float(np.average(times, weights=patient_weights(groups)))
    r2 = _within_reason(riley.r2_from_c_index(c_index, share), riley.survival_max_r2(share))
    developing = riley.survival_development(parameters, r2, share / follow_up, follow_up, horizon)
    log_odds = _log_odds(task.risk_by(horizon, study.probabilities))
    validating = riley.binary_validation(_share(early, groups), c_index, log_odds)
    yield (
        _requirement(task.label, developing, groups, events),
        _requirement(f"{task.label} by {horizon:g}", validating, groups, early),
    )


def _requirement(
    outcome: str, criteria: dict[str, int], groups: np.ndarray, events: np.ndarray | None = None
) -> Requirement:
    needed, patients = max(criteria.values()), count_patients(groups)
    had = None if events is None else count_patients(groups[events])
    return Requirement(
        outcome=outcome,
        patients=patients,
        events=had,
        criteria=criteria,
        needed=needed,
        needed_events=had and math.ceil(needed * had / patients),
    )


def _share(events: np.ndarray, groups: np.ndarray) -> float:
    return float(np.average(events, weights=patient_weights(groups)))


def _short_of_perfect(ranking: float) -> float:
    return min(max(ranking, 0.5), 0.99)


def _within_reason(r2: float, highest: float) -> float:
    return min(max(r2, LEAST_EXPLAINED * highest), MOST_EXPLAINED * highest)


def _log_odds(risks: np.ndarray) -> np.ndarray:
    risks = risks.astype(float).clip(1e-6, 1 - 1e-6)
    return np.log(risks / (1 - risks))


def public_sample_size(summary: dict[str, Any]) -> dict[str, Any] | None:
    """None where its counts could give a small one away."""
    if (
        not (size := summary.get("sample_size"))
        or 0 < min(summary["class_patients"]) < MIN_PATIENTS
    ):
        return None
    for each in filter(None, (size["development"], size["validation"])):
        events, patients = each["events"], each["patients"]
        others = (summary["patients"] - patients, *((events, patients - events) if events else ()))
        if any(0 < number < MIN_PATIENTS for number in (patients, *others)):
            return None
    return size


def sample_size_sentence(summary: dict[str, Any], *, always: bool = False) -> str:
    """For the verdict, where it is empty unless the sample is too small."""
    size, external = summary.get("sample_size"), summary["scheme"] == "external"
    if not size or not (found := size["validation" if external else "development"]):
        return ""
    has, needs = count(found["patients"], "patient"), count(found["needed"], "patient")
    if found["patients"] != summary["patients"]:
        has += " whose label is known"
    if found["events"] is not None:
        has += f", {found['events']:,} with “{found['outcome']}”"
        needs += f" and {count(found['needed_events'], 'event')}"
    purpose = "a precise validation" if external else count(size["parameters"], "parameter")
    asked = f"for {purpose}, Riley's criteria ask for at least {needs}, and this table has {has}"
    if found["patients"] >= found["needed"]:
        return f"The sample is large enough: {asked}." if always else ""
    rarer = found["events"] is not None and 2 * found["events"] <= found["patients"]
    lacking = "events" if rarer or summary["task"] == "survival" else "patients"
    return f"There are too few {lacking}: {asked}."
