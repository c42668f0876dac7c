"""A fitted HoFN: the logits of the record branch and of each image branch, added."""

from typing import Any

import numpy as np

from hilum.methods.batching import in_batches
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import NetworkPredictor
from hilum.methods.resnet_front import ResNetFront
from hilum.parts import Part
from hilum.prepare.fields import FieldScales
from hilum.runtime.architectures import ONNX
from hilum.runtime.network import Network

RECORD_BATCH, IMAGE_BATCH = 512, 16


class RecordBranch(Part):
    scales: FieldScales
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        return self.network(**vars(self.scales.apply(inputs.cohort)))

    def gradient_times_input(self, inputs: Inputs) -> dict[str, np.ndarray]:
        runner: Any = self.network.runner
        _, slopes = runner.module.gradient_times_input(self.scales.apply(inputs.cohort))
        return dict(zip(self.scales.columns, slopes.swapaxes(0, 1), strict=True))


class ImageBranch(Part):
    column: str
    front: ResNetFront
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        if not inputs.cohort.images[self.column].astype(bool).any():
            return np.zeros((len(inputs), inputs.outputs), np.float32)
        maps = self.front.maps(inputs, self.column)
        return self.network(frames=maps.values, mask=maps.mask)


class HofnPredictor(NetworkPredictor):
    record: RecordBranch | None
    images: list[ImageBranch]

    def logits(self, inputs: Inputs) -> np.ndarray:
        """A branch gives zeros for a case that lacks its input."""
        branches = [in_batches(branch.logits, inputs, IMAGE_BATCH) for branch in self.images]
        if self.record:
            branches.append(in_batches(self.record.logits, inputs, RECORD_BATCH))
        return np.sum(branches, axis=0) + self.log_prior

    def columns(self) -> list[str]:
        fields = self.record.scales.columns if self.record else []
        return [*(branch.column for branch in self.images), *fields]

    def interaction_order(self) -> int | None:
        return self.record.network.config["highest_order"] if self.record else None

    def gradient_times_input(self, inputs: Inputs) -> dict[str, np.ndarray] | None:
        """An exported network gives no gradients."""
        if not self.record or self.record.network.architecture == ONNX:
            return None
        return self.record.gradient_times_input(inputs)
