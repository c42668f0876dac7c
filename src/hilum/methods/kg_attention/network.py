"""The whole network: TCSAN over a case's steps, gated by its knowledge, then classified."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor, nn

from hilum.methods.kg_attention.classifier import ResNet34
from hilum.methods.kg_attention.knowledge import Knowledge, Reached
from hilum.methods.kg_attention.meta_paths import TEXT, end_types
from hilum.methods.kg_attention.settings import Architecture
from hilum.methods.kg_attention.tcsan import Tcsan
from hilum.runtime.stored_module import StoredModule

ENCODER_INIT_STD = 0.01
"""Small, so that what is learned soon outweighs the random initial weights."""


class Gate(nn.Module):
    """Eq. 11: f = sigmoid(g(f_network, f_knowledge)) * f_network."""

    def __init__(self, size: int, knowledge: int) -> None:
        super().__init__()
        self.g = nn.Sequential(nn.Linear(size + knowledge, size), nn.ReLU(), nn.Linear(size, size))

    def forward(self, network: Tensor, knowledge: Tensor) -> Tensor:
        return self.g(torch.cat([network, knowledge], dim=1)).sigmoid() * network


class KgAttentionNetwork(StoredModule):
    """`shapes` is as for `Knowledge`; `columns` has the modality of each image column.

    `relations` has the number of tails of each relation in the triples.
    """

    def __init__(
        self,
        shapes: dict[str, list[int]],
        columns: list[str],
        reach: int,
        classes: int,
        architecture: dict[str, Any],
        relations: Sequence[int] = (),
    ) -> None:
        super().__init__(
            shapes=shapes,
            columns=columns,
            reach=reach,
            classes=classes,
            architecture=architecture,
            relations=list(relations),
        )
        settings = Architecture(**architecture)
        size = settings.embedding_size
        self.image_encoders = nn.ModuleList(
            _encoder(shapes[kind][1], settings.channels) for kind in columns
        )
        self.sentence_encoder = _encoder(shapes[TEXT][1], settings.channels)
        self.text_offset = nn.Parameter(torch.zeros(settings.channels))
        self.tcsan = Tcsan(settings)
        self.classifier = (
            ResNet34(size, settings.classifier_rows, settings.classifier_width, classes)
            if settings.classifier == "resnet"
            else nn.Linear(size, classes)
        )
        self.shortcut = nn.Linear(size, classes, bias=False) if settings.shortcut else None
        # Last, so that the other layers start the same with and without the graph.
        self.knowledge = None
        if settings.knowledge != "none":
            self.knowledge = Knowledge(shapes, settings, relations, classes)
        self.adds_knowledge = settings.adds_knowledge
        self.gate = Gate(size, self.knowledge.width) if self.knowledge else None

    def forward(
        self,
        sentences: Tensor,
        sentence_mask: Tensor,
        text_node: Tensor,
        neighbours: Tensor,
        images: Tensor | None = None,
        image_nodes: Tensor | None = None,
        tails: Tensor | None = None,
        shares_of_neighbours: Tensor | None = None,
        shares_of_tails: Tensor | None = None,
    ) -> Tensor:
        """Side by side: the logits, the weight of each meta-path, and the share of each step."""
        features, shares = self.tcsan(*self._sequence(sentences, sentence_mask, images))
        # Words are not centred as images are, so having any text shifts the features.
        has_text = (text_node != 0).any(dim=1, keepdim=True)
        features = features + has_text * self.tcsan.decoder(self.text_offset)
        weights, gated = None, features
        if self.knowledge and self.gate:
            reached = Reached(neighbours, tails, shares_of_neighbours, shares_of_tails)
            knowledge, weights = self.knowledge(own_nodes(text_node, image_nodes), reached)
            if self.adds_knowledge:
                features = features + knowledge[:, : features.shape[1]]
            gated = self.gate(features, knowledge)
        logits = self.classifier(gated)
        parts = logits + self.shortcut(features) if self.shortcut else logits, weights, shares
        return torch.cat([part.float() for part in parts if part is not None], dim=1)

    def _sequence(
        self, sentences: Tensor, mask: Tensor, images: Tensor | None
    ) -> tuple[Tensor, Tensor]:
        """A step per image column, then the sentences, which together weigh as one image."""
        steps, prior = self.sentence_encoder(sentences), mask.float()
        prior = prior / prior.sum(dim=1, keepdim=True).clamp(min=1).sqrt()
        if images is None:
            return steps, prior
        seen = [encode(images[:, place, None]) for place, encode in enumerate(self.image_encoders)]
        present = (images != 0).any(dim=2).float()
        return torch.cat([*seen, steps], dim=1), torch.cat([present, prior], dim=1)

    def example(self) -> dict[str, Tensor]:
        shapes, columns = self.config["shapes"], self.config["columns"]
        modalities, words = list(shapes)[:-1], shapes[TEXT][1]
        example = {
            "sentences": torch.ones(2, 3, words),
            "sentence_mask": torch.tensor([[True, True, True], [True, False, False]]),
            "text_node": torch.ones(2, words),
            "neighbours": torch.full((2, len(end_types(modalities)), self.config["reach"]), -1),
        }
        if columns:
            width = shapes[columns[0]][1]
            example["images"] = torch.ones(2, len(columns), width)
            example["image_nodes"] = torch.ones(2, len(modalities), width)
        if relations := self.config["relations"]:
            example["tails"] = torch.zeros(2, len(relations), dtype=torch.int64)
        if self.knowledge and self.knowledge.shares:
            for name in ("neighbours", "tails")[: 1 + bool(relations)]:
                shape = *example[name].shape, self.config["classes"]
                example[f"shares_of_{name}"] = torch.zeros(shape)
        return example

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"sentences": (1,), "sentence_mask": (1,)}


def own_nodes(text_node: Tensor, image_nodes: Tensor | None) -> list[Tensor]:
    """In the order that `Knowledge` takes them."""
    return [*(() if image_nodes is None else image_nodes.unbind(dim=1)), text_node]


def _encoder(features: int, channels: int) -> nn.Linear:
    layer = nn.Linear(features, channels, bias=False)
    nn.init.normal_(layer.weight, std=ENCODER_INIT_STD)
    return layer
