"""A fitted PCN2."""

import numpy as np

from hilum.methods.batching import in_batches
from hilum.methods.inputs import Frames, Inputs
from hilum.methods.pcn2.alphabet import PADDING, Alphabet
from hilum.methods.protocol import NetworkPredictor
from hilum.runtime.network import Network

BATCH = 16


class Pcn2Predictor(NetworkPredictor):
    images: list[str]
    image_size: int
    alphabet: Alphabet | None
    reads_metadata: bool
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        return in_batches(self._network_logits, inputs, BATCH) + self.log_prior

    def columns(self) -> list[str]:
        metadata = self.alphabet.columns if self.alphabet and self.reads_metadata else []
        return [*self.images, *metadata]

    def _network_logits(self, inputs: Inputs) -> np.ndarray:
        arrays = {}
        if self.images:
            frames = stacked_pixels(inputs, self.images, self.image_size)
            arrays = {"pixels": frames.values.astype(np.float32), "mask": frames.mask}
        if self.alphabet:
            codes = np.full((len(inputs), self.alphabet.length), PADDING)
            if self.reads_metadata:
                codes = self.alphabet.encode(inputs.cohort)
            arrays["characters"] = codes.astype(np.int64)
        return self.network(**arrays)


def stacked_pixels(inputs: Inputs, columns: list[str], size: int) -> Frames:
    """Bytes [cases, frames, columns, size, size], with a mask [cases, frames, columns]."""
    each = [inputs.pixels(column, size) for column in columns]
    shape = len(inputs), max(frames.mask.shape[1] for frames in each), len(columns)
    values, mask = np.zeros((*shape, size, size), np.uint8), np.zeros(shape, bool)
    for place, frames in enumerate(each):
        count = frames.mask.shape[1]
        values[:, :count, place], mask[:, :count, place] = frames.values, frames.mask
    return Frames(values, mask)
