"""A fitted baseline: the fields as one vector, and a head over it."""

import numpy as np

from hilum.methods.batching import in_batches
from hilum.methods.heads import Forest, Linear
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Predictor
from hilum.parts import Array, Part
from hilum.prepare.fields import FieldScales
from hilum.runtime.network import Network

CASES_AT_ONCE = 512
SMOOTHING = 0.01
"""Added to a leaf's class proportions, so that a class which it lacks keeps a finite logit."""


class TreeHead(Part):
    forest: Forest

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return np.log(self.forest(features) + SMOOTHING)


class NetworkHead(Part):
    network: Network
    log_prior: Array

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return self.network(features=features) + self.log_prior


class BaselinePredictor(Predictor):
    scales: FieldScales
    head: Linear | TreeHead | NetworkHead

    def logits(self, inputs: Inputs) -> np.ndarray:
        def score(batch: Inputs) -> np.ndarray:
            return self.head(self.scales.matrix(self.scales.apply(batch.cohort)))

        return in_batches(score, inputs, CASES_AT_ONCE)

    def columns(self) -> list[str]:
        return self.scales.columns

    def added_prior(self) -> np.ndarray | None:
        return self.head.log_prior if isinstance(self.head, NetworkHead) else None
