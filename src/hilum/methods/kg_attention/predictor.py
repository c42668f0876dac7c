"""A fitted kg-attention: each case attaches to the stored graph, and to no other case."""

import numpy as np
from pydantic import Field

from hilum.encoders.image import ImageEncoder
from hilum.methods.capabilities import Attention, SentenceWeight
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.class_shares import reached_shares
from hilum.methods.kg_attention.features import Reader
from hilum.methods.kg_attention.graph import Graph
from hilum.methods.protocol import NetworkPredictor
from hilum.parts import Array
from hilum.runtime.network import Network

CASES_AT_ONCE = 128


class KgAttentionPredictor(NetworkPredictor):
    reader: Reader
    graph: Graph
    meta_paths: list[str]
    network: Network
    shares: dict[str, Array] = Field(default_factory=dict)
    """The nodes' class shares, by the network's argument that names the nodes."""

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
        reader = self.reader
        fields = reader.triples.scales.columns if reader.triples else []
        return [*(image.name for image in reader.images), *reader.dialogue.columns, *fields]

    def arguments(self, inputs: Inputs) -> dict[str, np.ndarray]:
        """The network's, for one batch."""
        features = self.reader.read(inputs)
        arrays = features.arrays(np.arange(len(inputs)))
        arrays["neighbours"] = self.graph.neighbours(features.nodes)
        for name, shares in self.shares.items():
            arrays[f"shares_of_{name}"] = reached_shares(shares, arrays[name])
        return arrays

    def frozen_image_encoder(self) -> ImageEncoder | None:
        return self.reader.encoder

    def _outputs(self, inputs: Inputs) -> list[np.ndarray]:
        """The network's row for each case. Rows of different batches differ in their padding."""
        rows: list[np.ndarray] = []
        for start in range(0, len(inputs), CASES_AT_ONCE):
            batch = inputs.take(np.arange(start, min(start + CASES_AT_ONCE, len(inputs))))
            rows += list(self.network(**self.arguments(batch)))
        return rows
