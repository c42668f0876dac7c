"""A predictor of any method after it has learned from another hospital's labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import SerializeAsAny, ValidationInfo, field_validator

from hilum.encoders.image import ImageEncoder
from hilum.methods.auto.predictor import AutoPredictor
from hilum.methods.capabilities import Attention, ImageEvidence, ImageEvidenceOf
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Predictor
from hilum.methods.registry import method_named
from hilum.parts import Array


class Refitted(Predictor):
    """The source's logits, weighted, plus those of a model of the local patients."""

    method: str
    source: SerializeAsAny[Predictor]
    source_weight: Array
    """One, or one per output."""
    local: AutoPredictor

    @field_validator("source", mode="before")
    @classmethod
    def _of_its_method(cls, source: Any, info: ValidationInfo) -> Predictor:
        return predictor_of(info.data["method"], source, info.context)

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.source_weight * self.source.logits(inputs) + self.local.logits(inputs)

    def columns(self) -> list[str]:
        return self.source.columns()

    def summary(self) -> str:
        first = self.source.summary() or f"{method_named(self.method).summary.rstrip('.')}."
        return f"{first} Its scores are combined with a model of another hospital's patients."

    def frozen_image_encoder(self) -> ImageEncoder | None:
        return self.source.frozen_image_encoder()

    def image_evidence(self) -> ImageEvidenceOf | None:
        if (of_source := self.source.image_evidence()) is None:
            return None

        def evidence(case: Inputs, column: str, weights: np.ndarray) -> ImageEvidence:
            source = of_source(case, column, self.source_weight * weights)
            if column not in self.local.columns():
                return source
            return source + self.local.image_evidence()(case, column, weights)

        return evidence

    def attention(self, inputs: Inputs) -> list[Attention] | None:
        return self.source.attention(inputs)

    def interaction_order(self) -> int | None:
        return self.source.interaction_order()


def predictor_of(method: str, stored: Any, context: Any) -> Predictor:
    """A predictor of this method, refitted or not, from itself or from its stored form."""
    refitted = isinstance(stored, Refitted) or (isinstance(stored, Mapping) and "local" in stored)
    kind = Refitted if refitted else method_named(method).predictor
    return kind.model_validate(stored, context=context)
