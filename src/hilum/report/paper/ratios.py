"""The linear baseline without its penalty: odds ratios, hazard ratios or differences in means."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from hilum.evaluation.study_cases import StudyCases
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.report.paper.characteristics import WITHHELD
from hilum.report.paper.sheets import Cell, Sheet
from hilum.report.paper.variables import OTHER, Variable, inputs_of
from hilum.stats.coefficients import Coefficients, cox, linear, logistic
from hilum.stats.resampling import Interval, undefined
from hilum.tasks.protocol import UNLABELLED

FEWEST_PER_TERM, USUAL_PER_TERM = 2, 10
"""Events for each coefficient: below the first no adjusted model is fitted."""
_WIDEST = 20
"""A standardised coefficient with a wider interval is not determined by the data."""

_Fit = Callable[[np.ndarray, np.ndarray], Coefficients]
"""From a design and a mask of its cases. The design's own coefficients come first."""


@dataclass(frozen=True)
class _Outcome:
    name: str
    known: np.ndarray
    sides: list[np.ndarray]
    """Each needs five patients for a ratio to be shown. The smallest limits the model's size."""
    fit: _Fit
    scale: float = 1
    """Of a number, which is fitted in its standard deviations."""


@dataclass(frozen=True)
class _Term:
    contrast: str
    """Empty for one that is adjusted for and not reported."""
    column: np.ndarray
    """Standardised, and 0 where missing."""
    unit: float
    """The reported step, on the scale of `column`."""
    compared: list[np.ndarray]


@dataclass(frozen=True)
class _Measure:
    name: str
    model: str
    is_ratio: bool = True


_MEASURES = {
    "survival": _Measure("Hazard ratio", "Cox regression, with Breslow's handling of ties"),
    "regression": _Measure("Mean difference", "linear regression", is_ratio=False),
    "ordinal": _Measure(
        "Odds ratio", "a proportional-odds model, fitted to all cut-points at once"
    ),
}
_ODDS = _Measure("Odds ratio", "logistic regression of an outcome against its absence")


def ratios(cases: StudyCases, columns: Sequence[str], *, exact: bool) -> Sheet | None:
    """None if no field varies."""
    fields = [name for name in columns if name not in cases.present]
    variables = inputs_of(cases, fields, MIN_PATIENTS if exact else cases.fewest)
    terms = [(each, own) for each in variables if (own := list(_terms(each)))]
    measure, outcomes = _MEASURES.get(cases.task.kind, _ODDS), list(_outcomes(cases))
    rows, per_term = list[list[Cell]](), []
    every = [term for _, own in terms for term in own]
    design = _design(every, [each for each, _ in terms]) if terms else np.empty((0, 1))
    for outcome in outcomes if terms else ():
        events = min(count_patients(cases.groups[side]) for side in outcome.sides)
        per_term.append(events / design.shape[1])
        whole = outcome.fit(design, outcome.known) if per_term[-1] >= FEWEST_PER_TERM else None
        cell = partial(_cell, cases.groups, outcome, measure, exact)
        start = 0
        for variable, own in terms:
            recorded = outcome.known & (variable.level < len(variable.levels) - 1)
            varied = all((side & recorded).any() for side in outcome.sides)
            alone = outcome.fit(_design(own, []), recorded) if varied else None
            names = outcome.name, variable.name
            rows += [
                [*names, term.contrast, cell(term, alone, k), cell(term, whole, start + k)]
                for k, term in enumerate(own)
                if term.contrast
            ]
            start += len(own)
    if not rows:
        return None
    header = ["Outcome", "Predictor", "Contrast", f"Unadjusted {measure.name.lower()}"]
    header.append(f"Adjusted {measure.name.lower()}")
    notes = list(_notes(measure, design.shape[1], min(per_term)))
    if any(WITHHELD in row[3:] for row in rows):
        notes.append(f"{WITHHELD} Withheld: it rests on a cell of fewer than five patients.")
    name = f"{measure.name.lower().replace(' ', '-')}s"
    return Sheet(
        name, f"{measure.name}s of the linear baseline", header, rows, notes, 3, measure.is_ratio
    )


def _notes(measure: _Measure, terms: int, per_term: float) -> Iterator[str]:
    yield (
        f"The linear baseline was {measure.model}, fitted to all cases without a penalty, with "
        "each number linear on its own scale and Wald intervals clustered by patient. An "
        "unadjusted estimate uses the cases with a value. The adjusted model holds every listed "
        "predictor, with a missing value set to the mean and flagged by an indicator."
    )
    yield "These are associations, not causes, and not the weights of the validated model."
    size = f"{terms} coefficients"
    if per_term < FEWEST_PER_TERM:
        yield f"Where events were too few for {size}, no adjusted model was fitted."
    elif per_term < USUAL_PER_TERM:
        yield f"With fewer than ten events for each of {size}, adjusted estimates are unstable."


