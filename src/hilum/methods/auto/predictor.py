"""A fitted `auto`: members that each score one input, and their fusion."""

from collections.abc import Collection, Mapping, Sequence
from typing import Self

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.methods.auto.sources import FeatureSource, ImageSource, PatchSource, WordSource
from hilum.methods.capabilities import Branch, ImageEvidence, ImageEvidenceOf, LateFusion
from hilum.methods.heads import Forest, Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Predictor
from hilum.methods.stacking import Stacking
from hilum.parts import Array, Part

SMOOTHING = 0.05
_FEATURE_NAMES = {
    "image": "frozen image features",
    "words": "the words of the notes",
    "meaning": "frozen embeddings of the notes",
    "fields": "the fields",
}


class Expert(Part):
    """A head that estimates a task's targets, and their scaling into evidence for fusion."""

    head: Linear | Forest
    shares: Array | None
    """The prevalence of each class among its training cases. None where the targets are centred."""
    spread: float = 1
    mixing: Array | None = None
    """[outputs, outputs]. It pools the evidence of related outputs, such as neighbouring grades."""

    def evidence(self, estimate: np.ndarray) -> np.ndarray:
        """Like a log-likelihood ratio per output: zero says nothing, as a missing input does."""
        evidence = estimate
        if self.shares is not None:
            ratio = estimate / self.shares
            evidence = np.log(ratio + SMOOTHING) if isinstance(self.head, Forest) else ratio
            evidence = evidence - evidence @ self.shares[:, None]
        return (evidence if self.mixing is None else evidence @ self.mixing) / self.spread


class Member(Part):
    source: FeatureSource
    experts: list[Expert]

    def branch(self) -> Branch:
        source, heads = self.source, [expert.head for expert in self.experts]
        terms = source.vocabulary.terms if isinstance(source, WordSource) else None
        return Branch(source.columns, source.features, heads, terms, source.is_embedding)


class Fusion(Part):
    """Weights for the cases that have just these members."""

    members: list[bool]
    stacking: Stacking


class AutoPredictor(Predictor):
    members: list[Member]
    fusions: list[Fusion]
    """The first is for all members, and for any set of them without a fusion of its own."""

    def logits(self, inputs: Inputs) -> np.ndarray:
        evidence = []
        present = np.zeros((len(inputs), len(self.members)), bool)
        for position, member in enumerate(self.members):
            features, has = member.source.rows(inputs)
            present[:, position] = has
            evidence += [
                expert.evidence(features.apply(expert.head)) * has[:, None]
                for expert in member.experts
            ]
        shape = len(evidence), len(inputs), inputs.outputs
        return self.fused(np.reshape(evidence, shape), present)

    def fused(self, evidence: np.ndarray, present: np.ndarray) -> np.ndarray:
        """From [experts, cases, classes] and [cases, members]."""
        logits = self.fusions[0].stacking(evidence)
        for fusion in self.fusions[1:]:
            if (cases := (present == fusion.members).all(axis=1)).any():
                logits[cases] = fusion.stacking(evidence[:, cases])
        return logits

    def experts(self) -> list[tuple[FeatureSource, Expert]]:
        """In the order of a fusion's weights."""
        return [(member.source, expert) for member in self.members for expert in member.experts]

    def late_fusion(self) -> LateFusion[Predictor]:
        branches = [member.branch() for member in self.members]
        return LateFusion(branches, self._fuse_estimates, self._with_heads)

    def _fuse_estimates(
        self, estimates: Sequence[Sequence[np.ndarray]], present: np.ndarray
    ) -> np.ndarray:
        evidence = [
            expert.evidence(estimate) * has[:, None]
            for member, own, has in zip(self.members, estimates, present.T, strict=True)
            for expert, estimate in zip(member.experts, own, strict=True)
        ]
        return self.fused(np.array(evidence), present)

    def _with_heads(self, heads: Mapping[int, Linear]) -> Self:
        members = list(self.members)
        for position, head in heads.items():
            first, *others = members[position].experts
            experts = [first.model_copy(update={"head": head}), *others]
            members[position] = members[position].model_copy(update={"experts": experts})
        return self.model_copy(update={"members": members})

    def with_offset(self, offset: np.ndarray, inputs: Collection[list[str]]) -> Self:
        columns = [set(member.source.columns) for member in self.members]
        reads = np.array([[not own.isdisjoint(one) for own in columns] for one in inputs])
        fusions = []
        for fusion in self.fusions:
            if (reads & fusion.members).any(axis=1).all():
                shifted = fusion.stacking.model_copy(
                    update={"offset": fusion.stacking.offset + offset}
                )
                fusion = Fusion(members=fusion.members, stacking=shifted)
            fusions.append(fusion)
        return self.model_copy(update={"fusions": fusions})

    def image_evidence(self) -> ImageEvidenceOf:
        return self._image_evidence

    def _image_evidence(self, case: Inputs, column: str, weights: np.ndarray) -> ImageEvidence:
        present = [bool(member.source.rows(case)[1][0]) for member in self.members]
        fusion = next((each for each in self.fusions if each.members == present), self.fusions[0])
        parts = []
        for (source, expert), fused in zip(self.experts(), fusion.stacking.weights, strict=True):
            if isinstance(source, ImageSource | PatchSource) and source.column == column:
                assert isinstance(expert.head, Linear)
                # A linear head's evidence is linear in its estimate, so weights pass through it.
                through = expert.evidence(expert.head.weights) @ (fused * weights)
                parts.append(source.evidence(case, through))
        return sum(parts[1:], parts[0])

    def columns(self) -> list[str]:
        return list(
            dict.fromkeys(name for member in self.members for name in member.source.columns)
        )

    def summary(self) -> str | None:
        if not self.members:
            return None
        kinds = [member.source.kind for member in self.members]
        read = [name for kind, name in _FEATURE_NAMES.items() if kind in kinds]
        models = f"Ridge regression on {' and on '.join(read)}"
        if any(isinstance(expert.head, Forest) for _, expert in self.experts()):
            models += ", with extra trees on the fields"
        if "patches" in kinds:
            models += ", and heads that score each patch of an image"
        return models + (", fused by weights learned out of fold." if self.experts()[1:] else ".")

    def frozen_image_encoder(self) -> ImageEncoder | None:
        sources = (member.source for member in self.members)
        return next((source.encoder for source in sources if isinstance(source, ImageSource)), None)
