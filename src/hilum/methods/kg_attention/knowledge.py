"""A case's knowledge embedding, from its own nodes and the pooled nodes that it reaches."""

import torch
from torch import Tensor, nn

from hilum.methods.kg_attention.attention import PathFusion, SingleLevel
from hilum.methods.kg_attention.meta_paths import TEXT, end_types, meta_paths
from hilum.methods.kg_attention.settings import Architecture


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


class Knowledge(nn.Module):
    """`shapes` has the [nodes, features] of each of the table's modalities, and then of text.

    GAT and GCN know no meta-paths: they read all of a case's nodes as one neighbourhood of its
    text, by attention or by their mean.
    """

    def __init__(self, shapes: dict[str, list[int]], settings: Architecture) -> None:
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
        self.single_level = SingleLevel(
            len(self.paths) or 1, settings.heads, self.width, settings.attention_dropout, learned
        )
        levels = settings.q, settings.multiple_level, settings.cross_level
        self.fusion = PathFusion(len(self.paths), self.width, *levels) if self.paths else None

    def forward(self, nodes: list[Tensor], neighbours: Tensor) -> tuple[Tensor, Tensor | None]:
        """The knowledge [cases, width], and the weights [cases, paths] if there are paths."""
        embedded, live = self.per_path(nodes, neighbours)
        return self.fusion(embedded, live) if self.fusion else (embedded[:, 0], None)

    def per_path(self, nodes: list[Tensor], neighbours: Tensor) -> tuple[Tensor, Tensor]:
        """Eq. 2's embeddings [cases, paths, width], and which paths a case has a node on."""
        own, has = {}, {}
        for kind, features in zip(self.kinds, nodes, strict=True):
            own[kind] = self.get_submodule(f"types.{kind}.projection")(features)[:, None]
            has[kind] = (features != 0).any(dim=1, keepdim=True)
        text = torch.where(has[TEXT][:, :, None], own[TEXT], self.no_text)
        always = torch.ones_like(has[TEXT])
        places = dict(zip(self.ends, neighbours.unbind(dim=1), strict=True))
        pooled = {end: self.types[end](places[end]) for end in self.ends}
        found = {end: places[end] >= 0 for end in self.ends}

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
        return embedded, live | ~live.any(dim=1, keepdim=True)
