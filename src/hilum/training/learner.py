"""What a method gives the training loop, and what the loop gives it at each step."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

LARGE_NETWORK = 4_000_000
"""Trained parameters."""


@dataclass(frozen=True)
class TrainingStep:
    cases: np.ndarray
    """This process's share of the batch, as indices into the labels that the loop was given."""
    labels: Tensor
    weights: Tensor
    """Each case's weight; their mean over the training cases is 1."""
    shift: Tensor
    """[classes]: the log of each class's share of the weight."""
    progress: float
    """From 0 at the first step towards 1 at the last."""
    random: np.random.Generator
    """For augmentation and for drawing unlabelled cases. It differs between processes."""

    def losses(self, logits: Tensor) -> Tensor:
        """[cases]: weighted cross-entropy. The shift keeps the prior out of what is learned."""
        shifted = logits.float() + self.shift
        return self.weights * functional.cross_entropy(shifted, self.labels, reduction="none")

    def cross_entropy(self, logits: Tensor) -> Tensor:
        return self.losses(logits).mean()


class Learner(nn.Module):
    """Holds the modules that learn as attributes, and makes their batches from case indices.

    Parameters that need no gradient, and buffers that are not persistent, are never copied or
    saved, so frozen stages and data cost the loop nothing.
    """

    large_activations = False
    """Whether a step is heavy however few the parameters are, as on a ResNet's feature maps."""

    @property
    def uses_all_cores(self) -> bool:
        """Small kernels gain little from threads, which on a busy machine wait for each other."""
        trained = sum(each.numel() for each in self.parameters() if each.requires_grad)
        return self.large_activations or trained > LARGE_NETWORK

    def logits(self, cases: np.ndarray) -> Tensor:
        """[cases, classes], as if all classes were equally common."""
        raise NotImplementedError

    def loss(self, step: TrainingStep) -> Tensor:
        return step.cross_entropy(self.logits(step.cases))

    def parameter_groups(self) -> list[dict[str, Any]]:
        """PyTorch's groups: "params", and "lr" or "weight_decay" to override the settings."""
        return [{"params": list(self.parameters())}]

    def groups_by_rate(
        self, rate: float, factors: dict[str, float], undecayed: Collection[str] = ()
    ) -> list[dict[str, Any]]:
        """Groups that scale `rate` by the first of `factors` found in a parameter's name."""
        groups: dict[tuple[float, bool], list[nn.Parameter]] = {}
        for name, parameter in self.named_parameters():
            factor = next((factor for part, factor in factors.items() if part in name), 1)
            groups.setdefault((factor, name in undecayed), []).append(parameter)
        return [
            {"params": group, "lr": rate * factor, **({"weight_decay": 0} if exempt else {})}
            for (factor, exempt), group in groups.items()
        ]

    def tensor(self, array: np.ndarray | Tensor) -> Tensor:
        """`array` on the device that this learns on."""
        return torch.as_tensor(array, device=next(self.parameters()).device)

    def forward(self, step: TrainingStep) -> Tensor:
        # Gradients are shared between processes only for what is computed inside `forward`.
        return self.loss(step)

    def changing_state(self) -> dict[str, Tensor]:
        """The tensors that training changes, themselves and not copies."""
        return {
            name: value.detach()
            for name, value in self.state_dict(keep_vars=True).items()
            if value.requires_grad or not isinstance(value, nn.Parameter)
        }
