"""Fusion weights for each set of inputs that a case may have."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from hilum.methods.auto.predictor import Fusion
from hilum.methods.stacking import Stacking
from hilum.tasks.protocol import Task

L2_PENALTY = 1.0
FINDING_PENALTY = 30.0
"""Holds a finding's weights near those of all findings, unless it has the cases to differ."""
ENOUGH_PATIENTS = 30
MAX_INPUTS_FOR_ALL_SETS = 4


def fit_fusions(
    evidence: np.ndarray,
    member_of_expert: np.ndarray,
    input_of_member: np.ndarray,
    present: np.ndarray,
    task: Task,
    labels: np.ndarray,
    weights: np.ndarray,
    ties: Sequence[tuple[int, int]] = (),
) -> list[Fusion]:
    """From out-of-fold evidence [experts, cases, classes] and `present` [cases, members].

    An image counts for more when the notes are missing, so one set of weights would be
    miscalibrated for such cases. Each set is fitted as if the other inputs were withheld. Of each
    pair of experts in `ties`, the second weighs at least as much as the first.
    """
    targets, strata = task.encoded(labels), task.strata(labels)
    prior = task.link.inverse(task.link.prior(targets))
    nothing_known = Stacking(weights=np.zeros(len(evidence)), offset=prior)
    mixing = np.eye(len(evidence))
    for pair in ties:
        mixing[pair] = 1
    fusions, evidence = [], np.tensordot(mixing, evidence, 1)
    for members in _sets(len(set(input_of_member)))[:, input_of_member]:
        cases = present[:, members].all(axis=1)
        if weights[cases].sum() < ENOUGH_PATIENTS or len(set(strata[cases])) < len(set(strata)):
            cases = np.ones(len(labels), bool)
        offered = evidence[:, cases] * members[member_of_expert, None, None]
        scored = offered, targets[cases], weights[cases]
        stacking = nothing_known.refitted(*scored, L2_PENALTY, task.link)
        if task.independent:
            each = np.repeat(stacking.weights[:, None], task.outputs, axis=1)
            shared = Stacking(weights=each, offset=stacking.offset)
            stacking = shared.refitted(*scored, FINDING_PENALTY, task.link)
        stacking = Stacking(weights=mixing.T @ stacking.weights, offset=stacking.offset)
        fusions.append(Fusion(members=members.tolist(), stacking=stacking))
    return fusions


def _sets(inputs: int) -> np.ndarray:
    """[sets, inputs], the full set first."""
    if inputs <= MAX_INPUTS_FOR_ALL_SETS:
        return np.array(list(product([True, False], repeat=inputs)), bool)
    return np.vstack([np.ones(inputs, bool), np.eye(inputs, dtype=bool)])
