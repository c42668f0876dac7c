"""A map from one partial backward pass through a frozen encoder. Needs PyTorch.

A place's evidence is the first-order fall in the log-odds were its features replaced by the mean
over all places: gradient x (features - mean features), averaged over the layers that are read.
"""

import math
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.encoders.image import ImageEncoder

LAST_BLOCKS = 1 / 3
"""The share of a transformer's blocks that is read. Gradients in earlier ones are mostly noise."""


class GradientTrace:
    """One frame's pass through the encoder, with what a backward pass needs."""

    def __init__(self, encoder: ImageEncoder, frame: np.ndarray) -> None:
        runner = encoder.network.torch_runner
        backbone: Any = runner.module
        pixels = torch.tensor(encoder.normalised(frame[None]), device=runner.device)
        with torch.enable_grad(), runner.autocast(), _entering(_last_blocks(backbone)) as entered:
            levels = backbone.levels(pixels)
            if entered:
                self._layers = [(tokens, levels[-1][1].shape[1]) for tokens in entered]
            else:
                # Without a class token the embedding is the mean of these maps, and this is exact.
                self._layers = [(places.requires_grad_(), places.shape[1]) for _, places in levels]
            self._embedding = backbone.pooled(levels)[0]

    def map(self, slope: np.ndarray) -> np.ndarray | None:
        """[side, side], given the gradient of the log-odds by the embedding. Call it only once.

        None for an encoder that keeps no grid of places, as VGG with its dense layers.
        """
        sides = [math.isqrt(places) for _, places in self._layers]
        if min(sides) < 2 or [side**2 for side in sides] != [count for _, count in self._layers]:
            return None
        gradients = torch.autograd.grad(
            self._embedding,
            [features for features, _ in self._layers],
            self._embedding.new_tensor(slope),
        )
        finest, maps = max(sides), []
        for (features, count), gradient, side in zip(self._layers, gradients, sides, strict=True):
            places = features.detach()[0, -count:].float()
            heat = ((places - places.mean(dim=0)) * gradient[0, -count:]).sum(dim=1)
            heat = functional.interpolate(heat.view(1, 1, side, side), finest, mode="bilinear")
            maps.append(heat * (side / finest) ** 2)
        return _smoothed(torch.stack(maps).mean(dim=0).cpu())


def _last_blocks(backbone: nn.Module) -> list[nn.Module]:
    """Of a transformer with a class token; none of any other network."""
    if not any(
        name.endswith(("cls_token", "class_embedding")) for name, _ in backbone.named_parameters()
    ):
        return []
    stacks = (
        part for part in backbone.modules() if isinstance(part, nn.ModuleList | nn.Sequential)
    )
    blocks = max(map(list, stacks), key=len, default=[])
    return blocks[-math.ceil(LAST_BLOCKS * len(blocks)) :]


@contextmanager
def _entering(blocks: list[nn.Module]) -> Iterator[list[Tensor]]:
    """Collects the tokens that enter each block. Gradients are recorded from the first on."""
    entered: list[Tensor] = []
    owner = threading.get_ident()

    def collect(_: nn.Module, arguments: tuple[Tensor, ...]) -> None:
        # A server predicts through the same module on other threads meanwhile.
        if threading.get_ident() == owner and arguments and arguments[0].ndim == 3:
            entered.append(arguments[0].requires_grad_())

    hooks = [block.register_forward_pre_hook(collect) for block in blocks]
    try:
        yield entered
    finally:
        for hook in hooks:
            hook.remove()


def _smoothed(heat: Tensor) -> np.ndarray:
    """A finding spans neighbouring places, and noise does not."""
    taps = torch.tensor([0.25, 0.5, 0.25])
    padded = functional.pad(heat, (1, 1, 1, 1), mode="replicate")
    return functional.conv2d(padded, torch.outer(taps, taps)[None, None])[0, 0].numpy()
