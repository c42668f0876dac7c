"""The metrics of several findings: each on the cases where it is known, and their means."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from hilum.privacy import count_patients
from hilum.stats.auroc_interval import auroc_interval, balanced_size
from hilum.stats.calibration import risk_calibration
from hilum.stats.class_metrics import METRICS, OneClassMetrics, metric_interval
from hilum.stats.resampling import Counts, Interval, Sample, headcount, percentile_interval
from hilum.stats.scorecard import Scorecard
from hilum.stats.weighted import Ranking, mean_of_defined


class FindingMetrics(Counts):
    """Means over the findings. `per_class` counts the cases and patients that have each."""

    auroc: Interval
    auprc: Interval
    accuracy: Interval
    balanced_accuracy: Interval
    sensitivity: Interval
    specificity: Interval
    precision: Interval
    npv: Interval
    f1: Interval
    brier: Interval
    per_class: dict[str, OneClassMetrics]


class FindingScorecards:
    def __init__(self, labels: np.ndarray, probabilities: np.ndarray) -> None:
        self._labels, self._probabilities = labels, probabilities
        # A slice spares copying the weights.
        self._known: list[Any] = [slice(None) if own.all() else own for own in ~np.isnan(labels.T)]
        self._rankings = [
            Ranking(labels[known, k] == 1, probabilities[known, k])
            for k, known in enumerate(self._known)
        ]

    def headline(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        each = zip(self._rankings, self._known, strict=True)
        return {
            "auroc": mean_of_defined(np.array([one.auroc(weights[known]) for one, known in each]))
        }

    def metrics(
        self, names: Sequence[str], predictions: np.ndarray, sample: Sample
    ) -> FindingMetrics:
        cards = {
            k: Scorecard(
                self._labels[known, k],
                both_sides(self._probabilities[known, k]),
                predictions[known, k],
                1,
            )
            for k, known in enumerate(self._known)
            if len(self._labels[known])
        }

        def statistic(weights: np.ndarray) -> dict[tuple[str, int], np.ndarray]:
            scores: dict[tuple[str, int], np.ndarray] = {}
            for k, card in cards.items():
                own = card.complete(weights[self._known[k]]) | card.calibration_gaps(
                    weights[self._known[k]]
                )
                scores |= {(name, k): own[name, None] for name in METRICS}
            return scores

        draws, per_class = sample.draws(statistic), {}
        for k, card in cards.items():
            groups, weights = sample.groups[self._known[k]], sample.weights[self._known[k]]
            present = card.labels == 1
            row: dict[str, Any] = {
                **{
                    name: metric_interval(name, None, draws[name, k], card, groups)
                    for name in METRICS
                },
                **risk_calibration(present, card.probabilities[:, 1], groups, weights),
                **headcount(groups[present]),
                "class_patients": [count_patients(groups[side]) for side in (~present, present)],
            }
            per_class[names[k]] = OneClassMetrics(**row)
        means = {
            name: mean_of_defined(np.array([draws[name, k] for k in cards]))
            for name in METRICS
            if name in FindingMetrics.names()
        }
        found: dict[str, Any] = {name: percentile_interval(each) for name, each in means.items()}
        found["auroc"] = auroc_interval(
            means["auroc"], balanced_size(self._labels.T == 1, sample.groups)
        )
        return FindingMetrics(**found, **headcount(sample.groups), per_class=per_class)


def both_sides(chance: np.ndarray) -> np.ndarray:
    """[cases, 2]: the probabilities of absent and present."""
    return np.column_stack([1 - chance, chance])
