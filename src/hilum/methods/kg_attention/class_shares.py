"""The class shares of nodes: what the graph knows that a case's own features do not.

A node is a pool of patients, or a triple's tail with the patients who have it: five or more in
either case. Labels give nodes this one attribute, and never an edge.
"""

from dataclasses import dataclass

import numpy as np

from hilum.cohort.splits import grouped_folds
from hilum.methods.kg_attention.graph import NO_NODE
from hilum.stats.resampling import patient_weights

FOLDS = 10


def reached_shares(shares: np.ndarray, reached: np.ndarray) -> np.ndarray:
    """`shares` [types, nodes + 1, classes] of the nodes `reached` [cases, types, ...]."""
    types = np.arange(len(shares)).reshape(-1, *[1] * (reached.ndim - 2))
    return shares[types, reached]


@dataclass(frozen=True)
class Membership:
    nodes: np.ndarray
    """[cases, types]: the node of each type that a training case is in, or `NO_NODE`."""
    size: int
    """The most nodes of one type."""
    labels: np.ndarray
    groups: np.ndarray
    classes: int

    def stored(self) -> np.ndarray:
        """For new cases: from every training patient."""
        return self._shares(np.arange(len(self.labels)))

    def out_of_fold(self, reached: np.ndarray, learning: np.ndarray) -> np.ndarray:
        """`reached_shares` for training cases, each from the `learning` cases of other folds."""
        folds = np.full(len(reached), FOLDS)
        folds[learning] = grouped_folds(self.labels[learning], self.groups[learning], FOLDS, 0)
        found = np.zeros((*reached.shape, self.classes), np.float32)
        for fold in np.unique(folds):
            shares = self._shares(learning[folds[learning] != fold])
            found[folds == fold] = reached_shares(shares, reached[folds == fold])
        return found

    def _shares(self, cases: np.ndarray) -> np.ndarray:
        """Each class's share less its prevalence, in standard deviations of one patient's label.

        They are shrunk by empirical Bayes, with the variance between a type's nodes estimated by
        moments, so a type whose nodes differ only by chance gives about zero.
        """
        shares = np.zeros((self.nodes.shape[1], self.size + 1, self.classes), np.float32)
        if not len(cases):
            return shares
        truth = np.eye(self.classes)[self.labels[cases]]
        weights = patient_weights(self.groups[cases])
        prevalence = np.average(truth, axis=0, weights=weights)
        variance = prevalence * (1 - prevalence)
        excess = (truth - prevalence) / np.sqrt(variance).clip(min=1e-6) * weights[:, None]
        for of_type, nodes in zip(shares, self.nodes[cases].T, strict=True):
            inside = nodes != NO_NODE
            patients = np.bincount(nodes[inside], weights[inside], self.size)
            sums = np.zeros((self.size, self.classes))
            np.add.at(sums, nodes[inside], excess[inside])
            filled = patients > 0
            squares = np.square(sums[filled]).sum(axis=1) / patients[filled]
            beyond_chance = squares.sum() / max(np.count_nonzero(variance), 1) - filled.sum()
            between = max(beyond_chance, 0) / max(patients.sum(), 1)
            of_type[:-1] = sums * between / (patients[:, None] * between + 1)
        return shares
