"""A fitted kg-attention: each case attaches to the stored graph, and to no other case."""

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.methods.capabilities import Attention, SentenceWeight
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.features import Reader
from hilum.methods.kg_attention.graph import Graph
from hilum.methods.protocol import NetworkPredictor
from hilum.runtime.network import Network

CASES_AT_ONCE = 128


class KgAttentionPredictor(NetworkPredictor):
    reader: Reader
    graph: Graph
    meta_paths: list[str]
    network: Network

    def logits(self, inputs: Inputs) -> np.ndarray:
        classes = len(self.log_prior)
        logits = [row[:classes] for row in self._outputs(inputs)]
        return np.reshape(logits, (len(inputs), classes)) + self.log_prior

    def attention(self, inputs: Inputs) -> list[Attention]:
        """Meta-paths have the cross-level weights; the rest, their share of TCSAN's output."""
        columns = [image.name for image in self.reader.images]
        cuts = np.cumsum([len(self.log_prior), len(self.meta_paths), len(columns)])
        cases = []
        for row, steps in zip(
            self._outputs(inputs), self.reader.dialogue.steps(inputs), strict=True
        ):
            _, paths, images, shares = (part.tolist() for part in np.split(row, cuts))
            sentences = [
                SentenceWeight(column, text, share / len(step))
                for step, share in zip(steps, shares[: len(steps)], strict=True)
                for column, text in step
            ]
            by_path = dict(zip(self.meta_paths, paths, strict=True))
            cases.append(Attention(by_path, dict(zip(columns, images, strict=True)), sentences))
        return cases

    def columns(self) -> list[str]:
        return [*(image.name for image in self.reader.images), *self.reader.dialogue.columns]

    def frozen_image_encoder(self) -> ImageEncoder | None:
        return self.reader.encoder

    def _outputs(self, inputs: Inputs) -> list[np.ndarray]:
        """The network's row for each case. Rows of different batches differ in their padding."""
        rows: list[np.ndarray] = []
        for start in range(0, len(inputs), CASES_AT_ONCE):
            batch = inputs.take(np.arange(start, min(start + CASES_AT_ONCE, len(inputs))))
            features = self.reader.read(batch)
            arrays = features.arrays(np.arange(len(batch)))
            rows += list(self.network(**arrays, neighbours=self.graph.neighbours(features.nodes)))
        return rows
