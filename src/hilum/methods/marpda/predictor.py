"""A fitted MARPDA: one network over all of a case's images."""

import numpy as np

from hilum.methods.batching import in_batches
from hilum.methods.inputs import Frames, Inputs
from hilum.methods.protocol import NetworkPredictor
from hilum.methods.resnet_front import ResNetFront
from hilum.runtime.network import Network

BATCH = 16


class MarpdaPredictor(NetworkPredictor):
    image_columns: list[str]
    front: ResNetFront
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        return in_batches(self._logits, inputs, BATCH) + self.log_prior

    def columns(self) -> list[str]:
        return self.image_columns

    def _logits(self, inputs: Inputs) -> np.ndarray:
        maps = all_maps(self.front, inputs, self.image_columns)
        return self.network(frames=maps.values, mask=maps.mask)


def all_maps(front: ResNetFront, inputs: Inputs, columns: list[str]) -> Frames:
    """The frames of every image column, side by side."""
    each = [front.maps(inputs, column) for column in columns]
    if len(each) == 1:
        return each[0]
    return Frames(
        np.hstack([maps.values for maps in each]), np.hstack([maps.mask for maps in each])
    )
