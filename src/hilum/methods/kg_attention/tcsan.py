"""The Temporal Convolutional Self-Attention Network of Zheng et al. (2021), eq. 7-10."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.kg_attention.attention import masked_softmax
from hilum.methods.kg_attention.settings import Architecture

LONGEST_DILATION = 512
CONVOLUTION_INIT_STD = 0.01
"""Small, so that a residual block starts near the identity."""


class Block(nn.Module):
    """S + dropout(ReLU(conv(softmax(Q K^T / sqrt(d)) V))), in which no step sees a later one."""

    def __init__(self, settings: Architecture, dilation: int) -> None:
        super().__init__()
        width = settings.channels
        self.projections = nn.Linear(width, 3 * width, False) if settings.self_attention else None
        self.convolution = nn.Conv1d(
            width, width, settings.kernel_size, dilation=dilation, bias=False
        )
        nn.init.normal_(self.convolution.weight, std=CONVOLUTION_INIT_STD)
        self.padding = dilation * (settings.kernel_size - 1)
        self.dropout = nn.Dropout(settings.dropout)

    def forward(self, steps: Tensor, mask: Tensor, visible: Tensor) -> Tensor:
        attended = steps
        if self.projections is not None:
            query, key, value = self.projections(steps).chunk(3, dim=2)
            scores = query @ key.transpose(1, 2) * query.shape[2] ** -0.5
            attended = masked_softmax(scores, visible) @ value * mask[:, :, None]
        padded = functional.pad(attended.transpose(1, 2), (self.padding, 0))
        change = self.dropout(self.convolution(padded).transpose(1, 2).relu())
        return steps + change * mask[:, :, None]


class Tcsan(nn.Module):
    def __init__(self, settings: Architecture) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(
            Block(settings, min(2**depth, LONGEST_DILATION)) for depth in range(settings.blocks)
        )
        self.score = nn.Linear(settings.channels, 1, bias=False)
        nn.init.zeros_(self.score.weight)
        self.decoder = nn.Linear(settings.channels, settings.embedding_size, bias=False)

    def states(self, steps: Tensor, mask: Tensor) -> Tensor:
        """[cases, steps, channels], before and after the blocks. `mask` marks the real steps."""
        time = torch.arange(steps.shape[1], device=steps.device)
        visible = ((time[:, None] > time) & mask[:, None]) | (time[:, None] == time)
        steps = steps * mask[:, :, None]
        for block in self.blocks:
            steps = block(steps, mask, visible)
        return steps

    def forward(self, steps: Tensor, prior: Tensor) -> tuple[Tensor, Tensor]:
        """f_network [cases, size], and each step's share of it [cases, steps].

        The decoder reads a weighted sum of the states. A step weighs its `prior`, which is 0 for
        padding, times a learned factor from 0 to 2.
        """
        states = self.states(steps, prior > 0)
        weighted = states * (2 * self.score(states).sigmoid() * prior[:, :, None])
        sizes = weighted.detach().square().sum(dim=2).sqrt()
        shares = sizes / sizes.sum(dim=1, keepdim=True).clamp(min=1e-12)
        return self.decoder(weighted.sum(dim=1)), shares
