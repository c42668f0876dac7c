"""Cases as the arrays that the graph and the network read."""

from dataclasses import dataclass

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.dialogue import DialogueReader, SparseSteps
from hilum.methods.kg_attention.meta_paths import MODALITIES, TEXT
from hilum.methods.kg_attention.scale import Scale, unit
from hilum.methods.kg_attention.triples import Triples
from hilum.parts import Part


@dataclass(frozen=True)
class Features:
    """What a case lacks is a vector of zeros."""

    images: np.ndarray
    """[cases, image columns, width]"""
    sparse_steps: list[SparseSteps]
    nodes: dict[str, np.ndarray]
    """[cases, width] by type of node: the table's modalities, then text."""
    tails: np.ndarray | None = None
    """[cases, relations], where there are triples."""

    def arrays(self, cases: np.ndarray) -> dict[str, np.ndarray]:
        """The arguments of the network for these cases, but for their neighbours."""
        *image_nodes, text_node = (nodes[cases] for nodes in self.nodes.values())
        lengths = np.array([len(self.sparse_steps[case].values) for case in cases])
        sentences = np.zeros((len(cases), lengths.max(initial=1), text_node.shape[1]), np.float32)
        for padded, case in zip(sentences, cases, strict=True):
            sparse = self.sparse_steps[case]
            padded[: len(sparse.values), sparse.features] = sparse.values
        mask = np.arange(sentences.shape[1]) < lengths[:, None]
        arrays = {"sentences": sentences, "sentence_mask": mask, "text_node": text_node}
        if image_nodes:
            arrays |= {"images": self.images[cases], "image_nodes": np.stack(image_nodes, axis=1)}
        if self.tails is not None:
            arrays["tails"] = self.tails[cases]
        return arrays

    def summed_sentences(self) -> np.ndarray:
        """[cases, width]: divided by the root of their number, as in the untrained TCSAN."""
        sums = np.zeros_like(self.nodes[TEXT])
        for row, sparse in zip(sums, self.sparse_steps, strict=True):
            row[sparse.features] = sparse.values.sum(axis=0) / max(len(sparse.values), 1) ** 0.5
        return sums


class ImageColumn(Part):
    name: str
    modality: str
    scale: Scale


class Reader(Part):
    encoder: ImageEncoder | None
    images: list[ImageColumn]
    dialogue: DialogueReader
    triples: Triples | None = None

    @property
    def modalities(self) -> list[str]:
        return [kind for kind in MODALITIES if any(kind == image.modality for image in self.images)]

    def read(self, inputs: Inputs) -> Features:
        images = self._images(inputs)
        nodes = {}
        for kind in self.modalities:
            columns = [image.modality == kind for image in self.images]
            nodes[kind] = unit(images[:, columns].sum(axis=1))
        sparse_steps = self.dialogue.sparse_steps(inputs)
        nodes[TEXT] = np.zeros((len(inputs), self.dialogue.width), np.float32)
        for node, sparse in zip(nodes[TEXT], sparse_steps, strict=True):
            node[sparse.features] = unit(sparse.values.sum(axis=0))
        tails = self.triples.tails(inputs) if self.triples else None
        return Features(images, sparse_steps, nodes, tails)

    def _images(self, inputs: Inputs) -> np.ndarray:
        if self.encoder is None:
            return np.zeros((len(inputs), 0, 0), np.float32)
        images = np.zeros((len(inputs), len(self.images), self.encoder.width), np.float32)
        for place, image in enumerate(self.images):
            frames = inputs.image_embeddings(image.name, self.encoder)
            images[frames.present, place] = image.scale(frames.values[frames.present, 0])
        return images
