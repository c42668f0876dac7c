"""Figures with 95% intervals from resampling patients. What is undefined is None, never NaN."""

from collections.abc import Callable
from typing import Any

import numpy as np

from hilum.cohort.cases import patient_weights
from hilum.cohort.schema import Task
from hilum.privacy import count_patients
from hilum.stats.resampling import TAIL, Interval, bootstrap
from hilum.stats.scorecard import HEADLINE, METRICS, Scorecard, Scores
from hilum.stats.weighted import Ranking, mean_of_defined

_NOT_SHARES = ("brier", "calibration_error", "weighted_kappa")


def auroc(
    labels: np.ndarray, probabilities: np.ndarray, weights: np.ndarray | None = None
) -> float:
    """The mean over the classes present of each against the rest; NaN with fewer than two."""
    column = (np.ones(len(labels)) if weights is None else np.asarray(weights, float))[:, None]
    areas = [Ranking(labels == k, scores).auroc(column) for k, scores in enumerate(probabilities.T)]
    return float(mean_of_defined(np.array(areas))[0])


def figures(
    labels: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
    task: Task,
    *,
    predictions: np.ndarray | None = None,
    per_patient: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """Every figure, overall and per class. With `per_patient`, each patient weighs the same.

    `confusion` counts cases, with a row per true class; `confusion_patients` counts patients.
    """
    card = Scorecard(labels, probabilities, predictions, positive_index(task))

    def statistic(weights: np.ndarray) -> Scores:
        return card.complete(weights) | (card.ordered(weights) if task.ordered else {})

    found = _intervals(statistic, card, groups, per_patient, seed)
    cells, square = card.classes**2, (card.classes, card.classes)
    result: dict[str, Any] = {
        **{name: found[name, None] for name in METRICS},
        **headcount(groups),
        "per_class": {
            label: {name: found[name, k] for name in METRICS} | headcount(groups[card.labels == k])
            for k, label in enumerate(task.classes)
        },
        "confusion": np.bincount(card.cells, minlength=cells).reshape(square).tolist(),
        "confusion_patients": patients_in(card.cells, groups, cells).reshape(square).tolist(),
    }
    if task.ordered:
        result["weighted_kappa"] = found["weighted_kappa", None]
        result["this_or_worse"] = {
            label: found["this_or_worse", k] for k, label in enumerate(task.classes) if k
        }
    return result


def headline(
    labels: np.ndarray,
    probabilities: np.ndarray,
    groups: np.ndarray,
    task: Task,
    *,
    predictions: np.ndarray | None = None,
    per_patient: bool = False,
    seed: int = 0,
) -> dict[str, Any]:
    """The quicker part of `figures`, for a row in a comparison, with the patients of each class."""
    card = Scorecard(labels, probabilities, predictions, positive_index(task))

    def statistic(weights: np.ndarray) -> Scores:
        return {key: each for key, each in card.headline(weights).items() if key[1] is None}

    found = _intervals(statistic, card, groups, per_patient, seed)
    return {
        **{name: found[name, None] for name in HEADLINE},
        **headcount(groups),
        "class_patients": patients_in(card.labels, groups, card.classes).tolist(),
    }


def positive_index(task: Task) -> int | None:
    """The class whose figures are the overall ones; None where those are means over classes."""
    if len(task.classes) != 2:
        return None
    return 1 if task.positive is None else task.classes.index(task.positive)


def headcount(groups: np.ndarray) -> dict[str, int]:
    return {"cases": len(groups), "patients": count_patients(groups)}


def patients_in(cells: np.ndarray, groups: np.ndarray, size: int) -> np.ndarray:
    """How many patients have a case in each of `size` cells."""
    _, patient = np.unique(groups, return_inverse=True)
    return np.bincount(np.unique(patient * size + cells) % size, minlength=size)


def _intervals(
    statistic: Callable[[np.ndarray], Scores],
    card: Scorecard,
    groups: np.ndarray,
    per_patient: bool,
    seed: int,
) -> dict[tuple[str, int | None], Interval]:
    """The bootstrap, mended where it fails: five right out of five is right in every resample.

    A share of exactly 0 or 1 gets the exact binomial bound for the patients that it rests on.
    """
    found = bootstrap(statistic, groups, seed, patient_weights(groups) if per_patient else None)
    for (name, label), figure in found.items():
        if name in _NOT_SHARES or figure["low"] is None or figure["high"] is None:
            continue
        if figure["low"] > 1 - 1e-9:
            figure["low"] = TAIL ** (1 / _support(name, label, card, groups))
        elif figure["high"] < 1e-9:
            figure["high"] = 1 - TAIL ** (1 / _support(name, label, card, groups))
    return found


def _support(name: str, label: int | None, card: Scorecard, groups: np.ndarray) -> int:
    """The patients in a share's denominator; for a figure of several parts, in the smallest."""
    label = card.positive if label is None else label
    if name == "accuracy":
        parts = [groups]
    elif label is None:
        parts = [groups[card.labels == k] for k in range(card.classes)]
    elif name == "precision":
        parts = [groups[card.predictions == label]]
    else:
        inside = card.labels >= label if name == "this_or_worse" else card.labels == label
        sides = {"sensitivity": [inside], "specificity": [~inside]}.get(name, [inside, ~inside])
        parts = [groups[side] for side in sides]
    return min(len(np.unique(part)) for part in parts if len(part))
