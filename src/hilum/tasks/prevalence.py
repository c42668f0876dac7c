"""Correcting probabilities for a population in which the classes are more or less common."""

from collections.abc import Mapping

import numpy as np

from hilum.errors import HilumError
from hilum.tasks.protocol import Prevalence, Question


def prevalence_by_class(
    prevalence: Prevalence, question: Question, trained: np.ndarray
) -> np.ndarray:
    """A prevalence per class. Classes that are not named split the rest as they did in training."""
    classes = question.classes
    if not isinstance(prevalence, Mapping):
        positive = question.positive_for("--prevalence as one number")
        prevalence = {classes[positive]: prevalence}
    index_of = {name.casefold(): index for index, name in enumerate(classes)}
    shares = np.full(len(classes), np.nan)
    for name, share in prevalence.items():
        if name.strip().casefold() not in index_of:
            raise HilumError(f"--prevalence names {name!r}. The classes are {list(classes)}.")
        if not 0 < share < 1:
            raise HilumError(f"--prevalence is {share}. Give a number between 0 and 1, like 0.1.")
        shares[index_of[name.strip().casefold()]] = share
    unnamed, rest = np.isnan(shares), 1 - np.nansum(shares)
    if rest <= 0 if unnamed.any() else abs(rest) > 0.011:
        raise HilumError("The values of --prevalence must add up to 1.")
    shares[unnamed] = rest * trained[unnamed] / max(trained[unnamed].sum(), 1e-12)
    return shares


def at_prevalence(
    probabilities: np.ndarray, trained: np.ndarray, expected: np.ndarray
) -> np.ndarray:
    """Bayes' rule, for a population that differs only in how common each class is."""
    weighted = probabilities * expected / trained
    return weighted / weighted.sum(axis=1, keepdims=True)
