"""Fusion weights for each set of inputs that a case may have."""

from itertools import product

import numpy as np

from hilum.methods.auto.predictor import Fusion
from hilum.methods.stacking import Stacking
from hilum.probability import class_shares

L2_PENALTY = 1.0
ENOUGH_PATIENTS = 30
MAX_MEMBERS_FOR_ALL_SETS = 4


def fit_fusions(
    evidence: np.ndarray,
    member_of_expert: np.ndarray,
    present: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
) -> list[Fusion]:
    """From out-of-fold evidence [experts, cases, classes] and `present` [cases, members].

    An image counts for more when the notes are missing, so one set of weights would be
    miscalibrated for such cases. Each set is fitted as if the other inputs were withheld.
    """
    prior = np.log(class_shares(labels, evidence.shape[2]))
    nothing_known = Stacking(weights=np.zeros(len(evidence)), offset=prior)
    fusions = []
    for members in _sets(present.shape[1]):
        cases = present[:, members].all(axis=1)
        if weights[cases].sum() < ENOUGH_PATIENTS or len(set(labels[cases])) < len(set(labels)):
            cases = np.ones(len(labels), bool)
        offered = evidence[:, cases] * members[member_of_expert, None, None]
        blend = nothing_known.refitted(offered, labels[cases], weights[cases], L2_PENALTY)
        fusions.append(Fusion(members=members.tolist(), blend=blend))
    return fusions


def _sets(members: int) -> np.ndarray:
    """[sets, members], the full set first."""
    if members <= MAX_MEMBERS_FOR_ALL_SETS:
        return np.array(list(product([True, False], repeat=members)), bool)
    return np.vstack([np.ones(members, bool), np.eye(members, dtype=bool)])
