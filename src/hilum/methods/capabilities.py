"""What the optional capabilities of `Predictor` return."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Generic, Self, TypeVar

import numpy as np

from hilum.methods.heads import Forest, Linear
from hilum.methods.inputs import Inputs

AnyPredictor = TypeVar("AnyPredictor", covariant=True)


@dataclass(frozen=True)
class ImageEvidence:
    """What one image adds to a score: `embedding @ slopes - baseline.sum() + patches.sum()`."""

    slopes: np.ndarray
    baseline: np.ndarray
    """[width]: `slopes` times the mean embedding of the training images."""
    patches: np.ndarray | None = None
    """[frames, places], from a local head."""

    def __add__(self, other: Self) -> Self:
        own = [each.patches for each in (self, other) if each.patches is not None]
        patches = np.sum(own, axis=0) if own else None
        return type(self)(self.slopes + other.slopes, self.baseline + other.baseline, patches)


ImageEvidenceOf = Callable[[Inputs, str, np.ndarray], ImageEvidence]
"""From one case, an image column, and the weights [outputs] of the logits in the score."""


@dataclass(frozen=True)
class SentenceWeight:
    column: str
    text: str
    weight: float


@dataclass(frozen=True)
class Attention:
    """A network's attention weights for one case. They have no sign, and so favour no class."""

    meta_paths: dict[str, float]
    """They add up to one. Empty for a network without meta-paths."""
    images: dict[str, float]
    """By column. With the sentences' weights, these add up to one."""
    sentences: list[SentenceWeight]
    """In order, as the network read them: masked, and without speaker labels."""


@dataclass(frozen=True)
class Branch:
    """One input's features, and the heads that score them."""

    columns: list[str]
    features: Callable[[Inputs], tuple[np.ndarray, np.ndarray]]
    """Gives [cases, width], and which cases have the input."""
    heads: Sequence[Linear | Forest]
    terms: list[str] | None = None
    """The word of each feature, if the features are an L2-normalised bag of words."""
    is_embedding: bool = False
    """Whether the features come from a frozen encoder. The first head is then `Linear`."""

    def estimates(self, features: np.ndarray) -> list[np.ndarray]:
        """[cases, classes] from each head."""
        return [head(features) for head in self.heads]


@dataclass(frozen=True)
class LateFusion(Generic[AnyPredictor]):
    """A predictor as branches that are scored separately and then combined."""

    branches: list[Branch]
    fuse: Callable[[Sequence[Sequence[np.ndarray]], np.ndarray], np.ndarray]
    """Gives the logits, from each branch's estimates and their presence [cases, branches]."""
    with_heads: Callable[[Mapping[int, Linear]], AnyPredictor]
    """Gives a copy in which the branches at these positions have a new first head."""
