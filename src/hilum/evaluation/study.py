"""Everything that the metrics and the report are made from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

from hilum.cohort.cases import Cohort, FlowStep
from hilum.evaluation.reliance import Reliance
from hilum.evaluation.repeats import Repeat


@dataclass(frozen=True)
class Study:
    """Every array has one row per case of `cohort`; probabilities have one column per class.

    All but `cohort`, the arrays, and the findings' `message` and `evidence` may be published.
    """

    cohort: Cohort
    """Labelled cases only."""
    probabilities: np.ndarray
    predictions: np.ndarray
    """The task's answers, such as class indices. An operating point may have set them."""
    sets: np.ndarray | None = None
    """The prediction sets, where their coverage is to be measured."""
    scheme: Literal["patient", "row", "external"] = "external"
    """How `probabilities` were kept from the cases that they score."""
    folds: int = 0
    other_repeats: list[Repeat] = field(default_factory=list)
    """The same cases under other folds. Metrics are means over all; curves are of the first."""
    learning_curve: dict[str, Any] | None = None
    seed: int = 0
    other_schemes: dict[str, np.ndarray] = field(default_factory=dict)
    """Probabilities by "row", "patient", "site" or "time"; NaN rows where not scored."""
    skipped_schemes: dict[str, str] = field(default_factory=dict)
    """Why a scheme is absent."""
    commonest: np.ndarray | None = None
    """The class prevalences of each case's training fold. One row stands for all cases."""
    alone: dict[str, np.ndarray] = field(default_factory=dict)
    """Probabilities from each input alone; NaN rows where it is absent."""
    reliance: Reliance | None = None
    present: dict[str, np.ndarray] = field(default_factory=dict)
    """For each input, which cases have it."""
    unfamiliar: np.ndarray | None = None
    """Which cases had an input unlike the training data."""
    inputs: list[str] = field(default_factory=list)
    """The columns used."""
    flow: list[FlowStep] = field(default_factory=list)
    findings: list[dict[str, Any]] = field(default_factory=list)
    actions: list[str] = field(default_factory=list)
    """What was dropped, removed or blanked."""
    unsafe: list[str] = field(default_factory=list)
    """A sentence for each option that inflates the metrics."""
    caveats: list[str] = field(default_factory=list)
    """Warnings for the verdict, on which cases were scored."""
    training: dict[str, Any] | None = None
    """In `evaluate`, the model's own verdict."""
    method: str = ""
    method_summary: str = ""
    settings: dict[str, Any] = field(default_factory=dict)
    encoders: list[dict[str, Any]] = field(default_factory=list)
    """Each with a name and a licence."""
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    """What the method learned: a list of rows under each title."""
    history: dict[str, Any] | None = None
    """A network's losses by epoch and its parameter counts."""
    decision: dict[str, Any] = field(default_factory=dict)
    """Plain facts such as coverage, operating point and prevalence."""
    version: str = ""
    answer: Callable[[np.ndarray], np.ndarray] | None = None
    """From other estimates to answers, by the model's default rule. None takes the likeliest."""

    @property
    def every_repeat(self) -> list[Repeat]:
        return [Repeat(self.probabilities, self.predictions, self.alone), *self.other_repeats]

    @property
    def repeats(self) -> int:
        return 1 + len(self.other_repeats)
