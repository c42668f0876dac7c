"""Stored networks in PyTorch."""

from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import numpy as np
import safetensors.torch
import torch
from torch import nn

from hilum.errors import HilumError
from hilum.machine import allowed_cores
from hilum.runtime.architectures import ARCHITECTURES
from hilum.runtime.device import device_and_precision
from hilum.runtime.pooling import Level
from hilum.runtime.spec import NetworkSpec


def build_module(network: NetworkSpec) -> nn.Module:
    """The float32 module on the CPU, in evaluation mode."""
    if network.architecture not in ARCHITECTURES:
        raise HilumError(f"The model names a network that hilum lacks: {network.architecture!r}.")
    with torch.random.fork_rng(devices=[]):
        module = resolve_name(ARCHITECTURES[network.architecture])(**network.config)
    if isinstance(network.weights, Path):
        module.load_state_dict(safetensors.torch.load_file(network.weights))
    else:
        module.load_state_dict(safetensors.torch.load(network.weights))
    return module.eval().requires_grad_(False)


class TorchRunner:
    def __init__(self, network: NetworkSpec) -> None:
        torch.set_num_threads(min(torch.get_num_threads(), allowed_cores()))
        device, precision = device_and_precision()
        self.device = torch.device(device)
        self.dtype = getattr(torch, precision) if network.reduced_precision else torch.float32
        self.module = build_module(network).to(self.device)

    def autocast(self) -> torch.autocast:
        """Products run in 16 bits; sums between layers stay in 32, which keeps the error small."""
        return torch.autocast(self.device.type, self.dtype, enabled=self.dtype != torch.float32)

    def __call__(self, **arrays: np.ndarray) -> np.ndarray:
        tensors = {name: torch.tensor(array, device=self.device) for name, array in arrays.items()}
        with torch.inference_mode(), self.autocast(), self._exact_convolutions():
            return self.module(**tensors).float().cpu().numpy()

    def levels(self, image: np.ndarray) -> list[Level]:
        def array(tensor: torch.Tensor | None) -> np.ndarray | None:
            return None if tensor is None else tensor.float().cpu().numpy()

        backbone: Any = self.module
        with torch.inference_mode(), self.autocast(), self._exact_convolutions():
            levels = backbone.levels(torch.tensor(image[None], device=self.device))
            return [(array(token), array(places)) for token, places in levels]

    def _exact_convolutions(self) -> AbstractContextManager[object]:
        """cuDNN would keep ten bits of each float32, and an export would then fail its check."""
        if self.device.type != "cuda":
            return nullcontext()
        return torch.backends.cudnn.flags(enabled=True, allow_tf32=False)
