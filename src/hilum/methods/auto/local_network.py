"""The local head in PyTorch, as the training loop learns it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.auto.local_head import LocalHead, Patches

HIDDEN = 64
PRIOR_SIDE = 6
DROPOUT = 0.1
SHARPNESS = 2.0


class LocalNetwork(nn.Module):
    def __init__(self, usual: np.ndarray, deviation: float, outputs: int) -> None:
        """`usual` [places, width] are the mean features at each place."""
        super().__init__()
        self.side, self.deviation = math.isqrt(len(usual)), deviation
        self.usual: Tensor
        self.register_buffer("usual", torch.from_numpy(usual), persistent=False)
        self.projection = nn.Linear(usual.shape[1], HIDDEN)
        self.neighbours = nn.Conv2d(HIDDEN, HIDDEN, 3, padding=1, groups=HIDDEN, bias=False)
        self.output = nn.Linear(HIDDEN, outputs)
        self.prior = nn.Parameter(torch.zeros(1, outputs, PRIOR_SIDE, PRIOR_SIDE))
        nn.init.zeros_(self.output.weight)
        nn.init.zeros_(self.output.bias)

    def forward(self, cases: Sequence[Patches]) -> Tensor:
        """[cases, outputs]"""
        device = self.usual.device
        patches, steps = (
            torch.from_numpy(np.concatenate(each)) for each in zip(*cases, strict=True)
        )
        scores = self._scores(patches.to(device), steps.to(device))
        by_frame = (SHARPNESS * scores).logsumexp(2)
        frames = torch.tensor([len(own) for _, own in cases], device=device)
        padded = by_frame.new_full((len(cases), int(frames.max()), by_frame.shape[1]), -math.inf)
        padded[torch.arange(padded.shape[1], device=device) < frames[:, None]] = by_frame
        return (padded.logsumexp(1) - (frames[:, None] * self.side**2).log()) / SHARPNESS

    def parameter_groups(self) -> list[dict[str, Any]]:
        weights = [self.projection.weight, self.neighbours.weight, self.output.weight]
        others = [self.projection.bias, self.output.bias, self.prior]
        return [{"params": weights}, {"params": others, "weight_decay": 0}]

    @torch.no_grad()
    def stored(self) -> LocalHead:
        kernel = self.neighbours.weight[:, 0].permute(1, 2, 0).clone()
        kernel[1, 1] += 1
        tensors = {
            "projection": self.projection.weight.T / self.deviation,
            "hidden_offset": self._hidden_offset().view(self.side, self.side, -1),
            "kernel": kernel,
            "output": self.output.weight.T,
            "prior": self._prior() + self.output.bias,
        }
        arrays = {name: np.array(value.numpy(), order="C") for name, value in tensors.items()}
        return LocalHead(**arrays, sharpness=SHARPNESS)

    def _scores(self, patches: Tensor, steps: Tensor) -> Tensor:
        """[frames, outputs, places]: sums along the last axis are several times faster."""
        kind = patches.device.type
        dtype = torch.get_autocast_dtype(kind) if torch.is_autocast_enabled(kind) else torch.float32
        # Scaled and centred after the projection, where the tensor is six times smaller.
        hidden = functional.linear(patches.to(dtype), self.projection.weight)
        scales = (steps / self.deviation).to(dtype)[:, None, None]
        hidden = torch.addcmul(self._hidden_offset().to(dtype), hidden, scales)
        hidden = functional.gelu(hidden, approximate="tanh").unflatten(1, (self.side, self.side))
        channels = hidden.permute(0, 3, 1, 2)
        hidden = (channels + self.neighbours(channels)).permute(0, 2, 3, 1).flatten(1, 2)
        # Dropping a frame's channels is dropping rows of the last layer, for that frame.
        kept = functional.dropout(hidden.new_ones(len(hidden), HIDDEN, 1), DROPOUT, self.training)
        scores = torch.bmm(hidden, kept * self.output.weight.T.to(dtype))
        return (scores.float() + (self._prior() + self.output.bias).flatten(0, 1)).mT.contiguous()

    def _hidden_offset(self) -> Tensor:
        return self.projection(self.usual / -self.deviation)

    def _prior(self) -> Tensor:
        return functional.interpolate(self.prior, self.side, mode="bilinear")[0].permute(1, 2, 0)
