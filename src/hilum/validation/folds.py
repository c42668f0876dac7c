"""Out-of-fold probabilities. Only what is masked, dropped or blanked is chosen on all cases."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from hilum.cohort import splits
from hilum.cohort.cases import Cohort
from hilum.console import progress, silence
from hilum.errors import HilumError
from hilum.machine import allowed_cores, spare_memory
from hilum.privacy import count_patients, enough_patients
from hilum.tasks.options import DecisionOptions
from hilum.validation.fitting import Fitter
from hilum.validation.options import StudyOptions
from hilum.validation.recurring import Tables

MAX_FOLDS_AT_ONCE = 8
BYTES_PER_FIT, BYTES_PER_CASE, BYTES_PER_FIELD = 500_000_000, 2_000, 40
"""Generous estimates of what one quick fit holds. A field counts once for each case."""


@dataclass(frozen=True)
class OutOfFold:
    """A row per case; NaN where the case was never scored."""

    folds: np.ndarray
    probabilities: np.ndarray
    predictions: np.ndarray
    """Empty unless they were asked for."""
    commonest: np.ndarray
    """The class prevalences of the cases that the scoring model learned from."""
    alone: dict[str, np.ndarray] = field(default_factory=dict)
    """Probabilities with every other input withheld."""
    candidates: dict[int, Tables] = field(default_factory=dict)
    """`Fitted.candidates`, by fold."""


def main_folds(cohort: Cohort, options: StudyOptions) -> np.ndarray:
    patients = count_patients(cohort.groups)
    if options.folds > patients:
        raise HilumError(
            f"--folds is {options.folds}, but there are {patients} separate patients (those who "
            "share a picture count as one). Use fewer folds."
        )
    deal = splits.by_patient if options.split == "patient" else splits.by_row
    return deal(cohort, options.folds, options.seed)


def cross_validate(
    fitter: Fitter,
    folds: np.ndarray,
    scheme: str = "patient",
    *,
    deciding: DecisionOptions | None = None,
    each_alone: bool = False,
    among: np.ndarray | bool = True,
) -> OutOfFold:
    """Scores each numbered fold by a fit to the other cases, and with `deciding` answers it too.

    `among` is a mask of the cases that may be learned from.
    """
    fitter = fitter.by_row() if scheme == "row" else fitter
    cohort, raw = fitter.setup.cohort, fitter.setup.inputs
    task, shape = cohort.task, (len(cohort), raw.outputs)
    names = list(raw.by_name()) if each_alone else []
    result = OutOfFold(
        folds=folds,
        probabilities=np.full(shape, np.nan),
        predictions=np.zeros(0),
        commonest=np.full(shape, np.nan),
        alone={name: np.full(shape, np.nan) for name in names},
    )

    answered: dict[int, np.ndarray] = {}

    def score(fold: int) -> None:
        scored = folds == fold
        # A patient seen at two sites must not help to score either.
        learned = ~np.isin(cohort.groups, cohort.groups[scored]) & among
        if scheme == "time":
            learned &= ~np.isnan(cohort.times)
        if scheme in ("site", "time") and not enough_patients(cohort.groups[learned]):
            return
        fit = fitter.fit(learned)
        result.candidates[fold] = fit.candidates
        inputs = fit.scorer.prepared(raw.take(scored))
        probabilities = result.probabilities[scored] = fit.scorer.probabilities(inputs)
        if deciding:
            answered[fold] = fit.decision(deciding).decide(task, probabilities).predictions
        result.commonest[scored] = task.link.prior(task.encoded(cohort.labels[learned]))
        for name in names:
            alone = fit.scorer.probabilities(inputs.only(name)) if len(names) > 1 else probabilities
            result.alone[name][scored] = alone

    numbers = np.unique(folds[folds != splits.NEVER_SCORED]).tolist()
    each = partial(_side_by_side, fits_at_once(cohort)) if fitter.quick else map
    with progress(f"Folds by {scheme}", len(numbers)) as advance:
        for _ in each(score, numbers):
            advance(1)
    if deciding:
        by_fold = np.concatenate([answered[fold] for fold in numbers])
        return replace(result, predictions=by_fold[np.argsort(np.argsort(folds, kind="stable"))])
    return result


def other_schemes(
    fitter: Fitter, options: StudyOptions, affordable: Callable[[int], bool] = lambda fits: True
) -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """Probabilities from the other ways to split, and why any of them is absent."""
    cohort = fitter.setup.cohort
    plans = {"site": splits.by_site(cohort, options.folds)}
    reasons = {
        "site": "It needs two or more sites, with five patients outside each.",
        "time": "It needs ten dated patients." if options.time else "No --time column was given.",
    }
    if options.time:
        plans["time"] = splits.by_time(cohort)
    other = "row" if options.split == "patient" else "patient"
    reasons[other] = "Each patient has one row, so folds by row and by patient are the same."
    if count_patients(cohort.groups) < len(cohort):
        plans[other] = main_folds(cohort, options.model_copy(update={"split": other}))
    if "row" in plans and not fitter.quick:
        # Folds by row only show the optimistic bias, so a slow method runs one of them.
        plans["row"][plans["row"] > 0] = splits.NEVER_SCORED
    results = {}
    for name, plan in plans.items():
        if (fits := plan.max() + 1) and not affordable(fits):
            reasons[name] = "It did not fit into --time-limit."
        else:
            results[name] = cross_validate(fitter, plan, name).probabilities
    scored = {name: result for name, result in results.items() if not np.isnan(result).all()}
    return scored, {name: reason for name, reason in reasons.items() if name not in scored}


def fits_at_once(cohort: Cohort) -> int:
    """One per core, within half of the spare memory: the rest keeps the features paged in."""
    fields = len(cohort.numbers) + len(cohort.categories)
    each = BYTES_PER_FIT + len(cohort) * (BYTES_PER_CASE + BYTES_PER_FIELD * fields)
    return max(1, min(allowed_cores(), MAX_FOLDS_AT_ONCE, spare_memory() // 2 // each))


def _side_by_side(workers: int, work: Callable[[int], None], folds: list[int]) -> Iterator[None]:
    """Small fits gain more from running at once than from sharing each matrix product."""

    def quietly(fold: int) -> None:
        with silence():
            work(fold)

    with threadpool_limits(1, "blas"), ThreadPoolExecutor(workers) as pool:
        yield from pool.map(quietly, folds)
