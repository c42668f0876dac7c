"""What a decision is: the step from calibrated estimates to answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, Self

import numpy as np

from hilum.parts import Part

if TYPE_CHECKING:
    from hilum.tasks.protocol import Task

Prevalence = float | Mapping[str, float]
"""The positive class's prevalence, or that of each class."""
Threshold = float | Literal["likeliest"] | dict[str, float]


@dataclass(frozen=True)
class Decided:
    """One row per case."""

    probabilities: np.ndarray
    """The estimates, corrected for any other prevalence."""
    predictions: np.ndarray
    sets: np.ndarray
    """What cannot be ruled out at the chosen coverage. It always holds the answer."""
    undecided: np.ndarray
    """Likewise: the classes of a set of several, or the findings that may go either way."""

    @classmethod
    def without_sets(cls, probabilities: np.ndarray, predictions: np.ndarray) -> "Decided":
        none = np.zeros((len(probabilities), 0), bool)
        return Decided(probabilities, predictions, none, none)


class Decision(Part):
    """From calibrated estimates to answers: thresholds, and prediction sets or intervals."""

    coverage: float

    @property
    def prior(self) -> np.ndarray:
        """[outputs]: the estimate for a case of which nothing is known."""
        raise NotImplementedError

    def decide(
        self,
        task: "Task",
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        raise NotImplementedError

    def logit_shift(self, task: "Task", prevalence: Prevalence | None) -> np.ndarray:
        """[outputs]: what correcting for another prevalence adds to the logits."""
        return np.zeros(task.outputs)

    def at_threshold(self, task: "Task", threshold: Threshold) -> Self:
        task.refuse("--threshold")

    def facts(self, task: "Task") -> dict[str, Any]:
        """What the report says of it."""
        raise NotImplementedError

    def misfits(self, task: "Task") -> Iterator[str]:
        """A sentence on each way in which a stored decision does not fit its task."""
        raise NotImplementedError
