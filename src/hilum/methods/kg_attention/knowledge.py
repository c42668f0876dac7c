"""A case's knowledge embedding, from its own nodes and the pooled nodes that it reaches."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.kg_attention.attention import PathFusion, SingleLevel
from hilum.methods.kg_attention.meta_paths import TEXT, TRIPLES, end_types, meta_paths
from hilum.methods.kg_attention.settings import Architecture

EMBEDDING_INIT_STD = 0.01


class Reached(NamedTuple):
    """The nodes of the training graph that each case reaches; -1 stands for none."""

    neighbours: Tensor
    """[cases, ends, reach]"""
    tails: Tensor | None = None
    """[cases, relations]"""
    shares_of_neighbours: Tensor | None = None
    """As `neighbours`, with an axis of classes."""
    shares_of_tails: Tensor | None = None


class NodeType(nn.Module):
    """One type's projection M, and the features of its pooled nodes."""

    def __init__(self, count: int, features: int, width: int) -> None:
        super().__init__()
        self.projection = nn.Linear(features, width, bias=False)
        self.pooled: Tensor
        # The row of zeros at the front is what NO_NODE finds.
        self.register_buffer("pooled", torch.zeros(count + 1, features))

    def forward(self, neighbours: Tensor) -> Tensor:
        return self.projection(self.pooled)[neighbours + 1]


class TripleEmbedding(nn.Module):
    """Section 4.2: an embedding layer each for head, relation and tail.

    A dense layer over the three would be linear in each, so they are simply added. All cases
    share one head, which joins their text node: a vector per case would describe one patient.
    """

    def __init__(self, sizes: list[int], width: int) -> None:
        super().__init__()
        self.head = nn.Parameter(EMBEDDING_INIT_STD * torch.randn(width))
        self.relations = nn.Parameter(EMBEDDING_INIT_STD * torch.randn(len(sizes), width))
        self.tails = nn.Parameter(EMBEDDING_INIT_STD * torch.randn(sum(sizes), width))
        self.firsts: Tensor
        self.register_buffer("firsts", torch.tensor([0, *sizes[:-1]]).cumsum(dim=0))

    def forward(self, tails: Tensor) -> Tensor:
        """[cases, relations] to [cases, relations, width]."""
        rows = functional.embedding(self.firsts + tails.clamp(min=0), self.tails)
        return self.head + self.relations + rows


