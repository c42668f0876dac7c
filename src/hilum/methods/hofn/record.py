"""The high-order factorisation network over a case's numbers and categories.

Field i has a value x_i and an embedding v_i. Order 1 is <w, x>. Order m is the ANOVA kernel A^m:
the sum, over all sets of m distinct fields, of the product of their v_i x_i.
"""

from statistics import NormalDist

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.network_layers import Dropout
from hilum.prepare.fields import Fields
from hilum.runtime.stored_module import StoredModule

EMBEDDING_DEVIATION = 1.0
"""From a smaller start, a product of four has too little gradient to grow in a short training."""


def anova_kernels(embedded: Tensor, highest_order: int) -> list[Tensor]:
    """A^1 to A^highest_order, each [...], of `embedded` [..., fields].

    The recurrence a[t][j] = a[t][j-1] + e_j a[t-1][j-1] is one cumulative sum per order.
    """
    running = embedded.cumsum(dim=-1)
    kernels = [running[..., -1]]
    for _ in range(1, highest_order):
        running = (embedded * functional.pad(running[..., :-1], (1, 0))).cumsum(dim=-1)
        kernels.append(running[..., -1])
    return kernels


class RecordNetwork(StoredModule):
    """Takes the arrays of `Fields`. `levels` holds each category's number of levels."""

    def __init__(
        self,
        numbers: int,
        levels: list[int],
        classes: int,
        highest_order: int,
        embedding_size: int,
        bins: int,
        deep_width: int,
        dropout: float,
    ) -> None:
        super().__init__(
            numbers=numbers,
            levels=levels,
            classes=classes,
            highest_order=highest_order,
            embedding_size=embedding_size,
            bins=bins,
            deep_width=deep_width,
            dropout=dropout,
        )
        rows = torch.tensor([max(bins, 1)] * numbers + levels)
        edges = [NormalDist().inv_cdf(edge / bins) for edge in range(1, bins)]
        self.first_rows: Tensor
        self.edges: Tensor
        self.register_buffer("first_rows", rows.cumsum(0) - rows, persistent=False)
        self.register_buffer("edges", torch.tensor(edges), persistent=False)
        # Every order then starts at a size that does not depend on the number of fields.
        self.scale = len(rows) ** -0.5
        self.weights = nn.Parameter(torch.zeros(int(rows.sum()), classes))
        self.embeddings = nn.Parameter(
            EMBEDDING_DEVIATION * torch.randn(int(rows.sum()), embedding_size)
        )
        self.deep = _deep_part(2 * numbers, deep_width, dropout) if numbers else None
        self.width = (highest_order - 1) * embedding_size + (deep_width if numbers else 0)
        self.orders = nn.Parameter(torch.zeros(highest_order - 1, embedding_size, classes))
        self.deep_output = nn.Parameter(torch.zeros(deep_width if numbers else 0, classes))
        self.bias = nn.Parameter(torch.zeros(classes))

    def forward(self, numbers: Tensor, measured: Tensor, codes: Tensor) -> Tensor:
        logits, _ = self.logits_and_features(numbers, measured, codes)
        return logits * torch.cat([measured, codes > 0], dim=1).any(dim=1, keepdim=True)

    def logits_and_features(
        self, numbers: Tensor, measured: Tensor, codes: Tensor, gates: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """`gates` [cases, fields] multiplies each field's input.

        The features [cases, classes + width] are each order's output, then the deep part's.
        """
        rows, values = self.one_hot(numbers, measured, codes)
        dense = torch.stack([numbers, measured.float()], dim=2)
        if gates is not None:
            values, dense = values * gates, dense * gates[:, : numbers.shape[1], None]
        # Products of four small numbers, summed over every field, need more than 16 bits.
        with torch.autocast(numbers.device.type, enabled=False):
            linear = (functional.embedding(rows, self.weights) * values[:, :, None]).sum(dim=1)
            embedded = self._embedded(rows, values).transpose(1, 2).contiguous()
            parts = [linear, *anova_kernels(embedded, self.config["highest_order"])[1:]]
            if self.deep is not None:
                parts.append(self.deep(dense.flatten(1)))
            features = torch.cat(parts, dim=1)
            output = torch.cat([self.orders.flatten(0, 1), self.deep_output])
            return linear + features[:, linear.shape[1] :] @ output + self.bias, features

    def gradient_times_input(self, fields: Fields) -> tuple[np.ndarray, np.ndarray]:
        """The logits, and each field's gradient x input of each, [cases, fields, classes]."""
        gates = self.bias.new_ones(len(fields.codes), len(self.first_rows), requires_grad=True)
        with torch.enable_grad():
            logits, _ = self.logits_and_features(**self.tensors(fields), gates=gates)
            totals = logits.sum(dim=0)
            slopes = [torch.autograd.grad(each, gates, retain_graph=True)[0] for each in totals]
        return logits.numpy(force=True), torch.stack(slopes, dim=2).numpy(force=True)

    def tensors(self, fields: Fields) -> dict[str, Tensor]:
        """The arguments of `forward`, on this network's device."""
        device = self.bias.device
        return {name: torch.as_tensor(array, device=device) for name, array in vars(fields).items()}

    def embedded(self, numbers: Tensor, measured: Tensor, codes: Tensor) -> Tensor:
        """v_i x_i, as [cases, fields, embedding]."""
        return self._embedded(*self.one_hot(numbers, measured, codes))

    def order_weights(self, order: int) -> Tensor:
        """[embedding, classes]: what turns A^order into logits."""
        return self.orders[order - 2]

    def example(self) -> dict[str, Tensor]:
        numbers = torch.zeros(2, self.config["numbers"])
        codes = torch.ones(2, len(self.config["levels"]), dtype=torch.int64)
        return {"numbers": numbers, "measured": numbers == 0, "codes": codes}

    def one_hot(self, numbers: Tensor, measured: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """Each field's row in the tables, and its value: 0 where it is missing."""
        places = torch.zeros_like(numbers, dtype=torch.int64)
        if self.config["bins"] > 1:
            places, numbers = (numbers[:, :, None] > self.edges).sum(dim=2), measured.float()
        rows = torch.cat([places, (codes - 1).clamp(min=0)], dim=1) + self.first_rows
        return rows, self.scale * torch.cat([numbers, (codes > 0).float()], dim=1)

    def _embedded(self, rows: Tensor, values: Tensor) -> Tensor:
        return functional.embedding(rows, self.embeddings) * values[:, :, None]


def _deep_part(inputs: int, width: int, dropout: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for entering in (inputs, width, width):
        layers += [nn.Linear(entering, width), nn.ReLU(), Dropout(dropout)]
    return nn.Sequential(*layers)