def _cell(
    groups: np.ndarray,
    outcome: _Outcome,
    measure: _Measure,
    exact: bool,
    term: _Term,
    fit: Coefficients | None,
    k: int,
) -> Cell:
    sizes = (count_patients(groups[a & b]) for a in term.compared for b in outcome.sides)
    if not exact and min(sizes) < MIN_PATIENTS:
        return WITHHELD
    if fit is None:
        return undefined()
    ends = fit.intervals(np.eye(len(fit.values))[[k]])[:, 0]
    if not ends[2] - ends[1] < _WIDEST:
        return undefined()
    ends = np.exp(ends * term.unit) if measure.is_ratio else ends * term.unit * outcome.scale
    return Interval(**dict(zip(("value", "low", "high"), ends.tolist(), strict=True)))


def _terms(variable: Variable) -> Iterator[_Term]:
    recorded = variable.level < len(variable.levels) - 1
    if variable.numbers is not None:
        values = variable.numbers[recorded]
        if len(values) and np.ptp(values):
            step = _round_step(np.ptp(np.quantile(values, [0.25, 0.75])) or values.std())
            column = np.nan_to_num((variable.numbers - values.mean()) / values.std())
            contrast = f"Per {step:,.12g} {variable.unit or ('unit' if step == 1 else 'units')}"
            yield _Term(contrast, column, step / values.std(), [recorded])
        return
    sizes = np.bincount(variable.level[recorded], minlength=1)
    base = 0 if variable.levels[:2] == ["0", "1"] else int(sizes.argmax())
    for k in np.flatnonzero(sizes) if sizes[base] else ():
        if k != base:
            has, names = variable.level == k, (variable.levels[k], variable.levels[base])
            contrast = "" if OTHER in names else " against ".join(names)
            column = np.where(recorded, has - has[recorded].mean(), 0)
            yield _Term(contrast, column, 1, [has, variable.level == base])


def _round_step(spread: float) -> float:
    """The largest power of ten that is no more than twice the spread."""
    return float(10.0 ** np.floor(np.log10(2 * spread)))


def _design(terms: list[_Term], variables: list[Variable]) -> np.ndarray:
    """The terms, then an indicator for each pattern of missing values."""
    missing = (each.level == len(each.levels) - 1 for each in variables)
    patterns = {each.tobytes(): each for each in missing if each.any()}
    return np.column_stack([*(term.column for term in terms), *patterns.values()])


def _outcomes(cases: StudyCases) -> Iterator[_Outcome]:
    task, labels, groups = cases.task, cases.labels, cases.groups
    everyone = np.ones(len(groups), bool)

    def odds(truths: np.ndarray, design: np.ndarray, own: np.ndarray) -> Coefficients:
        """`truths` is [cut-points, cases], and each cut-point has its own intercept."""
        count = len(truths)
        intercepts = np.repeat(np.eye(count), own.sum(), axis=0)
        stacked = np.hstack([np.tile(design[own], (count, 1)), intercepts])
        return logistic(stacked, truths[:, own].ravel(), np.tile(groups[own], count))

    def hazards(design: np.ndarray, own: np.ndarray) -> Coefficients:
        return cox(design[own], labels[own, 0], labels[own, 1] == 1, groups[own])

    def means(design: np.ndarray, own: np.ndarray) -> Coefficients:
        return linear(np.c_[design, everyone][own], labels[own, 0] / scale, groups[own])

    if task.kind == "survival":
        yield _Outcome(task.label, everyone, [labels[:, 1] == 1], hazards)
    elif task.kind == "regression":
        scale = float(labels.std()) or 1
        yield _Outcome(task.label, everyone, [everyone], means, scale)
    elif task.facts()["ordered"]:
        worse = labels[:, 0] >= np.unique(labels[:, 0])[1:, None]
        if len(worse):
            halves = worse[np.abs(worse.mean(axis=1) - 0.5).argmin()]
            yield _Outcome(f"Worse {task.label}", everyone, [halves, ~halves], partial(odds, worse))
    else:
        for question in task.questions():
            known = (indices := question.indices(labels)) != UNLABELLED
            for k, name in enumerate(question.classes):
                if question.positive_index in (None, k):
                    has = indices == k
                    yield _Outcome(name, known, [has, known & ~has], partial(odds, has[None]))
