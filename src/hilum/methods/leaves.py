"""What makes every leaf of a scikit-learn tree rest on five patients."""

import numpy as np

from hilum.cohort.cases import patient_weights
from hilum.privacy import MIN_PATIENTS


def leaf_rule(
    groups: np.ndarray, patients: int = MIN_PATIENTS
) -> tuple[np.ndarray, dict[str, float]]:
    """The weights to fit a tree with, and the arguments to make it with.

    A patient weighs one in all, so a leaf that weighs five holds at least five patients.
    """
    weights = patient_weights(groups)
    lightest_leaf = (patients - 1e-6) / weights.sum()
    if lightest_leaf > 0.5:  # Too few patients for two leaves.
        return weights, {"min_samples_split": len(groups) + 1}
    return weights, {"min_weight_fraction_leaf": lightest_leaf}
