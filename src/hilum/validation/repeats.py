"""Repeating the folds, since on a small table one way of dealing them decides much of the score."""

import numpy as np

from hilum.privacy import count_patients
from hilum.validation.fitting import Fitter
from hilum.validation.options import StudyOptions

MOST_REPEATS = 10
MOST_CASES = 1500
BUDGET = 2_500_000
"""Repeats times folds times cases times patients: cases cost time; patients steady a score."""


def default_repeats(fitter: Fitter, folds: int) -> int:
    """From the table's size and the method, never the clock, so that a study can be run again."""
    groups = fitter.setup.cohort.groups
    if not fitter.config.method.quick or len(groups) > MOST_CASES:
        return 1
    return max(1, min(MOST_REPEATS, BUDGET // (folds * len(groups) * count_patients(groups))))


def reseeded(options: StudyOptions, repeat: int) -> StudyOptions:
    """Not `seed + repeat`: studies with neighbouring seeds would share most of their repeats."""
    seed = int(np.random.SeedSequence([options.seed, repeat]).generate_state(1)[0] >> 1)
    return options.model_copy(update={"seed": seed})
