"""How well a yes-or-no fact about cases tells some classes from the others, counting patients."""

from dataclasses import dataclass

import numpy as np
from scipy.special import comb
from scipy.stats import hypergeom

from hilum.cohort.cases import Cohort
from hilum.stats.resampling import patient_weights

ALPHA = 0.002
"""The chance of a false alarm that one check may run, over everything that it tries."""

NEARLY_SEPARATES = 0.945
"""A balanced accuracy, with half a patient added to each cell so that few patients prove less."""


def class_weights(cohort: Cohort) -> np.ndarray:
    """[cases, classes]: each patient's cases add up to one. Unlabelled cases weigh nothing."""
    is_class = cohort.class_indices[:, None] == np.arange(len(cohort.classes))
    return is_class * patient_weights(cohort.groups)[:, None]


@dataclass(frozen=True)
class Splits:
    """For each fact, the classes in which it is commonest, set against the rest."""

    inside: np.ndarray
    """[facts, classes]"""
    hits: np.ndarray
    """[2, facts]: patients with the fact, inside and outside."""
    totals: np.ndarray
    """[2, facts]: all patients, inside and outside."""

    @property
    def shares(self) -> np.ndarray:
        return self.hits / np.maximum(self.totals, 1e-9)

    @property
    def accuracy(self) -> np.ndarray:
        return (1 + self.shares[0] - self.shares[1]) / 2

    @property
    def cautious_accuracy(self) -> np.ndarray:
        return _cautious_accuracy(self.hits, self.totals)

    def significant(self, candidates: np.ndarray, tried: float, alpha: float = ALPHA) -> list[int]:
        """The `candidates` (a mask) that chance would not give in `tried` facts, best first."""
        classes, sizes = self.inside.shape[1], self.inside.sum(axis=1)
        ranked = np.flatnonzero(candidates & (sizes < classes))
        ranked = ranked[np.argsort(-self.cautious_accuracy[ranked], kind="stable")]
        ways = tried * (classes - 1) * comb(classes, sizes[ranked])
        chances = fisher_tail(self.hits[:, ranked], self.totals[:, ranked])
        return ranked[chances < alpha / ways].tolist()


def best_splits(hits: np.ndarray, totals: np.ndarray) -> Splits:
    """`hits` is [facts, classes]; `totals` is that, or [classes]."""
    totals = np.broadcast_to(totals, hits.shape)
    shares = np.where(totals > 0, hits / np.maximum(totals, 1e-9), -1)
    order = np.argsort(-shares, axis=1, kind="stable")

    def both_sides(counts: np.ndarray) -> np.ndarray:
        running = np.take_along_axis(counts, order, axis=1).cumsum(axis=1)
        return np.stack([running, running[:, -1:] - running])

    side_hits, side_totals = both_sides(hits), both_sides(totals)
    accuracy = np.where(side_totals[1] > 1e-6, _cautious_accuracy(side_hits, side_totals), 0)
    cut, facts = accuracy.argmax(axis=1), np.arange(len(hits))
    inside = order.argsort(axis=1) <= cut[:, None]
    return Splits(inside, side_hits[:, facts, cut], side_totals[:, facts, cut])


def each_class(hits: np.ndarray, totals: np.ndarray) -> Splits:
    """As `best_splits`, but every fact is tried for every class alone against the rest."""
    totals = np.broadcast_to(totals, hits.shape)

    def both_sides(counts: np.ndarray) -> np.ndarray:
        return np.stack([counts, counts.sum(axis=1, keepdims=True) - counts]).reshape(2, -1)

    inside = np.tile([True, False], (hits.size, 1))
    return Splits(inside, both_sides(hits), both_sides(totals))


def association(hits: np.ndarray, totals: np.ndarray, alpha: float = ALPHA) -> float | None:
    """The best balanced accuracy among the facts that truly go with a class, if any does."""
    splits = each_class(hits, totals)
    real = splits.significant(splits.accuracy > 0.5, hits.size / 2, alpha)
    return float(splits.accuracy[real].max()) if real else None


def fisher_tail(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """Fisher's exact test, [2, ...], that the first side has more of the hits; 1 if it has not."""
    (seen, elsewhere), (inside, outside) = np.round(hits), np.round(totals)
    chance = hypergeom.sf(seen - 1, inside + outside, inside, seen + elsewhere)
    return np.where(seen * outside > elsewhere * inside, chance, 1)


def level_table(cells: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct values, and [values, classes] patients."""
    levels, level = np.unique(cells.astype(str), return_inverse=True)
    counts = [np.bincount(level, column, len(levels)) for column in weights.T]
    return levels, np.stack(counts, axis=1)


def _cautious_accuracy(hits: np.ndarray, totals: np.ndarray) -> np.ndarray:
    shares = (hits + 0.5) / (totals + 1)
    return (1 + shares[0] - shares[1]) / 2
