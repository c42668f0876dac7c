"""A map of the model's own evidence, with no gradient and no second prediction.

A local head's score is a pooling of its patches' scores. A linear head's is a sum over the
embedding, whose entries are means over the patches. So both divide between the patches exactly.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
from PIL import Image

from hilum.attribution.probe import ExplainedCase
from hilum.encoders.image import ImageEncoder
from hilum.methods.capabilities import ImageEvidence
from hilum.model.model import Model
from hilum.prepare.blanking import Blanking
from hilum.runtime.pooling import pooled_by_place

FINER = 2
"""A crop's patches are smaller than the whole image's, so its map is this many times finer."""


def maps_patches(model: Model) -> bool:
    """If not, a map takes occlusion, which is some fifty times slower."""
    predictor = model.scorer.predictor
    encoder = predictor.frozen_image_encoder()
    return bool(encoder and predictor.image_evidence() and encoder.keeps_places)


@dataclass(frozen=True)
class PatchEvidence:
    technique: ClassVar[str] = "patches"
    case: ExplainedCase
    column: str
    encoder: ImageEncoder
    evidence: ImageEvidence

    @classmethod
    def of(cls, case: ExplainedCase, column: str) -> Self | None:
        predictor = case.model.scorer.predictor
        encoder, evidence = predictor.frozen_image_encoder(), predictor.image_evidence()
        if not (encoder and evidence and maps_patches(case.model)):
            return None
        return cls(case, column, encoder, evidence(case.inputs, column, case.log_odds_gradient()))

    @property
    def frames(self) -> np.ndarray:
        """Each frame's part of the evidence."""
        embeddings = self.case.inputs.frame_embeddings(self.column, self.encoder).values[0]
        evidence = self.evidence
        linear = (embeddings @ evidence.slopes - evidence.baseline.sum()) / len(embeddings)
        return linear if evidence.patches is None else linear + evidence.patches.sum(axis=1)

    def map(self, index: int) -> np.ndarray:
        """[side, side]"""
        blanking = self.case.inputs.blanking.get(self.column, Blanking())
        seen, box = blanking.blanked(self._pixels[index], crop=self.encoder.crops)
        heat = _smoothed(self._linear_map(seen)) / len(self._pixels)
        if (patches := self.evidence.patches) is not None:
            heat = heat + patches[index].reshape(heat.shape)
        if not (self.encoder.crops and blanking.anatomy):
            return heat
        return box.in_place(heat, FINER * len(heat))

    @cached_property
    def _pixels(self) -> np.ndarray:
        """Unblanked."""
        inputs = self.case.inputs
        picture = inputs.image_store.picture(
            inputs.cohort.images[self.column][0], self.encoder.size
        )
        assert picture
        return picture.frames

    def _linear_map(self, frame: np.ndarray) -> np.ndarray:
        levels, start = self.encoder.levels(frame), 0
        finest = max(math.isqrt(places.shape[1]) for _, places in levels)
        heat = np.zeros((finest, finest))
        for weights, values in pooled_by_place(levels, self.encoder.network.config):
            own = slice(start, start := start + values.shape[1])
            parts = weights * (
                values @ self.evidence.slopes[own] - self.evidence.baseline[own].sum()
            )
            side = math.isqrt(len(parts))
            cells = Image.fromarray(parts.reshape(side, side).astype(np.float32))
            heat += (
                np.asarray(cells.resize(heat.shape, Image.Resampling.BOX)) * (side / finest) ** 2
            )
        return heat


def _smoothed(heat: np.ndarray) -> np.ndarray:
    """A finding spans neighbouring places, and noise does not. The sum stays the same."""
    for _ in range(2):
        padded = np.pad(heat, [(1, 1), (0, 0)], mode="edge")
        heat = ((padded[:-2] + 2 * heat + padded[2:]) / 4).T
    return heat
