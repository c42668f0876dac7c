"""Cases to calibrated probabilities: all that is fitted inside one fold."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from pydantic import SerializeAsAny, ValidationInfo, field_validator

from hilum.methods.blend import Blend
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Fitted, Predictor
from hilum.methods.registry import method_named
from hilum.parts import Part
from hilum.prepare.blanking import Blanking
from hilum.prepare.preparation import Preparation
from hilum.probability import softmax

CALIBRATION_PULL = 2.0


class Scorer(Part):
    method: str
    preparation: Preparation
    blanking: dict[str, Blanking]
    predictor: SerializeAsAny[Predictor]
    calibration: Blend
    """A temperature, and an offset per class."""

    @field_validator("predictor", mode="before")
    @classmethod
    def _of_its_method(cls, predictor: Any, info: ValidationInfo) -> Predictor:
        kind = method_named(info.data["method"]).predictor
        return kind.model_validate(predictor, context=info.context)

    @classmethod
    def calibrated(
        cls, method: str, preparation: Preparation, inputs: Inputs, labels: np.ndarray, fit: Fitted
    ) -> Self:
        return cls(
            method=method,
            preparation=preparation,
            blanking=inputs.blanking,
            predictor=fit.predictor,
            calibration=fit_calibration(fit.held_out, labels, inputs.cohort.groups),
        )

    def prepared(self, raw: Inputs) -> Inputs:
        """Notes masked, leaking columns dropped and margins blanked, as in training."""
        return replace(raw, cohort=self.preparation.apply(raw.cohort), blanking=self.blanking)

    def probabilities(self, prepared: Inputs) -> np.ndarray:
        return self.from_logits(self.predictor.logits(prepared))

    def from_logits(self, logits: np.ndarray) -> np.ndarray:
        return softmax(self.calibration(logits[None]))


def fit_calibration(logits: np.ndarray, labels: np.ndarray, groups: np.ndarray) -> Blend:
    """On the rows of `logits` that are not NaN. Few patients change them little."""
    unchanged = Blend(weights=np.ones(1), offset=np.zeros(logits.shape[1]))
    known = ~np.isnan(logits).any(axis=1)
    if not known.any():
        return unchanged
    weights = np.full(known.sum(), len(np.unique(groups[known])) / known.sum())
    return unchanged.refitted(logits[None, known], labels[known], weights, CALIBRATION_PULL)
