"""The metrics of classes, with 95% intervals from resampling patients."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.privacy import count_patients
from hilum.record import Record
from hilum.stats.auroc_interval import auroc_interval, balanced_size
from hilum.stats.calibration import calibration_error, risk_calibration
from hilum.stats.resampling import (
    Counts,
    Interval,
    Sample,
    headcount,
    percentile_interval,
    proportion_interval,
)
from hilum.stats.scorecard import Scorecard, Scores
from hilum.stats.weighted import Ranking, mean_of_defined


class Rates(Record):
    """Of the positive class of two, or else the mean over classes."""

    auroc: Interval
    accuracy: Interval
    balanced_accuracy: Interval
    precision: Interval
    sensitivity: Interval
    specificity: Interval
    f1: Interval


class ProbabilityMetrics(Rates):
    npv: Interval
    auprc: Interval
    brier: Interval
    calibration_error: Interval


class ClassHeadline(Rates, Counts):
    class_patients: list[int]


class OneClassMetrics(ProbabilityMetrics, Counts):
    """One class against the rest."""


class ClassMetrics(ProbabilityMetrics, Counts):
    per_class: dict[str, OneClassMetrics]
    class_patients: list[int]
    confusion: list[list[int]]
    """Cases, with a row per true class."""
    confusion_patients: list[list[int]]


class GradeMetrics(ClassMetrics):
    weighted_kappa: Interval
    grade_error: Interval
    """The mean distance between the answer and the true grade."""
    ordinal_c: Interval
    this_or_worse: dict[str, Interval]
    """The AUROC for each grade but the mildest."""


HEADLINE, METRICS = Rates.names(), ProbabilityMetrics.names()
_NOT_PROPORTIONS = ("brier", "weighted_kappa", "grade_error")


def auroc(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The mean over the classes present of each against the rest; NaN with fewer than two."""
    column = (np.ones(len(labels)) if weights is None else np.asarray(weights, float))[:, None]
    areas = [Ranking(labels == k, scores).auroc(column) for k, scores in enumerate(probabilities.T)]
    return float(mean_of_defined(np.array(areas))[0])


def class_metrics(
    card: Scorecard, sample: Sample, classes: tuple[str, ...], *, ordered: bool = False
) -> ClassMetrics:
    def statistic(weights: np.ndarray) -> Scores:
        scores = card.complete(weights) | card.calibration_gaps(weights)
        return scores | (card.ordered(weights) if ordered else {})

    def of_class(k: int | None) -> dict[str, Any]:
        patients = groups if k is None else groups[card.labels == k]
        return {name: found[name, k] for name in METRICS} | headcount(patients)

    found, groups = _intervals(statistic, card, sample), sample.groups
    cells, square = card.classes**2, (card.classes, card.classes)
    metrics = ClassMetrics(
        **of_class(None),
        per_class={name: OneClassMetrics(**of_class(k)) for k, name in enumerate(classes)},
        class_patients=patients_in(card.labels, groups, card.classes).tolist(),
        confusion=card.confusion(np.ones((len(groups), 1)))[..., 0].astype(int).tolist(),
        confusion_patients=patients_in(card.cells, groups, cells).reshape(square).tolist(),
    )
    if (positive := card.positive) is not None:
        truth, risks = card.labels == positive, card.probabilities[:, positive]
        metrics = metrics.plus(**risk_calibration(truth, risks, groups, sample.weights))
    if not ordered:
        return metrics
    return GradeMetrics(
        **metrics,
        weighted_kappa=found["weighted_kappa", None],
        grade_error=found["grade_error", None],
        ordinal_c=found["ordinal_c", None],
        this_or_worse={name: found["this_or_worse", k] for k, name in enumerate(classes) if k},
    )


def class_headline(card: Scorecard, sample: Sample) -> ClassHeadline:
    def statistic(weights: np.ndarray) -> Scores:
        return {key: each for key, each in card.headline(weights).items() if key[1] is None}

    found = _intervals(statistic, card, sample)
    rates = Rates(**{name: found[name, None] for name in HEADLINE})
    return ClassHeadline(
        **rates,
        **headcount(sample.groups),
        class_patients=patients_in(card.labels, sample.groups, card.classes).tolist(),
    )


def patients_in(cells: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """How many patients have a case in each of `size` cells."""
    _, patient = np.unique(groups, return_inverse=True)
    return np.bincount(np.unique(patient * size + cells) % size, minlength=size)


def _intervals(
    statistic: Callable[[np.ndarray], Scores],
    card: Scorecard,
    sample: Sample,
) -> dict[tuple[str, int | None], Interval]:
    draws = sample.draws(statistic)
    return {key: metric_interval(*key, each, card, sample.groups) for key, each in draws.items()}


def metric_interval(
    name: str, label: int | None, draws: np.ndarray, card: Scorecard, groups: np.ndarray
) -> Interval:
    """The bootstrap, corrected where it fails."""
    if name == "calibration_error":
        return calibration_error(draws)
    if name == "this_or_worse":
        return auroc_interval(draws, balanced_size([card.labels >= label], groups))
    if name == "auroc":
        averaged = range(card.classes) if label is None else [label]
        return auroc_interval(draws, balanced_size((card.labels == k for k in averaged), groups))
    if name in _NOT_PROPORTIONS:
        return percentile_interval(draws)
    return proportion_interval(draws, lambda: _support(name, label, card, groups))


def _support(name: str, label: int | None, card: Scorecard, groups: np.ndarray) -> int:
    """The patients in a proportion's denominator; for a mean of several, in the smallest."""
    label = card.positive if label is None else label
    if name == "accuracy":
        parts = [groups]
    elif label is None:
        parts = [groups[card.labels == k] for k in range(card.classes)]
    elif name == "precision":
        parts = [groups[card.predictions == label]]
    elif name == "npv":
        parts = [groups[card.predictions != label]]
    else:
        inside = card.labels == label
        sides = {"sensitivity": [inside], "specificity": [~inside]}.get(name, [inside, ~inside])
        parts = [groups[side] for side in sides]
    return min(count_patients(part) for part in parts if len(part))
