"""From hazards to the answer for a time to an event."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from hilum.parts import Array, misshapen
from hilum.tasks.protocol import Decided, Decision, Prevalence, Task

if TYPE_CHECKING:
    from hilum.tasks.survival import Survival


class RiskDecision(Decision):
    """The answer is the risk score itself."""

    hazards: Array

    @property
    def prior(self) -> np.ndarray:
        return self.hazards

    def decide(
        self,
        task: Task,
        estimates: np.ndarray,
        coverage: float | None = None,
        prevalence: Prevalence | None = None,
    ) -> Decided:
        for name, value in {"--coverage": coverage, "--prevalence": prevalence}.items():
            if value is not None:
                task.refuse(name)
        scores = cast("Survival", task).risk_scores(estimates)
        return Decided.without_sets(estimates, scores)

    def facts(self, task: Task) -> dict[str, Any]:
        return {}

    def misfits(self, task: Task) -> Iterator[str]:
        yield from misshapen("hazards", self.hazards, task.outputs)
        if not set(cast("Survival", task).horizons) <= set(cast("Survival", task).edges):
            yield "a horizon is not the end of an interval."
