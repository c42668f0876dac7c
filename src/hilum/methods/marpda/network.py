"""The feature extractor and classifier: a ResNet whose pooling is four attended substructures."""

from typing import Any

import torch
from torch import Tensor, nn

from hilum.methods.network_layers import Dropout, per_case
from hilum.methods.resnet import ResNetPart
from hilum.runtime.stored_module import StoredModule

FEATURES = 256
WIDTHS = (64, 64, 96, 64)


def _unit(entering: int, leaving: int, side: int) -> nn.Sequential:
    convolution = nn.Conv2d(entering, leaving, side, padding=side // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(leaving), nn.ReLU())


class Substructures(nn.Module):
    """A map [frames, channels, side, side] to four pooled representations, [frames, 288].

    Each is mean(F * A), where the attention A = sigmoid(max F) has one value per channel.
    """

    def __init__(self, channels: int, attention: bool) -> None:
        super().__init__()
        self.attention = attention
        point, wide, deep, pooled = WIDTHS
        reduction, *rest = _unit(channels, pooled, 1)
        self.branches = nn.ModuleList([
            _unit(channels, point, 1),
            nn.Sequential(_unit(channels, 48, 1), _unit(48, wide, 5)),
            nn.Sequential(_unit(channels, 64, 1), _unit(64, deep, 3), _unit(deep, deep, 3)),
            # Averaging and a 1x1 convolution commute, and the narrow map is cheaper to average.
            nn.Sequential(reduction, nn.AvgPool2d(3, stride=1, padding=1), *rest),
        ]).to(memory_format=torch.channels_last)  # fmt: skip

    def forward(self, maps: Tensor) -> Tensor:
        places = torch.cat([branch(maps) for branch in self.branches], dim=1).flatten(2).float()
        means = places.mean(dim=2)
        return means * places.amax(dim=2).sigmoid() if self.attention else means


class Extractor(nn.Module):
    """What `ResNetFront.maps` gives, to features [frames, FEATURES]."""

    def __init__(self, resnet: ResNetPart, substructures: bool, attention: bool) -> None:
        super().__init__()
        self.resnet = resnet
        channels = resnet.widths[-1]
        self.substructures = Substructures(channels, attention) if substructures else None
        self.recombine = nn.Sequential(
            nn.Linear(sum(WIDTHS) if substructures else channels, FEATURES, bias=False),
            nn.BatchNorm1d(FEATURES),
            nn.ReLU(),
        )

    def forward(self, frames: Tensor) -> Tensor:
        maps = self.resnet(frames)
        pooled = self.substructures(maps) if self.substructures else maps.mean(dim=(2, 3))
        return self.recombine(pooled).float()


class MarNetwork(StoredModule):
    """Frames [cases, frames, ...] and which exist, to the logits of the task's classes."""

    def __init__(
        self,
        resnet: dict[str, Any],
        classes: int,
        noise_class: bool,
        substructures: bool,
        attention: bool,
        dropout: float,
    ) -> None:
        super().__init__(
            resnet=resnet,
            classes=classes,
            noise_class=noise_class,
            substructures=substructures,
            attention=attention,
            dropout=dropout,
        )
        self.classes, self.outputs = classes, classes + noise_class
        self.extractor = Extractor(ResNetPart(**resnet), substructures, attention)
        self.classifier = nn.Sequential(Dropout(dropout), nn.Linear(FEATURES, self.outputs))

    def features(self, frames: Tensor, mask: Tensor) -> Tensor:
        return per_case(self.extractor, frames, mask)

    def forward(self, frames: Tensor, mask: Tensor) -> Tensor:
        logits = self.classifier(self.features(frames, mask))[:, : self.classes]
        return logits.float() * mask.any(dim=1, keepdim=True)

    def example(self) -> dict[str, Tensor]:
        frames = torch.zeros(2, 2, *self.config["resnet"]["shape"])
        return {"frames": frames, "mask": torch.ones(2, 2, dtype=torch.bool)}

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"frames": (1,), "mask": (1,)}
