"""The five-patient rule, which lets a model folder be sent away."""

from collections.abc import Sequence

import numpy as np

MIN_PATIENTS = 5
"""Every class, word, category value, leaf, centre and shown count rests on this many patients."""


def count_patients(groups: np.ndarray | Sequence[int]) -> int:
    """`groups` holds each case's patient."""
    return len(np.unique(groups))


def enough_patients(groups: np.ndarray | Sequence[int]) -> bool:
    """Whether something learned from these cases may be stored or shown."""
    return count_patients(groups) >= MIN_PATIENTS
