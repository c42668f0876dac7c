"""From probabilities to a class: the operating point, and another population's prevalence."""

from collections.abc import Mapping
from typing import Literal, Self

import numpy as np

from hilum.cohort.schema import Task
from hilum.errors import HilumError
from hilum.parts import Part
from hilum.stats.metrics import positive_index

Prevalence = float | Mapping[str, float]
"""The positive class's share, or a share for each class."""


def positive_for(task: Task, option: str) -> int:
    """The positive class, which `option` cannot do without."""
    if (index := positive_index(task)) is None:
        raise HilumError(
            f"{option} needs two classes, and this task has {len(task.classes)}. "
            "To learn one class against the rest, train with --finding."
        )
    return index


class OperatingPoint(Part):
    measure: Literal["sensitivity", "specificity"]
    wanted: float
    positive: int
    threshold: float = 0.5

    def fitted(self, probabilities: np.ndarray, labels: np.ndarray) -> Self:
        """The threshold that just reaches the wanted rate on these held-out cases."""
        scores, ill = probabilities[:, self.positive], labels == self.positive
        # Halfway between two scores, so that the threshold is no patient's own.
        distinct = np.unique(np.concatenate([[0, 1], scores]))
        cuts = (distinct[1:] + distinct[:-1]) / 2
        if self.measure == "sensitivity":
            missed = np.searchsorted(np.sort(scores[ill]), cuts)
            threshold = cuts[missed <= (1 - self.wanted) * ill.sum() + 1e-9].max(initial=0)
        else:
            cleared = np.searchsorted(np.sort(scores[~ill]), cuts)
            threshold = cuts[cleared >= self.wanted * (~ill).sum() - 1e-9].min(initial=1)
        return self.model_copy(update={"threshold": float(threshold)})

    def decide(self, probabilities: np.ndarray) -> np.ndarray:
        others = np.where(np.arange(probabilities.shape[1]) == self.positive, -1, probabilities)
        called = probabilities[:, self.positive] >= self.threshold
        return np.where(called, self.positive, others.argmax(axis=1))


def expected_shares(prevalence: Prevalence, task: Task, trained: np.ndarray) -> np.ndarray:
    """A share per class. Classes that are not named split the rest as they did in training."""
    if not isinstance(prevalence, Mapping):
        prevalence = {task.classes[positive_for(task, "--prevalence as one number")]: prevalence}
    index_of = {name.casefold(): index for index, name in enumerate(task.classes)}
    shares = np.full(len(task.classes), np.nan)
    for name, share in prevalence.items():
        if name.strip().casefold() not in index_of:
            raise HilumError(f"--prevalence names {name!r}. The classes are {list(task.classes)}.")
        if not 0 < share < 1:
            raise HilumError(f"--prevalence is {share}. Give a share between 0 and 1, such as 0.1.")
        shares[index_of[name.strip().casefold()]] = share
    unnamed, rest = np.isnan(shares), 1 - np.nansum(shares)
    if rest <= 0 if unnamed.any() else abs(rest) > 0.011:
        raise HilumError("The shares in --prevalence must add up to 1.")
    shares[unnamed] = rest * trained[unnamed] / max(trained[unnamed].sum(), 1e-12)
    return shares


def at_shares(probabilities: np.ndarray, trained: np.ndarray, expected: np.ndarray) -> np.ndarray:
    """Bayes' rule, for a population that differs only in how common each class is."""
    weighted = probabilities * expected / trained
    return weighted / weighted.sum(axis=1, keepdims=True)
