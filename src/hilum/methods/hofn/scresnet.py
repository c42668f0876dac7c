"""SCResNet: a pretrained ResNet with spatial and channel attention, and a dense head."""

from typing import Any

import torch
from torch import Tensor, nn

from hilum.encoders.torch_runner import StoredModule
from hilum.methods.network_layers import Dropout, per_case
from hilum.methods.resnet import ResNetPart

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
        pooled = torch.stack([maps.mean(dim=(2, 3)), maps.amax(dim=(2, 3))])
        channel = self.excite(self.squeeze(pooled).relu()).sum(dim=0).float().sigmoid()
        across = torch.stack([maps.mean(dim=1), maps.amax(dim=1)], dim=1)
        spatial = self.spatial(across).float().sigmoid()
        return maps * (4 * channel[:, :, None, None]).to(maps.dtype) * spatial.to(maps.dtype)


class Trunk(nn.Module):
    """What `ResNetFront.maps` gives, to pooled features [frames, channels]."""

    def __init__(self, resnet: ResNetPart, attention: str) -> None:
        super().__init__()
        self.resnet = resnet
        attended = [attention == "block" or ends for ends in resnet.ends_stage]
        self.attention = nn.ModuleList(
            SpatialChannelAttention(width) if wanted and attention != "none" else nn.Identity()
            for width, wanted in zip(resnet.widths, [resnet.stem is None, *attended], strict=True)
        )

    def forward(self, frames: Tensor) -> Tensor:
        first, *later = self.attention
        maps = first(self.resnet.enter(frames))
        for block, attention in zip(self.resnet.blocks, later, strict=True):
            maps = attention(block(maps))
        return maps.float().mean(dim=(2, 3))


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
        self.centre.copy_(pooled.mean(dim=0))
        self.spread.copy_((pooled - self.centre).square().mean().sqrt().clamp(min=1e-3))

    def example(self) -> dict[str, Tensor]:
        frames = torch.zeros(2, 2, *self.config["resnet"]["shape"])
        return {"frames": frames, "mask": torch.ones(2, 2, dtype=torch.bool)}

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"frames": (1,), "mask": (1,)}
