"""A pretrained ResNet cut between two residual blocks: a frozen front, and a back that learns."""

from copy import deepcopy
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn

from hilum.encoders.pretrained import image_encoder
from hilum.errors import HilumError
from hilum.methods.resnet_front import ResNetFront
from hilum.runtime.stored_module import StoredModule
from hilum.runtime.torch_runner import build_module


class ResNetPart(StoredModule):
    """Blocks `start` to `stop` of a timm ResNet, with the stem if `start` is 0.

    It takes frames of `shape`, as `ResNetFront.maps` gives them, and gives a map
    [frames, channels, side, side]. Its weights are unset until some are loaded.
    """

    def __init__(
        self,
        name: str,
        arguments: dict[str, Any],
        colours: list[list[float]],
        shape: list[int],
        start: int,
        stop: int | None,
    ) -> None:
        import timm

        super().__init__(
            name=name, arguments=arguments, colours=colours, shape=shape, start=start, stop=stop
        )
        with torch.device("meta"):
            stem, stages = _pieces(timm.create_model(name, **arguments))
        blocks = [block for stage in stages for block in stage]
        self.stem = stem if start == 0 else None
        self.blocks = nn.Sequential(*blocks[start:stop])
        self.ends_stage = [block is stage[-1] for stage in stages for block in stage][start:stop]
        self.widths = [_width(piece) for piece in (stem, *blocks)][start:][: len(self.blocks) + 1]
        """The channels that enter the first block, then those that leave each block."""
        self.to_empty(device="cpu").to(memory_format=torch.channels_last)
        self.colours: Tensor
        self.register_buffer("colours", 255 * torch.tensor(colours)[:, :, None, None], False)

    def enter(self, frames: Tensor) -> Tensor:
        """The map that the first block takes."""
        if self.stem is None:
            return frames.permute(0, 3, 1, 2)
        pixels = (frames[:, None] - self.colours[0]) / self.colours[1]
        return self.stem(pixels.contiguous(memory_format=torch.channels_last))

    def forward(self, frames: Tensor) -> Tensor:
        return self.blocks(self.enter(frames))

    def example(self) -> dict[str, Tensor]:
        return {"frames": torch.zeros(2, *self.config["shape"])}

    def train(self, mode: bool = True) -> "ResNetPart":
        """Behind a frozen front, batch norm keeps its pretrained statistics, as the front does."""
        return super().train(mode and self.stem is not None)


class FlatFront(ResNetPart):
    """The front as the feature cache takes it: one row per frame."""

    def forward(self, frames: Tensor) -> Tensor:
        return super().forward(frames).permute(0, 2, 3, 1).flatten(1)


def split_resnet(name: str, size: int, frozen_blocks: int) -> tuple[ResNetFront, ResNetPart]:
    """The stem with the first `frozen_blocks` blocks, and a fresh copy of the rest.

    `name` is a hub name or a folder. With no block frozen, the rest is the whole network.
    A stored module that holds the rest builds it as `ResNetPart(**rest.config)`.
    """
    # Loading draws random numbers the first time only, which must not change a seeded fit.
    with torch.random.fork_rng(devices=[]):
        front, back = _split(image_encoder(name).revision, name, size, frozen_blocks)
    return front, deepcopy(back)


@cache
def _split(revision: str, name: str, size: int, frozen: int) -> tuple[ResNetFront, ResNetPart]:
    """`revision` is only a cache key, since a folder's weights may change under one name."""
    from timm.models.resnet import ResNet

    whole = image_encoder(name)
    body = build_module(whole.network).body
    if not isinstance(body, ResNet):
        raise HilumError(f"{name!r} is not a ResNet from timm. Name one such as timm/resnet50.")
    stem, stages = _pieces(body)
    blocks = [block for stage in stages for block in stage]
    frozen = min(frozen, len(blocks))
    config, colours = whole.network.config, [list(whole.mean), list(whole.deviation)]

    def cut(kind: type[ResNetPart], shape: list[int], start: int, stop: int | None) -> ResNetPart:
        part = kind(config["name"], config["arguments"], colours, shape, start, stop)
        part.blocks.load_state_dict(nn.Sequential(*blocks[start:stop]).state_dict())
        if part.stem is not None:
            part.stem.load_state_dict(stem.state_dict())
        return part.eval()

    shape = [size, size]
    front = cut(FlatFront, shape, 0, frozen)
    if frozen:
        with torch.no_grad():
            channels, *sides = front.blocks(front.enter(torch.zeros(1, *shape))).shape[1:]
        shape = [*sides, channels]
    ours: dict[str, Any] = {
        "network": front.stored(reduced_precision=True),
        "size": size,
        "width": torch.Size(shape).numel(),
        "frozen_blocks": frozen,
        "shape": shape,
    }
    return ResNetFront(**dict(whole) | ours), cut(ResNetPart, shape, frozen, None)


def _pieces(body: Any) -> tuple[nn.Sequential, list[nn.Sequential]]:
    stem = nn.Sequential(body.conv1, body.bn1, body.act1, body.maxpool)
    return stem, [body.layer1, body.layer2, body.layer3, body.layer4]


def _width(piece: nn.Module) -> int:
    norms = [layer for layer in piece.modules() if isinstance(layer, nn.BatchNorm2d)]
    return norms[-1].num_features
