"""The base class of every PyTorch module that a model folder can hold."""

from typing import Any

import safetensors.torch
import torch
from torch import nn

from hilum.runtime.architectures import architecture_of
from hilum.runtime.network import Network


class StoredModule(nn.Module):
    """A module that a model folder can hold.

    It is built from JSON keyword arguments, with no download. `forward` takes named tensors whose
    first axis is the batch, and returns one tensor.
    """

    def __init__(self, **config: Any) -> None:
        super().__init__()
        self.config = config

    def example(self) -> dict[str, torch.Tensor]:
        """Arguments of `forward` for a batch of two, to trace it with."""
        raise NotImplementedError

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        """The axes other than the batch whose length varies, by argument."""
        return {}

    def exported(self) -> nn.Module:
        """What an export traces. It may give further tensors after that of `forward`."""
        return self

    def stored(self, *, reduced_precision: bool = False) -> Network:
        state = {
            name: value.cpu().contiguous().clone() for name, value in self.state_dict().items()
        }
        return Network(
            architecture=architecture_of(type(self)),
            config=self.config,
            weights=safetensors.torch.save(state),
            reduced_precision=reduced_precision,
        )
