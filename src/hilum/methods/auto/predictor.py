"""A fitted `auto`: members that each score one input, and their fusion."""

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.methods.auto.sources import ImageSource, Source
from hilum.methods.heads import Forest, Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Predictor
from hilum.methods.stacking import Stacking
from hilum.parts import Array, Part

SMOOTHING = 0.05


class Expert(Part):
    """A head that estimates class shares, and what turns its estimate into evidence."""

    head: Linear | Forest
    shares: Array
    """Of the classes, among the cases that it learned from."""
    spread: float = 1

    def evidence(self, estimate: np.ndarray) -> np.ndarray:
        """Like a log-likelihood ratio per class: zero says nothing, as a missing input does."""
        ratio = estimate / self.shares
        evidence = np.log(ratio + SMOOTHING) if isinstance(self.head, Forest) else ratio
        return (evidence - evidence @ self.shares[:, None]) / self.spread


class Member(Part):
    source: Source
    experts: list[Expert]


class Fusion(Part):
    """Weights for the cases that have just these members."""

    members: list[bool]
    blend: Stacking


class AutoPredictor(Predictor):
    members: list[Member]
    fusions: list[Fusion]
    """The first is for all members, and for any set of them without a fusion of its own."""

    def logits(self, inputs: Inputs) -> np.ndarray:
        evidence = []
        present = np.zeros((len(inputs), len(self.members)), bool)
        for position, member in enumerate(self.members):
            features, has = member.source.features(inputs)
            present[:, position] = has
            evidence += [
                expert.evidence(expert.head(features)) * has[:, None] for expert in member.experts
            ]
        shape = len(evidence), len(inputs), inputs.class_count
        return self.fused(np.reshape(evidence, shape), present)

    def fused(self, evidence: np.ndarray, present: np.ndarray) -> np.ndarray:
        """From [experts, cases, classes] and [cases, members]."""
        logits = self.fusions[0].blend(evidence)
        for fusion in self.fusions[1:]:
            if (cases := (present == fusion.members).all(axis=1)).any():
                logits[cases] = fusion.blend(evidence[:, cases])
        return logits

    def experts(self) -> list[tuple[Source, Expert]]:
        """In the order of a fusion's weights."""
        return [(member.source, expert) for member in self.members for expert in member.experts]

    def embedding_slopes(self, inputs: Inputs, column: str) -> np.ndarray:
        """[cases, width, classes]: the derivative of the logits by an image column's embedding."""
        present = np.stack([member.source.features(inputs)[1] for member in self.members], axis=1)
        weights = np.tile(self.fusions[0].blend.weights, (len(inputs), 1))
        for fusion in self.fusions[1:]:
            weights[(present == fusion.members).all(axis=1)] = fusion.blend.weights
        for position, (source, expert) in enumerate(self.experts()):
            if isinstance(source, ImageSource) and source.column == column:
                assert isinstance(expert.head, Linear)
                embeddings = inputs.image_embeddings(column, source.encoder)
                # A linear head's evidence is linear in its estimate, so weights pass through it.
                through = expert.evidence(expert.head.weights)
                slopes = source.expansion.slopes(embeddings.values[:, 0], through)
                return slopes * (weights[:, position] * embeddings.present)[:, None, None]
        raise KeyError(column)

    def columns(self) -> list[str]:
        return list(
            dict.fromkeys(name for member in self.members for name in member.source.columns)
        )

    def frozen_image_encoder(self) -> ImageEncoder | None:
        sources = (member.source for member in self.members)
        return next((source.encoder for source in sources if isinstance(source, ImageSource)), None)
