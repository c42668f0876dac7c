"""Keeping at least five patients in every leaf of a scikit-learn tree."""

import numpy as np

from hilum.privacy import MIN_PATIENTS
from hilum.stats.resampling import patient_weights


def leaf_limits(
    groups: np.ndarray, patients: int = MIN_PATIENTS
) -> tuple[np.ndarray, dict[str, float]]:
    """A tree's sample weights, and its constructor's arguments.

    A patient weighs one in all, so a leaf that weighs five holds at least five patients.
    """
    weights = patient_weights(groups)
    lightest_leaf = (patients - 1e-6) / weights.sum()
    if lightest_leaf > 0.5:  # Too few patients for two leaves.
        return weights, {"min_samples_split": len(groups) + 1}
    return weights, {"min_weight_fraction_leaf": lightest_leaf}
