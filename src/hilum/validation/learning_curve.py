"""The score of models that learned from a part of each training fold. No image is encoded again."""

from typing import Any

import numpy as np

from hilum.cohort.splits import NEVER_SCORED, grouped_folds
from hilum.privacy import count_patients
from hilum.stats.resampling import Sample
from hilum.validation.fitting import Fitter
from hilum.validation.folds import OutOfFold, cross_validate

PARTS = 4
FEWEST_PATIENTS = 20
ENOUGH_TO_SCORE = 500
"""Cases. A larger table gets its curve from its first folds."""


def drawn_by_default(fitter: Fitter) -> bool:
    return fitter.quick


def learning_curve(
    fitter: Fitter, validated: OutOfFold, scheme: str, seed: int, *, asked: bool
) -> dict[str, Any] | None:
    """Its last point is `validated`. The parts are nested, stratified and of whole patients."""
    if not (asked or drawn_by_default(fitter)):
        return None
    cohort, task = fitter.setup.cohort, fitter.setup.cohort.task
    used = np.searchsorted(np.bincount(validated.folds).cumsum(), ENOUGH_TO_SCORE) + 1
    scored = validated.folds < used
    folds = np.where(scored, validated.folds, NEVER_SCORED)
    # Dealing by fold and stratum at once keeps each part even within each training fold.
    part = grouped_folds(
        cohort.strata * (validated.folds.max() + 1) + validated.folds, cohort.groups, PARTS, seed
    )
    metric, sample, points = task.compared[0], Sample(cohort.groups[scored], seed), []
    for parts in range(1, PARTS + 1):
        among, estimates = part < parts, validated.probabilities
        sizes = [count_patients(cohort.groups[among & (folds != k)]) for k in set(folds[scored])]
        if parts < PARTS:
            if min(sizes) < FEWEST_PATIENTS:
                continue
            estimates = cross_validate(fitter, folds, scheme, among=among).probabilities
        score = task.headline(cohort.labels[scored], estimates[scored], None, sample)[metric]
        if score["low"] is not None:
            points.append({"patients": round(np.mean(sizes)), **score})
    whole = bool(scored.all())
    return {"metric": metric, "points": points, "every_fold": whole} if len(points) > 1 else None
