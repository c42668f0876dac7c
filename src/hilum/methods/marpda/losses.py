"""The losses of partial alignment. The equations are ETN's (Cao et al., 2019)."""

import math

import torch
from torch import Tensor
from torch.nn import functional


def reversed_gradient(values: Tensor, strength: float) -> Tensor:
    """`values` unchanged, with its gradient multiplied by `-strength`."""
    fixed = values.detach()
    return fixed - strength * (values - fixed)


def ramp(progress: float) -> float:
    """From 0 to nearly 1, as in DANN."""
    return 2 / (1 + math.exp(-10 * progress)) - 1


def leaky_log_softmax(logits: Tensor) -> Tensor:
    """log s, where s_c = exp(z_c) / (C + sum exp(z)). A last column holds log(1 - sum s)."""
    leak = logits.new_full((len(logits), 1), math.log(logits.shape[1]))
    return torch.cat([logits, leak], dim=1).float().log_softmax(dim=1)


def source_log_odds(logits: Tensor) -> Tensor:
    """[cases]: log(S / (1 - S)), where S is the sum of the leaky softmax."""
    return logits.float().logsumexp(dim=1) - math.log(logits.shape[1])


def one_against_rest(logits: Tensor, labels: Tensor) -> Tensor:
    """Binary cross-entropy of each class's leaky softmax, summed over classes."""
    shares = leaky_log_softmax(logits)
    itself = torch.eye(shares.shape[1], dtype=torch.bool, device=shares.device)[:-1]
    rest = shares[:, None].masked_fill(itself, -math.inf).logsumexp(dim=2)
    return -torch.where(itself[labels, :-1], shares[:, :-1], rest).sum(dim=1).mean()


def sample_weights(logits: Tensor) -> Tensor:
    """[cases]: 1 - S over its mean. It is low for what looks like the source alone."""
    return leaky_log_softmax(logits.detach())[:, -1].softmax(dim=0) * len(logits)


def domain_loss(source: Tensor, target: Tensor, weights: Tensor | float = 1) -> Tensor:
    """Binary cross-entropy, from each case's log-odds of being from the source."""
    return (weights * functional.softplus(-source)).mean() + functional.softplus(target).mean()


def entropy(logits: Tensor) -> Tensor:
    logarithms = logits.float().log_softmax(dim=1)
    return -(logarithms.exp() * logarithms).sum(dim=1).mean()


def against_last_class(logits: Tensor) -> Tensor:
    """The mean of -log(1 - p), where p is the probability of the last class."""
    logits = logits.float()
    return (logits.logsumexp(dim=1) - logits[:, :-1].logsumexp(dim=1)).mean()
