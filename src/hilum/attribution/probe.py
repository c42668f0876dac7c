"""Scoring one case with some of its cells changed or withheld.

Evidence is always a difference in the task's `explained_score`: for classes, the calibrated
log-odds of one against the rest.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from hilum.methods.inputs import Inputs
from hilum.model.model import Model

MIN_EVIDENCE = 0.01
"""Evidence under this moves a probability by a quarter of a percentage point at most."""
VARIANTS_AT_ONCE = 256
_STEP = 1e-4

Change = Mapping[str, Any]
"""New cells, by column."""


def calibrated_logits(model: Model, inputs: Inputs, shift: np.ndarray) -> np.ndarray:
    """[cases, outputs]. `shift` is the correction for prevalence."""
    return model.scorer.calibration(model.scorer.predictor.logits(inputs)[None]) + shift


def rounded(evidence: Any) -> Any:
    """Plain floats, to five decimals."""
    return (np.round(np.asarray(evidence, float), 5) + 0.0).tolist()


@dataclass(frozen=True)
class ExplainedCase:
    model: Model
    inputs: Inputs
    """One prepared case."""
    towards: int
    shift: np.ndarray

    @cached_property
    def logits(self) -> np.ndarray:
        return calibrated_logits(self.model, self.inputs, self.shift)

    def score(self, logits: np.ndarray) -> np.ndarray:
        return self.model.task.explained_score(logits, self.towards)

    @property
    def as_given(self) -> float:
        return float(self.score(self.logits)[0])

    def odds(self, changes: Sequence[Change]) -> np.ndarray:
        """The log-odds under each change."""
        batches = [
            self.variants(changes[start : start + VARIANTS_AT_ONCE])
            for start in range(0, len(changes), VARIANTS_AT_ONCE)
        ]
        logits = [calibrated_logits(self.model, batch, self.shift) for batch in batches]
        return self.score(np.concatenate([self.logits[:0], *logits]))

    def evidence(self, changes: Sequence[Change]) -> np.ndarray:
        """How far the log-odds fall under each change."""
        return self.as_given - self.odds(changes)

    def withheld(self, columns: Iterable[str]) -> Change:
        return {name: self._missing[name] for name in columns}

    def log_odds_gradient(self) -> np.ndarray:
        """[outputs]: the gradient of the log-odds with respect to the method's own logits."""
        steps = _STEP * np.eye(self.inputs.outputs)
        slopes = (self.score(self.logits + steps) - self.score(self.logits - steps)) / (2 * _STEP)
        return slopes * self.model.scorer.calibration.weights[0]

    @cached_property
    def _missing(self) -> dict[str, Any]:
        emptied = self.inputs.without(self.inputs.cohort.filled())
        return {name: cells[0] for name, cells in _columns(emptied).items()}

    def variants(self, changes: Sequence[Change]) -> Inputs:
        """The case once per change."""
        copies = self.inputs.cohort.take(np.zeros(len(changes), int))
        variants = replace(self.inputs, cohort=copies)
        columns = _columns(variants)
        for row, change in enumerate(changes):
            for name, cell in change.items():
                columns[name][row] = cell
        return variants


def _columns(inputs: Inputs) -> dict[str, np.ndarray]:
    cohort = inputs.cohort
    return cohort.images | cohort.texts | cohort.numbers | cohort.categories
