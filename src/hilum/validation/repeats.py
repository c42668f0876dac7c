"""Repeating the folds, since on a small table one way of dealing them decides much of the score."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hilum.privacy import count_patients
from hilum.tasks.options import DecisionOptions
from hilum.training.processes import is_main_process
from hilum.validation.fitting import Fitter
from hilum.validation.folds import OutOfFold, cross_validate, main_folds
from hilum.validation.options import StudyOptions

MOST_REPEATS = 10
MOST_CASES = 1500
BUDGET = 2_500_000
"""Repeats times folds times cases times patients: cases cost time; patients steady a score."""


def default_repeats(fitter: Fitter, folds: int) -> int:
    """From the table's size and the method, never the clock, so that a study can be run again."""
    groups = fitter.setup.cohort.groups
    if not fitter.quick or len(groups) > MOST_CASES:
        return 1
    return max(1, min(MOST_REPEATS, BUDGET // (folds * len(groups) * count_patients(groups))))


def further_repeats(
    fitter: Fitter, options: StudyOptions, deciding: DecisionOptions, numbers: Iterable[int]
) -> list[OutOfFold]:
    """Each has a seed of its own, for the folds and for the fits."""
    found, fitters = [], []
    for number in numbers:
        # Not `seed + number`: studies with neighbouring seeds would share most of their repeats.
        seed = int(np.random.SeedSequence([options.seed, number]).generate_state(1)[0] >> 1)
        folds = main_folds(fitter.setup.cohort, options.model_copy(update={"seed": seed}))
        fitters.append(own := replace(fitter, config=replace(fitter.config, seed=seed)))
        found.append(cross_validate(own, folds, options.split, deciding=deciding, each_alone=True))
    if is_main_process():
        for own in fitters:
            own.discard_checkpoints()
    return found
