"""SCResNet: a pretrained ResNet with spatial and channel attention, and a dense head."""

from typing import Any

import torch
from torch import Tensor, nn

from hilum.methods.network_layers import Dropout, per_case
from hilum.methods.resnet import ResNetPart
from hilum.runtime.stored_module import StoredModule

REDUCTION = 16
HIDDEN, FEATURES = 1024, 512


class SpatialChannelAttention(nn.Module):
    """F * M_c(F) * M_s(F), for a map F [frames, channels, side, side].

    Both sigmoids are doubled and start at one half, so a pretrained network starts unchanged.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.squeeze = nn.Linear(channels, max(channels // REDUCTION, 1))
        self.excite = nn.Linear(self.squeeze.out_features, channels)
        self.spatial = nn.Conv2d(2, 1, kernel_size=7, padding=3)
        for parameter in (*self.excite.parameters(), *self.spatial.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, maps: Tensor) -> Tensor:
        places = _places(maps)
        channel, spatial = self._weights(places, maps.shape[2:])
        weighted = places * spatial.to(maps.dtype)[:, :, None] * channel.to(maps.dtype)[:, None]
        return weighted.transpose(1, 2).unflatten(2, maps.shape[2:])

    def pooled(self, maps: Tensor) -> Tensor:
        """The mean of `forward` over places, without ever making the weighted map."""
        places = _places(maps)
        channel, spatial = self._weights(places, maps.shape[2:])
        with torch.autocast(maps.device.type, enabled=False):
            return channel * (spatial[:, None] @ places.float())[:, 0] / places.shape[1]

    def _weights(self, places: Tensor, sides: torch.Size) -> tuple[Tensor, Tensor]:
        """[frames, channels] and [frames, places]."""
        over_places = torch.stack([places.mean(dim=1), places.amax(dim=1)])
        over_channels = torch.stack([places.mean(dim=2), places.amax(dim=2)], dim=1)
        channel = self.excite(self.squeeze(over_places).relu()).sum(dim=0)
        spatial = self.spatial(over_channels.unflatten(2, sides)).flatten(1)
        return 2 * channel.float().sigmoid(), 2 * spatial.float().sigmoid()


class NoAttention(nn.Identity):
    def pooled(self, maps: Tensor) -> Tensor:
        return _places(maps).float().mean(dim=1)


class Trunk(nn.Module):
    """What `ResNetFront.maps` gives, to pooled features [frames, channels]."""

    def __init__(self, resnet: ResNetPart, attention: str) -> None:
        super().__init__()
        self.resnet = resnet
        attended = [attention == "block" or ends for ends in resnet.ends_stage]
        self.attention = nn.ModuleList(
            SpatialChannelAttention(width) if wanted and attention != "none" else NoAttention()
            for width, wanted in zip(resnet.widths, [resnet.stem is None, *attended], strict=True)
        )

    def forward(self, frames: Tensor) -> Tensor:
        maps = self.resnet.enter(frames)
        for attention, block in zip(self.attention, self.resnet.blocks, strict=False):
            maps = block(attention(maps))
        last: Any = self.attention[-1]
        return last.pooled(maps)


class SCResNet(StoredModule):
    """One image column: frames [cases, frames, ...] and which exist, to logits."""

    def __init__(
        self, resnet: dict[str, Any], attention: str, dropout: float, classes: int
    ) -> None:
        super().__init__(resnet=resnet, attention=attention, dropout=dropout, classes=classes)
        self.trunk = Trunk(ResNetPart(**resnet), attention)
        channels = self.trunk.resnet.widths[-1]
        self.centre: Tensor
        self.spread: Tensor
        self.register_buffer("centre", torch.zeros(channels))
        self.register_buffer("spread", torch.ones(()))
        self.hidden = nn.Sequential(
            Dropout(dropout),
            nn.Linear(channels, HIDDEN),
            nn.ReLU(),
            Dropout(dropout),
            nn.Linear(HIDDEN, FEATURES),
            nn.ReLU(),
        )
        self.output = nn.Linear(FEATURES, classes)
        for parameter in self.output.parameters():
            nn.init.zeros_(parameter)

    def forward(self, frames: Tensor, mask: Tensor) -> Tensor:
        logits, _ = self.logits_and_features(frames, mask)
        return logits * mask.any(dim=1, keepdim=True)

    def logits_and_features(self, frames: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        features = self.hidden((per_case(self.trunk, frames, mask) - self.centre) / self.spread)
        return self.output(features).float(), features.float()

    def standardise(self, pooled: Tensor) -> None:
        """Centre the head on these outputs of the trunk: chest images differ little to a ResNet."""
        if not len(pooled):
            return
        self.centre.copy_(pooled.mean(dim=0))
        self.spread.copy_((pooled - self.centre).square().mean().sqrt().clamp(min=1e-3))

    def example(self) -> dict[str, Tensor]:
        frames = torch.zeros(2, 2, *self.config["resnet"]["shape"])
        return {"frames": frames, "mask": torch.ones(2, 2, dtype=torch.bool)}

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"frames": (1,), "mask": (1,)}


def _places(maps: Tensor) -> Tensor:
    """[frames, places, channels]: the order in memory, which keeps the gradients in it too."""
    return maps.flatten(2).transpose(1, 2)
