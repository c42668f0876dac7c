"""Small pieces that several networks share."""

import torch
from torch import Tensor, nn
from torch.nn import functional


class Dropout(nn.Dropout):
    """Dropout that takes four 16-bit draws per random number: PyTorch's is slow on a CPU."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p or values.device.type != "cpu":
            return functional.dropout(values, self.p, self.training)
        count = values.numel()
        bits = torch.empty(count // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        kept = bits.view(torch.int16)[:count] >= int(self.p * 2**16) - 2**15
        # In the memory order of `values`, so that the product runs straight through both.
        strides = torch.empty_like(values, device="meta").stride()
        scale = kept.view(torch.uint8).to(values.dtype).mul_(1 / (1 - self.p))
        return values * scale.as_strided(values.shape, strides)


def mean_over_frames(features: Tensor, mask: Tensor) -> Tensor:
    """[cases, frames, width] as [cases, width]; zeros for a case with no frame."""
    weights = mask.to(features.dtype)[:, :, None]
    return (features * weights).sum(dim=1) / weights.sum(dim=1).clamp(min=1)


def per_case(network: nn.Module, frames: Tensor, mask: Tensor) -> Tensor:
    """[cases, width]: the mean of `network` over each case's frames [cases, frames, ...]."""
    # Training leaves padding out, for speed and for batch norm. A traced graph cannot.
    if not network.training or mask.all():
        return mean_over_frames(network(frames.flatten(0, 1)).unflatten(0, mask.shape), mask)
    real = network(frames[mask])
    return mean_over_frames(
        real.new_zeros(*mask.shape, real.shape[1]).index_put((mask,), real), mask
    )
