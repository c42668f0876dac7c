"""Which statistic each named metric is, overall and for each class."""

from functools import cached_property

import numpy as np

from hilum.stats.censoring import Concordance, c_index
from hilum.stats.weighted import (
    Calibration,
    Ranking,
    Totals,
    mean_of_defined,
    rates,
    ratio,
    weighted_kappa,
)

Scores = dict[tuple[str, int | None], np.ndarray]
"""One metric per resample, keyed by metric and class; the class is None for the overall metric."""


class Scorecard:
    """One set of answers, ready to be scored under any (cases, resamples) weights."""

    def __init__(
        self,
        labels: np.ndarray,
        probabilities: np.ndarray,
        predictions: np.ndarray | None,
        positive: int | None,
    ) -> None:
        self.labels, self.positive = np.asarray(labels, dtype=int), positive
        self.probabilities = np.asarray(probabilities, dtype=float)
        self.classes = self.probabilities.shape[1]
        likeliest = self.probabilities.argmax(axis=1)
        self.predictions = likeliest if predictions is None else np.asarray(predictions, dtype=int)
        self.cells = self.labels * self.classes + self.predictions
        self._totals = Totals(self.cells, self.classes**2)
        against_rest = [(self.labels == k, self.probabilities[:, k]) for k in range(self.classes)]
        self._rankings = [Ranking(*pair) for pair in against_rest]
        self._calibrations = [Calibration(*pair) for pair in against_rest]
        self._confidence = Calibration(self.labels == likeliest, self.probabilities.max(axis=1))

    def confusion(self, weights: np.ndarray) -> np.ndarray:
        return self._totals(weights).reshape(self.classes, self.classes, -1)

    def headline(self, weights: np.ndarray) -> Scores:
        confusion = self.confusion(weights)
        actual = confusion.sum(axis=1)
        by_class = {"auroc": self._aurocs(weights), **rates(confusion)}
        overall = {name: self._overall(name, each, actual > 0) for name, each in by_class.items()}
        overall["accuracy"] = ratio(np.trace(confusion), actual.sum(axis=0))
        recall = mean_of_defined(by_class["sensitivity"])
        overall["balanced_accuracy"] = np.where((actual > 0).sum(axis=0) > 1, recall, np.nan)
        return _keyed(overall, by_class)

    def complete(self, weights: np.ndarray) -> Scores:
        by_class = {
            "auprc": np.array([ranking.auprc(weights) for ranking in self._rankings]),
            "brier": np.array([each.brier(weights) for each in self._calibrations]),
        }
        if self.positive is not None:
            overall = {name: each[self.positive] for name, each in by_class.items()}
        else:
            overall = {
                "auprc": mean_of_defined(by_class["auprc"]),
                "brier": by_class["brier"].sum(axis=0),
            }
        return self.headline(weights) | _keyed(overall, by_class)

    def calibration_gaps(self, weights: np.ndarray) -> Scores:
        """What `calibration.calibration_error` needs, each as (bins, resamples)."""
        gaps = np.array([each.gaps(weights) for each in self._calibrations])
        overall = self._confidence.gaps(weights) if self.positive is None else gaps[self.positive]
        return _keyed({"calibration_error": overall}, {"calibration_error": gaps})

    def ordered(self, weights: np.ndarray) -> Scores:
        missed = np.abs(self.predictions - self.labels)
        scores: Scores = {
            ("weighted_kappa", None): weighted_kappa(self.confusion(weights)),
            ("grade_error", None): ratio(missed @ weights, weights.sum(axis=0)),
            ("ordinal_c", None): c_index(self._by_grade(weights), weights),
        }
        for grade in range(1, self.classes):
            ranking = Ranking(self.labels >= grade, self.probabilities[:, grade:].sum(axis=1))
            scores["this_or_worse", grade] = ranking.auroc(weights)
        return scores

    @cached_property
    def _by_grade(self) -> Concordance:
        """Pairs of different grades, ranked by the expected grade."""
        expected = self.probabilities @ np.arange(self.classes)
        return Concordance(-self.labels, np.ones(len(expected), bool), expected)

    def _aurocs(self, weights: np.ndarray) -> np.ndarray:
        if self.positive is not None:
            return np.tile(self._rankings[self.positive].auroc(weights), (2, 1))
        return np.array([ranking.auroc(weights) for ranking in self._rankings])

    def _overall(self, name: str, by_class: np.ndarray, present: np.ndarray) -> np.ndarray:
        if self.positive is not None:
            return by_class[self.positive]
        if name == "precision":
            # A class that is never answered counts as zero; leaving it out would inflate the mean.
            by_class = np.nan_to_num(by_class)
        return mean_of_defined(np.where(present, by_class, np.nan))


def _keyed(overall: dict[str, np.ndarray], by_class: dict[str, np.ndarray]) -> Scores:
    scores: Scores = {(name, None): figure for name, figure in overall.items()}
    for name, each in by_class.items():
        scores |= {(name, k): figure for k, figure in enumerate(each)}
    return scores
