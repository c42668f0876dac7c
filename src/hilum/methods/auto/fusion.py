"""Fusion weights for each set of inputs that a case may have."""

from itertools import product

import numpy as np

from hilum.methods.auto.predictor import Fusion
from hilum.methods.stacking import Stacking
from hilum.tasks.protocol import Task

L2_PENALTY = 1.0
ENOUGH_PATIENTS = 30
MAX_MEMBERS_FOR_ALL_SETS = 4


def fit_fusions(
    evidence: np.ndarray,
    member_of_expert: np.ndarray,
    present: np.ndarray,
    task: Task,
    labels: np.ndarray,
    weights: np.ndarray,
) -> list[Fusion]:
    """From out-of-fold evidence [experts, cases, classes] and `present` [cases, members].

    An image counts for more when the notes are missing, so one set of weights would be
    miscalibrated for such cases. Each set is fitted as if the other inputs were withheld.
    """
    targets, strata = task.encoded(labels), task.strata(labels)
    prior = task.link.inverse(task.link.prior(targets))
    nothing_known = Stacking.uniform(task, len(evidence), 0, prior)
    fusions = []
    for members in _sets(present.shape[1]):
        cases = present[:, members].all(axis=1)
        if weights[cases].sum() < ENOUGH_PATIENTS or len(set(strata[cases])) < len(set(strata)):
            cases = np.ones(len(labels), bool)
        offered = evidence[:, cases] * members[member_of_expert, None, None]
        stacking = nothing_known.refitted(
            offered, targets[cases], weights[cases], L2_PENALTY, task.link
        )
        fusions.append(Fusion(members=members.tolist(), stacking=stacking))
    return fusions


def _sets(members: int) -> np.ndarray:
    """[sets, members], the full set first."""
    if members <= MAX_MEMBERS_FOR_ALL_SETS:
        return np.array(list(product([True, False], repeat=members)), bool)
    return np.vstack([np.ones(members, bool), np.eye(members, dtype=bool)])
