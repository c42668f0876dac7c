"""A fitted MARPDA: one network over all of a case's images."""

from functools import partial

import numpy as np

from hilum.methods.batching import in_batches
from hilum.methods.inputs import Frames, Inputs
from hilum.methods.protocol import NetworkPredictor
from hilum.methods.resnet_front import ResNetFront
from hilum.runtime.architectures import ONNX
from hilum.runtime.network import Network

BATCH = 16
NOISE = "(added noise)"


class MarpdaPredictor(NetworkPredictor):
    image_columns: list[str]
    front: ResNetFront
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        return in_batches(partial(self._run, self.network), inputs, BATCH) + self.log_prior

    def columns(self) -> list[str]:
        return self.image_columns

    def calls_noise(self, inputs: Inputs) -> np.ndarray | None:
        """An exported network has lost the noise class's logit."""
        stored = self.network
        if not stored.config["noise_class"] or stored.architecture == ONNX:
            return None
        # The same weights, with noise read as one more class.
        config = stored.config | {"classes": inputs.outputs + 1, "noise_class": False}
        whole = Network(architecture=stored.architecture, config=config, weights=stored.weights)

        def over_noise(batch: Inputs) -> np.ndarray:
            logits = self._run(whole, batch)
            return logits[:, :-1] - logits[:, -1:]

        return in_batches(over_noise, inputs, BATCH).max(axis=1) < 0

    def _run(self, network: Network, inputs: Inputs) -> np.ndarray:
        maps = all_maps(self.front, inputs, self.image_columns)
        return network(frames=maps.values, mask=maps.mask)


def all_maps(front: ResNetFront, inputs: Inputs, columns: list[str]) -> Frames:
    """The frames of every image column, side by side."""
    each = [front.maps(inputs, column) for column in columns]
    if len(each) == 1:
        return each[0]
    return Frames(
        np.hstack([maps.values for maps in each]), np.hstack([maps.mask for maps in each])
    )