class Knowledge(nn.Module):
    """`shapes` has the [nodes, features] of each of the table's modalities, and then of text.

    GAT and GCN know no meta-paths: they read all of a case's nodes as one neighbourhood of its
    text, by attention or by their mean.
    """

    def __init__(
        self,
        shapes: dict[str, list[int]],
        settings: Architecture,
        relations: Sequence[int] = (),
        classes: int = 0,
    ) -> None:
        super().__init__()
        self.kinds = list(shapes)
        self.ends = end_types(self.kinds[:-1])
        self.width = -(-settings.embedding_size // settings.heads) * settings.heads
        self.types = nn.ModuleDict(
            {
                kind: NodeType(count if kind in self.ends else 0, features, self.width)
                for kind, (count, features) in shapes.items()
            }
        )
        self.no_text = nn.Parameter(torch.zeros(self.width))
        self.paths = meta_paths(self.kinds[:-1]) if settings.knowledge == "attention" else {}
        learned = settings.single_level if self.paths else settings.knowledge == "gat"
        attention = settings.heads, self.width, settings.attention_dropout, learned
        self.single_level = SingleLevel(len(self.paths) or 1, *attention)
        self.triples = TripleEmbedding(list(relations), self.width) if relations else None
        self.over_triples = SingleLevel(1, *attention) if relations and self.paths else None
        self.path_names = [*self.paths, *([TRIPLES] if self.over_triples else [])]
        kinds = [*self.ends, *([TRIPLES] if relations else [])] if settings.class_shares else []
        self.shares = nn.ModuleDict({kind: nn.Linear(classes, self.width, False) for kind in kinds})
        for layer in self.shares.values():
            nn.init.zeros_(layer.get_parameter("weight"))
        levels = settings.q, settings.multiple_level, settings.cross_level
        self.fusion = PathFusion(len(self.path_names), self.width, *levels) if self.paths else None

    def forward(self, nodes: list[Tensor], reached: Reached) -> tuple[Tensor, Tensor | None]:
        """The knowledge [cases, width], and the weights [cases, paths] if there are paths."""
        embedded, live = self.per_path(nodes, reached)
        return self.fusion(embedded, live) if self.fusion else (embedded[:, 0], None)

    @torch.no_grad()
    def read_shares_as(self, kind: str, weights: Tensor) -> None:
        """Before training, the knowledge then holds about `weights` times their sum over nodes."""
        carrying = 1 if kind == TRIPLES else [end for _, end in self.paths.values()].count(kind)
        # Eq. 4-6 start as twice the mean over paths.
        gain = 2 * carrying / len(self.path_names) if self.paths else 1
        self.shares[kind].get_parameter("weight")[: len(weights)] = weights / gain

    def per_path(self, nodes: list[Tensor], reached: Reached) -> tuple[Tensor, Tensor]:
        """Eq. 2's embeddings [cases, paths, width], and which paths a case has a node on."""
        own, has = {}, {}
        for kind, features in zip(self.kinds, nodes, strict=True):
            own[kind] = self.get_submodule(f"types.{kind}.projection")(features)[:, None]
            has[kind] = (features != 0).any(dim=1, keepdim=True)
        text = torch.where(has[TEXT][:, :, None], own[TEXT], self.no_text)
        always = torch.ones_like(has[TEXT])
        pooled, found = self._embedded(reached)

        if not self.paths:
            images = self.kinds[:-1]
            members = torch.cat([text, *(own[kind] for kind in images), *pooled.values()], dim=1)
            mask = torch.cat([always, *(has[kind] for kind in images), *found.values()], dim=1)
            return self.single_level(members[:, None], mask[:, None]), always

        on_path, masks, lives = [], [], []
        for start, end in self.paths.values():
            # Where a case lacks the path's first image, its text stands in.
            first = torch.where(has[start][:, :, None], own[start], text)
            on_path.append(torch.cat([first, own[end], pooled[end]], dim=1))
            others = torch.cat([has[end] if start != end else ~always, found[end]], dim=1)
            masks.append(torch.cat([always, others], dim=1))
            lives.append(has[start] | others.any(dim=1, keepdim=True))
        live = torch.cat(lives, dim=1)
        embedded = self.single_level(torch.stack(on_path, dim=1), torch.stack(masks, dim=1))
        if self.over_triples:
            members = torch.cat([text, pooled[TRIPLES]], dim=1)[:, None]
            mask = torch.cat([always, found[TRIPLES]], dim=1)[:, None]
            embedded = torch.cat([embedded, self.over_triples(members, mask)], dim=1)
            live = torch.cat([live, found[TRIPLES].any(dim=1, keepdim=True)], dim=1)
        return embedded, live | ~live.any(dim=1, keepdim=True)

    def _embedded(self, reached: Reached) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """By type, the reached nodes [cases, places, width], and which places have one."""
        places = dict(zip(self.ends, reached.neighbours.unbind(dim=1), strict=True))
        embedded = {end: self.types[end](places[end]) for end in self.ends}
        shares = {}
        if reached.shares_of_neighbours is not None:
            shares = dict(zip(self.ends, reached.shares_of_neighbours.unbind(dim=1), strict=True))
        if self.triples and reached.tails is not None:
            places[TRIPLES], embedded[TRIPLES] = reached.tails, self.triples(reached.tails)
            if reached.shares_of_tails is not None:
                shares[TRIPLES] = reached.shares_of_tails
        found = {kind: each >= 0 for kind, each in places.items()}
        for kind, layer in self.shares.items():
            # Attention takes a mean, but the evidence of several nodes should add up.
            count = found[kind].sum(dim=1)[:, None, None]
            embedded[kind] = embedded[kind] + layer(count * shares[kind])
        return embedded, found
