"""A view of any outcome as classes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.errors import HilumError

UNLABELLED = -1
"""The stratum, or the class index, of a case whose label is unknown."""


@dataclass(frozen=True)
class Question:
    """A view of the outcome as classes, so that the audit, masking and curves serve every kind."""

    name: str
    classes: tuple[str, ...]
    positive: str | None
    indices: Callable[[np.ndarray], np.ndarray]
    """Labels to each case's index into `classes`, or `UNLABELLED`."""
    probabilities: Callable[[np.ndarray], np.ndarray] | None = None
    """Estimates to [cases, classes], if the task's estimates answer it."""
    balanced: bool = False
    """Whether a class is so rare that the default answer weighs the classes equally."""

    @classmethod
    def yes_or_no(
        cls,
        name: str,
        holds: Callable[[np.ndarray], np.ndarray],
        chance: Callable[[np.ndarray], np.ndarray] | None = None,
    ) -> Self:
        """`holds` maps labels to 1, 0 or NaN, and `chance` maps estimates to a probability."""
        return cls(
            name,
            (f"not {name}", name),
            name,
            lambda labels: np.nan_to_num(holds(labels), nan=UNLABELLED).astype(int),
            chance and (lambda estimates: chance(estimates)[:, None] * [-1, 1] + [1, 0]),
        )

    @property
    def positive_index(self) -> int | None:
        """The class whose metrics are the overall ones; None where those are means over classes."""
        if len(self.classes) != 2:
            return None
        return 1 if self.positive is None else self.classes.index(self.positive)

    def positive_for(self, option: str) -> int:
        if self.positive_index is None:
            raise HilumError(
                f"{option} needs two classes, and this task has {len(self.classes)}. "
                "To learn one class against the rest, train with --finding."
            )
        return self.positive_index
