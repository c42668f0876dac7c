"""Prediction sets that hold the true class at a chosen rate, for each class on its own."""

from typing import Self

import numpy as np

from hilum.errors import HilumError
from hilum.parts import Array, Part
from hilum.privacy import count_patients

COVERAGES = np.arange(50, 100) / 100
_STEP = 0.01
"""Thresholds are rounded down to this, in log-odds, so that none is one patient's score."""


class Conformal(Part):
    thresholds: Array
    """[coverages, classes]: the least probability at which a class is in the set."""

    @classmethod
    def fit(cls, probabilities: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Self:
        """From out-of-fold probabilities."""
        thresholds = np.zeros((len(COVERAGES), probabilities.shape[1]))
        for label in np.unique(labels):
            own = probabilities[labels == label, label].clip(1e-12, 1 - 1e-12)
            # Cases of one patient are not independent, so the small-sample margin counts patients.
            patients = count_patients(groups[labels == label])
            may_miss = np.floor((1 - COVERAGES) * (patients + 1) + 1e-9)
            rank = np.ceil(may_miss / patients * len(own) - 1e-9).astype(int)
            log_odds = np.floor(np.log(own / (1 - own)) / _STEP) * _STEP
            thresholds[:, label] = np.append(0, np.sort(1 / (1 + np.exp(-log_odds))))[rank]
        return cls(thresholds=thresholds)

    def sets(self, probabilities: np.ndarray, coverage: float) -> np.ndarray:
        """[cases, classes]. A set is never empty: it then holds the likeliest class."""
        chosen = probabilities >= self.thresholds[coverage_index(coverage)]
        empty = ~chosen.any(axis=1)
        chosen[empty, probabilities[empty].argmax(axis=1)] = True
        return chosen


def coverage_index(coverage: float) -> int:
    if not COVERAGES[0] <= coverage <= COVERAGES[-1]:
        raise HilumError(f"--coverage is {coverage}. Give a proportion from 0.5 to 0.99.")
    return int(np.searchsorted(COVERAGES, coverage - 1e-9))
