"""MLP, Wide & Deep (Cheng et al., 2016) and DeepFM (Guo et al., 2017).

Each takes `FieldScales.matrix`: the numbers, whether each was measured, then one-hot categories.
"""

from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from hilum.methods.hofn.record import anova_kernels
from hilum.methods.network_layers import Dropout
from hilum.runtime.stored_module import StoredModule

EMBEDDING_DEVIATION = 0.05


class Mlp(StoredModule):
    """`levels` holds each category's number of levels."""

    def __init__(
        self,
        numbers: int,
        levels: list[int],
        classes: int,
        widths: list[int],
        dropout: float,
        embedding_size: int = 0,
    ) -> None:
        super().__init__(
            numbers=numbers,
            levels=levels,
            classes=classes,
            widths=widths,
            dropout=dropout,
            embedding_size=embedding_size,
        )
        self.numbers, self.levels, self.embedding_size = numbers, levels, embedding_size
        self.width = 2 * numbers + sum(levels)
        sizes = [self.deep_inputs(), *widths]
        layers: list[nn.Module] = []
        for entering, leaving in pairwise(sizes):
            layers += [nn.Linear(entering, leaving), nn.ReLU(), Dropout(dropout)]
        self.deep = nn.Sequential(*layers, nn.Linear(sizes[-1], classes))

    def deep_inputs(self) -> int:
        return self.width

    def forward(self, features: Tensor) -> Tensor:
        return self.deep(features)

    def example(self) -> dict[str, Tensor]:
        return {"features": torch.zeros(2, self.width)}


class WideDeep(Mlp):
    """Linear in every input, plus dense layers over the numbers and the embedded categories."""

    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        self.wide = nn.Linear(self.width, self.config["classes"], bias=False)
        nn.init.zeros_(self.wide.weight)
        self.categories = nn.ParameterList(self._embeddings(count) for count in self.levels)

    def deep_inputs(self) -> int:
        return 2 * self.numbers + len(self.levels) * self.embedding_size

    def forward(self, features: Tensor) -> Tensor:
        numbers = features[:, : 2 * self.numbers]
        deep = torch.cat([numbers, *self._embedded_categories(features)], dim=1)
        return self.wide(features) + self.deep(deep)

    def _embedded_categories(self, features: Tensor) -> list[Tensor]:
        _, *one_hot = features.split([2 * self.numbers, *self.levels], dim=1)
        return [
            (each @ table).float() for each, table in zip(one_hot, self.categories, strict=True)
        ]

    def _embeddings(self, *rows: int) -> nn.Parameter:
        return nn.Parameter(EMBEDDING_DEVIATION * torch.randn(*rows, self.embedding_size))


class DeepFm(WideDeep):
    """Linear, plus products of pairs of fields, plus dense layers over the same embeddings."""

    def __init__(self, **config: Any) -> None:
        super().__init__(**config)
        self.of_numbers = self._embeddings(2, self.numbers)
        # One score suits two classes only, so each class weighs the products in its own way.
        self.pairs = nn.Linear(self.embedding_size, self.config["classes"], bias=False)

    def deep_inputs(self) -> int:
        return (self.numbers + len(self.levels)) * self.embedding_size

    def forward(self, features: Tensor) -> Tensor:
        embedded = self.embedded(features)
        pairs = anova_kernels(embedded.transpose(1, 2), 2)[1]
        return self.wide(features) + self.pairs(pairs) + self.deep(embedded.flatten(1))

    def embedded(self, features: Tensor) -> Tensor:
        """[cases, fields, embedding]; zeros for a missing field."""
        values, measured, _ = features[:, :, None].split(
            [self.numbers, self.numbers, sum(self.levels)], dim=1
        )
        numbers = values * self.of_numbers[0] + measured * self.of_numbers[1]
        categories = [each[:, None] for each in self._embedded_categories(features)]
        return torch.cat([numbers, *categories], dim=1)
