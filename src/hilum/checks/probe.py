"""Can the label be predicted from a side fact? Small models, scored on patients left out."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import rankdata

from hilum.cohort.splits import grouped_folds
from hilum.prepare.separation import ALPHA
from hilum.privacy import MIN_PATIENTS

MIN_AUROC = 0.67
"""The least AUROC that is worth a finding."""

FOLDS = 5
MOST_UNITS = 1200
MOST_CASES_EACH = 16
_SHARED_TRAINING = 1.5
"""Folds share training cases, so by chance their scores stray further than a rank test expects."""


@dataclass(frozen=True)
class Signal:
    """The class that is best separated from the rest."""

    label: int
    auroc: float
    significant: bool

    @property
    def predictive(self) -> bool:
        return self.significant and self.auroc >= MIN_AUROC


class Probe:
    """Each patient counts once per label, as the mean of their cases: frames are no evidence."""

    def __init__(
        self, labels: np.ndarray, groups: np.ndarray, usable: np.ndarray, seed: int
    ) -> None:
        random = np.random.default_rng(seed)
        members: dict[tuple[int, int], list[int]] = {}
        for case in random.permutation(np.flatnonzero(usable & (labels >= 0))).tolist():
            members.setdefault((labels[case], groups[case]), []).append(case)
        units = _sampled(list(members))
        self.labels, self._groups = np.array(units, int).reshape(-1, 2).T
        cases = [members[unit][:MOST_CASES_EACH] for unit in units]
        self._sizes = np.array(list(map(len, cases)), int)
        self.cases = np.array([case for own in cases for case in own], int)
        """The cases to take features from, in the order that `means` expects."""
        self.classes = np.unique(self.labels)
        self._is_class = self.labels[:, None] == self.classes
        self._seed = seed

    @property
    def possible(self) -> bool:
        return len(self.classes) > 1

    def means(self, features: np.ndarray) -> np.ndarray:
        """[self.cases, ...] to [units, features]."""
        flat = features.reshape(len(features), -1)
        sums = np.add.reduceat(flat, self._sizes.cumsum() - self._sizes, dtype=np.float32)
        return sums / self._sizes[:, None].astype(np.float32)

    def linear(self, features: np.ndarray) -> Signal:
        """Ridge regression, for many features such as pixels."""
        means = self.means(features)
        scaled = (means - means.mean(axis=0)) / (means.std(axis=0) + 1)
        return self._signal(scaled @ scaled.T / scaled.shape[1])

    def curved(self, features: np.ndarray) -> Signal:
        """For a few numbers, where a class may also sit in the middle of the range."""
        ranks = rankdata(self.means(features), axis=0) / len(self.labels)
        ranks -= ranks.mean(axis=0)
        products = ranks @ ranks.T * 12 / ranks.shape[1]
        squared = products.diagonal() + products.diagonal()[:, None] - 2 * products
        return self._signal(products + np.exp(-2 * squared))

    def levels(self, cells: np.ndarray) -> Signal:
        """For a category, such as the site."""
        _, level = np.unique(cells.astype(str), return_inverse=True)
        shares = self.means(level[:, None] == np.arange(level.max() + 1))
        return self._signal(shares @ shares.T)

    def each(self, features: np.ndarray, alpha: float) -> np.ndarray:
        """Per feature alone: the best AUROC of a class, or 0.5 if its chance is over `alpha`."""
        aurocs = self._aurocs(rankdata(self.means(features), axis=0))
        aurocs = np.maximum(aurocs, 1 - aurocs)
        real = self._minus_log_p(aurocs) > math.log(2 * len(self.classes) / alpha)
        return np.where(real, aurocs, 0.5).max(axis=1)

    def _signal(self, kernel: np.ndarray) -> Signal:
        fold = grouped_folds(self.labels, self._groups, FOLDS, self._seed)
        scores = np.zeros(self._is_class.shape)
        for held in (fold == number for number in np.unique(fold)):
            targets = self._is_class[~held] - self._is_class[~held].mean(axis=0)
            rows = kernel[~held]
            system = rows.compress(~held, axis=1).astype(float)
            system.flat[:: len(system) + 1] += 1
            factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
            scores[held] = rows.compress(held, axis=1).T @ cho_solve(factor, targets)
        # Rounding keeps scores tied where the fact does not vary.
        aurocs = self._aurocs(rankdata(scores.round(6), axis=0)).diagonal()
        tried = len(self.classes) if len(self.classes) > 2 else 1
        real = self._minus_log_p(aurocs) / _SHARED_TRAINING > math.log(tried / ALPHA)
        best = int(np.argmax(aurocs + real))
        return Signal(int(self.classes[best]), float(aurocs[best]), bool(real[best]))

    def _aurocs(self, ranks: np.ndarray) -> np.ndarray:
        """[features, classes] from ranks that start at 1."""
        inside = self._is_class.sum(axis=0)
        wins = ranks.T @ self._is_class - inside * (inside + 1) / 2
        return wins / (inside * (len(ranks) - inside))

    def _minus_log_p(self, aurocs: np.ndarray) -> np.ndarray:
        """Minus the log of the chance of each AUROC (last axis: classes), by the rank-sum test."""
        units = len(self.labels)
        inside = self._is_class.sum(axis=0)
        pairs = inside * (units - inside)
        z = np.maximum((aurocs - 0.5) * np.sqrt(12 * pairs / (units + 1)), 1)
        normal = z**2 / 2 + np.log(z * math.sqrt(2 * math.pi))
        # The normal curve is too timid near a perfect order. There, count the orders: those with
        # at most u pairs the wrong way round number under exp(pi * sqrt(2u / 3)).
        orders = np.array([math.log(math.comb(units, int(count))) for count in inside])
        wrong = np.maximum(1 - aurocs, 0) * pairs
        return np.maximum(normal, orders - np.pi * np.sqrt(2 * wrong / 3))


def _sampled(units: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Of (label, group) units: classes large enough to judge, and the largest ones thinned."""
    by_label: dict[int, list[tuple[int, int]]] = {}
    for unit in units:
        by_label.setdefault(unit[0], []).append(unit)
    judged = sorted((own for own in by_label.values() if len(own) >= MIN_PATIENTS), key=len)
    sampled: list[tuple[int, int]] = []
    for done, own in enumerate(judged):
        sampled += own[: max(MIN_PATIENTS, (MOST_UNITS - len(sampled)) // (len(judged) - done))]
    return sampled
