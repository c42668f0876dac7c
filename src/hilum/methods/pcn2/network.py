"""PCN2: five 2-D blocks per image, five 1-D blocks over characters, and two dense layers.

Every block is a same-padded convolution, ReLU, dropout and max-pooling.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from hilum.methods.network_layers import Dropout, per_case
from hilum.methods.pcn2.alphabet import PADDING
from hilum.runtime.stored_module import StoredModule

BLOCKS = 5
INIT_SCALE = 0.1
"""The factor on He initialisation under the setting `gentle_start`."""
CROP_STEP = 128
"""Training crops strings to a multiple of this, as each new shape costs the CPU a new kernel."""


class ImageCnn(nn.Module):
    """Grey levels [frames, size, size] to [frames, width]."""

    def __init__(self, size: int, kernels: int, dropouts: list[float]) -> None:
        super().__init__()
        channels = [1, *(kernels * 2**block for block in range(BLOCKS))]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(channels[block], channels[block + 1], 3, padding=1) for block in range(BLOCKS)
        ).to(memory_format=torch.channels_last)
        self.dropouts = nn.ModuleList(map(Dropout, dropouts))
        self.width = channels[-1] * (size // 2**BLOCKS) ** 2

    def forward(self, pixels: Tensor) -> Tensor:
        maps = (pixels[:, :, :, None] / 127.5 - 1).permute(0, 3, 1, 2)
        for convolution, dropout in zip(self.convolutions, self.dropouts, strict=True):
            # ReLU commutes with the other two, and after the pooling has a quarter of the work.
            maps = functional.max_pool2d(dropout(convolution(maps)), 2).relu()
        return maps.flatten(1)


class OneHotConvolution(nn.Module):
    """A convolution over one-hot characters, as a sum of table look-ups. Padding is all zeros."""

    def __init__(self, alphabet: int, kernels: int, width: int) -> None:
        super().__init__()
        # He initialisation, with the fan-in of the non-zero inputs: one per position.
        self.table = nn.Parameter(torch.randn(width, alphabet, kernels) * (2 / width) ** 0.5)
        self.bias = nn.Parameter(torch.zeros(kernels))

    def forward(self, characters: Tensor) -> Tensor:
        """[cases, places] to [cases, places, kernels]."""
        width, length = len(self.table), characters.shape[1]
        padded = functional.pad(characters, _same_padding(width), value=PADDING)
        tables = functional.pad(self.table[:, PADDING + 1 :], (0, 0, 1, 0))
        total: Tensor = self.bias
        for offset, table in enumerate(tables.unbind()):
            total = total + functional.embedding(padded[:, offset : offset + length], table)
        return total


class CharacterCnn(nn.Module):
    """Codes [cases, places] to [cases, width]. Places past a string's end stay zero throughout."""

    def __init__(
        self, alphabet: int, length: int, kernels: int, width: int, pool: int, dropouts: list[float]
    ) -> None:
        super().__init__()
        self.first = OneHotConvolution(alphabet, kernels, width)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(kernels, kernels, (1, width * 2**block)) for block in range(1, BLOCKS)
        )
        self.dropouts = nn.ModuleList(map(Dropout, dropouts))
        self.pool, self.places = pool, -(-length // pool**BLOCKS)
        self.width = kernels * self.places

    def forward(self, characters: Tensor) -> Tensor:
        if not self.training:
            return self._features(characters)
        # Padding changes nothing, so strings of like length are cropped and run together.
        steps = ((characters != PADDING).sum(dim=1) / CROP_STEP).clamp(min=1)
        lengths = CROP_STEP * 4 ** (steps.log2() / 2).ceil().long()
        groups = [(lengths == length).nonzero()[:, 0] for length in lengths.unique()]
        longest = [CROP_STEP * int(steps[group].max().ceil()) for group in groups]
        features = [
            self._features(characters[group, :length])
            for group, length in zip(groups, longest, strict=True)
        ]
        return torch.cat(features)[torch.cat(groups).argsort()]

    @torch.no_grad()
    def start_as_identity(self) -> None:
        """The later blocks pass their input on, so that the first can find words at once."""
        self.first.table.mul_(INIT_SCALE)
        for convolution in self.convolutions:
            weight = convolution.get_parameter("weight").mul_(INIT_SCALE)
            weight[:, :, 0, _same_padding(weight.shape[-1])[0]] += torch.eye(len(weight))

    def _features(self, characters: Tensor) -> Tensor:
        written = (characters != PADDING)[:, None, None]
        maps = self.first(characters)[:, None].permute(0, 3, 1, 2)
        for block, dropout in enumerate(self.dropouts):
            if block:
                maps = _convolved(maps, self.convolutions[block - 1])
            maps = dropout(maps) * written
            maps = functional.max_pool2d(maps, (1, self.pool), ceil_mode=True).relu()
            written = written[..., :: self.pool]
        return functional.pad(maps, (0, self.places - maps.shape[-1])).flatten(1)


class Pcn2(StoredModule):
    """`text` holds the arguments of `CharacterCnn`, or is None for the image-only SCN2."""

    def __init__(
        self,
        images: int,
        image_size: int,
        kernels: int,
        text: dict[str, Any] | None,
        dropouts: list[float],
        hidden_width: int,
        classes: int,
    ) -> None:
        super().__init__(
            images=images,
            image_size=image_size,
            kernels=kernels,
            text=text,
            dropouts=dropouts,
            hidden_width=hidden_width,
            classes=classes,
        )
        self.images = nn.ModuleList(ImageCnn(image_size, kernels, dropouts) for _ in range(images))
        self.text = CharacterCnn(**text, dropouts=dropouts) if text else None
        width = sum(branch.width for branch in (*self.images, self.text) if branch)
        self.hidden = nn.Linear(width, hidden_width)
        self.output = nn.Linear(hidden_width, classes)
        for layer in self.modules():
            if isinstance(layer, nn.Conv2d | nn.Linear):
                nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
                nn.init.zeros_(layer.get_parameter("bias"))

    def forward(
        self,
        pixels: Tensor | None = None,
        mask: Tensor | None = None,
        characters: Tensor | None = None,
    ) -> Tensor:
        """The arrays of `stacked_pixels` and `Alphabet.encode`, for the branches that it has."""
        features = []
        if pixels is not None and mask is not None:
            columns = zip(self.images, pixels.unbind(2), mask.unbind(2), strict=True)
            features = [per_case(*column) for column in columns]
        if self.text:
            features.append(self.text(characters))
        return self.output(self.hidden(torch.cat(features, dim=1)).relu())

    @torch.no_grad()
    def start_gently(self) -> None:
        """For short training: He initialisation is noisier than a few hundred steps can undo."""
        self.output.weight.mul_(INIT_SCALE)
        for branch in self.images:
            branch.get_parameter(f"convolutions.{BLOCKS - 1}.weight").mul_(INIT_SCALE)
        if self.text:
            self.text.start_as_identity()

    def example(self) -> dict[str, Tensor]:
        arguments, size = {}, self.config["image_size"]
        if self.images:
            arguments["pixels"] = torch.zeros(2, 2, len(self.images), size, size)
            arguments["mask"] = torch.ones(2, 2, len(self.images), dtype=torch.bool)
        if self.text:
            arguments["characters"] = torch.ones(2, self.config["text"]["length"]).long()
        return arguments

    def free_axes(self) -> dict[str, tuple[int, ...]]:
        return {"pixels": (1,), "mask": (1,)} if self.images else {}


def _same_padding(width: int) -> tuple[int, int]:
    return (width - 1) // 2, width // 2


def _convolved(maps: Tensor, convolution: Any) -> Tensor:
    """A same-padded convolution, without the taps that could only ever meet padding."""
    centre, after = _same_padding(convolution.weight.shape[-1])
    before, after = min(centre, maps.shape[-1] - 1), min(after, maps.shape[-1] - 1)
    weight = convolution.weight[..., centre - before : centre + after + 1]
    return functional.conv2d(functional.pad(maps, (before, after)), weight, convolution.bias)
