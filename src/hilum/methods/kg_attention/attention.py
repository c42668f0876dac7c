"""The three attentions of Zheng et al. (2021), eq. 1-6."""

import torch
from torch import Tensor, nn
from torch.nn import functional

NEGATIVE_SLOPE = 0.2


def masked_softmax(scores: Tensor, mask: Tensor) -> Tensor:
    """Over the last axis, on which `mask` leaves at least one place."""
    return scores.float().masked_fill(~mask, -torch.inf).softmax(dim=-1)


class SingleLevel(nn.Module):
    """Eq. 1-2. Per path and head, f_i = ELU(sum_j alpha_ij h_j), and the heads are joined.

    alpha_i = softmax_j LeakyReLU(a . [h_i, h_j]); equal where it is not `learned`.
    """

    def __init__(self, paths: int, heads: int, width: int, dropout: float, learned: bool) -> None:
        super().__init__()
        self.heads, self.dropout = heads, nn.Dropout(dropout if learned else 0)
        shape = 2, paths, 1, heads, width // heads
        self.vectors = nn.Parameter(torch.randn(shape) * shape[-1] ** -0.5) if learned else None

    def forward(self, members: Tensor, mask: Tensor) -> Tensor:
        """[cases, paths, members, width], the node itself first, to [cases, paths, width]."""
        members = members.unflatten(3, (self.heads, -1))
        scores = torch.zeros_like(members[..., 0])
        if self.vectors is not None:
            own, other = members[:, :, :1] * self.vectors[0], members * self.vectors[1]
            scores = functional.leaky_relu(own.sum(dim=4) + other.sum(dim=4), NEGATIVE_SLOPE)
        weights = self.dropout(masked_softmax(scores.transpose(2, 3), mask[:, :, None]))
        return functional.elu((weights.transpose(2, 3)[..., None] * members).sum(dim=2)).flatten(2)


class PathWeights(nn.Module):
    """softmax over paths of the mean over cases of v . tanh(W x + b); equal if not `learned`.

    A training step takes the mean over its batch and keeps it. Otherwise the kept mean is used.
    """

    def __init__(self, paths: int, width: int, hidden: int, learned: bool, bias: bool) -> None:
        super().__init__()
        layers = nn.Linear(width, hidden, bias), nn.Tanh(), nn.Linear(hidden, 1, bias=False)
        self.score = nn.Sequential(*layers) if learned else None
        self.importance: Tensor
        self.register_buffer("importance", torch.zeros(paths))

    def forward(self, values: Tensor, live: Tensor) -> Tensor:
        """[cases, paths, width] to weights [cases, paths]; zero where a path is not `live`."""
        importance = self.importance
        if self.training and self.score is not None:
            scores = self.score(values)[:, :, 0].float() * live
            importance = scores.sum(dim=0) / live.sum(dim=0).clamp(min=1)
            self.importance.copy_(importance.detach())
        return masked_softmax(importance.expand(live.shape), live)


class PathFusion(nn.Module):
    """Eq. 3: m = sum_p beta_p f_p. Eq. 4-6: sum_p delta_p tanh(f_p + m), delta from [f_p, m]."""

    def __init__(self, paths: int, width: int, q: int, multiple: bool, cross: bool) -> None:
        super().__init__()
        self.multiple_level = PathWeights(paths, width, q, multiple, bias=True)
        self.cross_level = PathWeights(paths, 2 * width, q, cross, bias=False)

    def forward(self, embedded: Tensor, live: Tensor) -> tuple[Tensor, Tensor]:
        """[cases, paths, width] to the knowledge [cases, width], and delta [cases, paths]."""
        beta = self.multiple_level(embedded, live)
        multiple = (beta[:, :, None] * embedded).sum(dim=1, keepdim=True)
        delta = self.cross_level(torch.cat([embedded, multiple.expand_as(embedded)], dim=2), live)
        return (delta[:, :, None] * torch.tanh(embedded + multiple)).sum(dim=1), delta

    @torch.no_grad()
    def freeze(self, embedded: Tensor, live: Tensor) -> None:
        """Keeps the means over these cases, for every later prediction."""
        self.train()(embedded, live)
        self.eval()
