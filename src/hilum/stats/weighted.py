"""Statistics under many weightings at once.

Each class sorts its cases once. It is then called with weights of shape (cases, resamples), and
gives one metric per resample, NaN where that is undefined.
"""

import numpy as np

CALIBRATION_BINS = 10


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """`top / bottom`, and NaN where `bottom` is zero."""
    return top / np.where(bottom > 0, bottom, np.nan)


def mean_of_defined(figures: np.ndarray) -> np.ndarray:
    """The mean over the first axis, leaving out NaN."""
    return ratio(np.nansum(figures, axis=0), (~np.isnan(figures)).sum(axis=0))


class Totals:
    """The weight that falls in each of `size` cells."""

    def __init__(self, cells: np.ndarray, size: int) -> None:
        self._order = np.argsort(cells, kind="stable")
        self._used, self._starts = np.unique(cells[self._order], return_index=True)
        self._size = size

    def __call__(self, weights: np.ndarray) -> np.ndarray:
        totals = np.zeros((self._size, weights.shape[1]))
        totals[self._used] = np.add.reduceat(weights[self._order], self._starts)
        return totals


class Ranking:
    """How well `scores` put the cases where `truth` holds above the others."""

    def __init__(self, truth: np.ndarray, scores: np.ndarray) -> None:
        order = np.argsort(-scores, kind="stable")
        self._positives, self._negatives = order[truth[order]], order[~truth[order]]
        positive, negative = -scores[self._positives], -scores[self._negatives]
        self._negatives_above = np.searchsorted(negative, positive, side="left")
        self._negatives_level = np.searchsorted(negative, positive, side="right")
        self._positives_level = np.searchsorted(positive, positive, side="right")

    def auroc(self, weights: np.ndarray) -> np.ndarray:
        """The share of pairs in the right order; a tie counts half."""
        positive, negative = weights[self._positives], _running(weights[self._negatives])
        ahead = negative[self._negatives_above] + negative[self._negatives_level]
        wrong_pairs = np.einsum("cr,cr->r", positive, ahead) / 2
        return np.clip(1 - ratio(wrong_pairs, positive.sum(axis=0) * negative[-1]), 0, 1)

    def auprc(self, weights: np.ndarray) -> np.ndarray:
        """Average precision: the mean precision at each positive case's score."""
        positive, negative = weights[self._positives], _running(weights[self._negatives])
        found = _running(positive)[self._positives_level]
        precision = ratio(found, found + negative[self._negatives_level])
        average = ratio(np.nansum(positive * precision, axis=0), positive.sum(axis=0))
        return np.where(negative[-1] > 0, average, np.nan)


class Calibration:
    """How near `probabilities` are to the frequency of `truth`."""

    def __init__(self, truth: np.ndarray, probabilities: np.ndarray) -> None:
        self._gaps = probabilities - truth
        bins = np.clip((probabilities * CALIBRATION_BINS).astype(int), 0, CALIBRATION_BINS - 1)
        self._totals = Totals(bins, CALIBRATION_BINS)

    def brier(self, weights: np.ndarray) -> np.ndarray:
        return ratio(np.einsum("c,cr->r", self._gaps**2, weights), weights.sum(axis=0))

    def gaps(self, weights: np.ndarray) -> np.ndarray:
        """(bins, resamples): expected less observed in bins of equal width, per case in all."""
        return ratio(self._totals(weights * self._gaps[:, None]), weights.sum(axis=0))


def rates(confusion: np.ndarray) -> dict[str, np.ndarray]:
    """Each class against the rest, as (classes, resamples), from (true, predicted, resamples)."""
    right = np.einsum("kkr->kr", confusion)
    actual, called = confusion.sum(axis=1), confusion.sum(axis=0)
    total = actual.sum(axis=0)
    false_alarms = called - right
    sensitivity, specificity = ratio(right, actual), 1 - ratio(false_alarms, total - actual)
    return {
        "accuracy": 1 - ratio(false_alarms + actual - right, total),
        "balanced_accuracy": (sensitivity + specificity) / 2,
        "precision": ratio(right, called),
        "npv": np.clip(1 - ratio(actual - right, (1 - np.eye(len(called))) @ called), 0, 1),
        "sensitivity": sensitivity,
        "specificity": np.clip(specificity, 0, 1),
        "f1": ratio(2 * right, actual + called),
    }


def weighted_kappa(confusion: np.ndarray) -> np.ndarray:
    """Cohen's kappa with quadratic weights, from (true, predicted, resamples)."""
    grades = np.arange(len(confusion))
    cost = (grades[:, None] - grades) ** 2
    observed = np.einsum("tp,tpr->r", cost, confusion) * confusion.sum(axis=(0, 1))
    by_chance = np.einsum("tp,tr,pr->r", cost, confusion.sum(axis=1), confusion.sum(axis=0))
    return 1 - ratio(observed, by_chance)


def _running(weights: np.ndarray) -> np.ndarray:
    """Row i is the weight of the first i cases."""
    totals = np.zeros((len(weights) + 1, weights.shape[1]))
    np.cumsum(weights, axis=0, out=totals[1:])
    return totals
