"""How much of what a model relies on each case has."""

import numpy as np

from hilum.cohort.cases import Cohort


def share_lacking(cohort: Cohort) -> np.ndarray:
    """For each case, the summed reliance of the inputs that it lacks."""
    filled, lacking = cohort.filled(), np.zeros(len(cohort))
    for name, description in cohort.schema.descriptions.items():
        if name in filled:
            lacking += description.reliance * ~filled[name]
    return lacking


def lacks_most(cohort: Cohort) -> np.ndarray:
    # Reliances are rounded, and exactly half is not most.
    return share_lacking(cohort) > 0.505
