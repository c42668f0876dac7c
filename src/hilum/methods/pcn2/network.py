"""PCN2: five 2-D blocks per image, five 1-D blocks over characters, and two dense layers.

In the paper every block is a same-padded convolution, ReLU, dropout and max-pooling. Dropout keeps
a mean but raises a maximum, so in that order features are far smaller at prediction than in
training. By default, an image block therefore ends with its dropout, and the next one normalises.
A text block passes that noise on to the next pooling, so that branch's features are rescaled.
"""

from collections.abc import Iterable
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
"""Strings are cropped to a multiple of this, as each new shape costs the CPU a new kernel."""
MIN_BATCH, GAIN_BATCH = 4, 32


class BatchNorm(nn.BatchNorm2d):
    """Uses its running statistics on a very small batch, as a rarely filled column gives."""

    def forward(self, input: Tensor) -> Tensor:
        if self.training and len(input) >= MIN_BATCH:
            return super().forward(input)
        statistics = self.running_mean, self.running_var
        return functional.batch_norm(input, *statistics, self.weight, self.bias, eps=self.eps)


class ImageCnn(nn.Module):
    """Grey levels [frames, size, size] to [frames, width]."""

    def __init__(
        self, size: int, kernels: int, dropouts: list[float], pool_first: bool, batch_norm: bool
    ) -> None:
        super().__init__()
        channels = [1, *(kernels * 2**block for block in range(BLOCKS))]
        self.convolutions = nn.ModuleList(
            nn.Conv2d(channels[block], channels[block + 1], 3, padding=1) for block in range(BLOCKS)
        ).to(memory_format=torch.channels_last)
        self.dropouts = nn.ModuleList(map(Dropout, dropouts))
        self.norms = nn.ModuleList(map(BatchNorm if batch_norm else nn.Identity, channels[1:]))
        self.pool_first = pool_first
        self.width = channels[-1] * (size // 2**BLOCKS) ** 2

    def forward(self, pixels: Tensor) -> Tensor:
        maps = (pixels[:, :, :, None] / 127.5 - 1).permute(0, 3, 1, 2)
        for convolution, norm, dropout in zip(
            self.convolutions, self.norms, self.dropouts, strict=True
        ):
            maps = convolution(maps) if self.pool_first else dropout(convolution(maps))
            # ReLU commutes with pooling, and after it has a quarter of the work.
            maps = norm(functional.max_pool2d(maps, 2)).relu()
            maps = dropout(maps) if self.pool_first else maps
        return maps.flatten(1)

    @torch.no_grad()
    def measure_norms(self, batches: Iterable[Tensor]) -> None:
        """Batch norm's statistics without dropout, whose variance would shrink the features."""
        self.eval()
        for norm in self.norms:
            if isinstance(norm, BatchNorm):
                norm.reset_running_stats()
                norm.train().momentum = None
        for pixels in batches:
            self(pixels)
        self.eval()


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
        self,
        alphabet: int,
        length: int,
        kernels: int,
        width: int,
        pool: int,
        dropouts: list[float],
        rescaled: bool = False,
    ) -> None:
        super().__init__()
        self.first = OneHotConvolution(alphabet, kernels, width)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(kernels, kernels, (1, width * 2**block)) for block in range(1, BLOCKS)
        )
        self.dropouts = nn.ModuleList(map(Dropout, dropouts))
        self.pool, self.places = pool, -(-length // pool**BLOCKS)
        self.width = kernels * self.places
        self.gain: Tensor
        self.register_buffer("gain", torch.ones(kernels, 1, 1), persistent=rescaled)

    def forward(self, characters: Tensor) -> Tensor:
        if torch.compiler.is_compiling() or not len(characters):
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

    @torch.no_grad()
    def measure_gain(self, characters: Tensor) -> None:
        """Gives each kernel's feature the mean at prediction that it has under dropout."""
        self.gain.fill_(1)
        dropped, whole = (
            torch.cat([self.train(mode)(batch) for batch in characters.split(GAIN_BATCH)])
            .unflatten(1, (-1, self.places))
            .mean(dim=(0, 2))
            for mode in (True, False)
        )
        # A kernel that seldom fires gives no reliable ratio.
        floor = 0.05 * whole.mean() + 1e-12
        self.gain[:, 0, 0] = (dropped + floor) / (whole + floor)

    def _features(self, characters: Tensor) -> Tensor:
        written = (characters != PADDING)[:, None, None]
        maps = self.first(characters)[:, None].permute(0, 3, 1, 2)
        for block, dropout in enumerate(self.dropouts):
            if block:
                maps = _convolved(maps, self.convolutions[block - 1])
            maps = dropout(maps) * written
            maps = functional.max_pool2d(maps, (1, self.pool), ceil_mode=True).relu()
            written = written[..., :: self.pool]
        maps = maps if self.training else maps * self.gain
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
        pool_first: bool = False,
        batch_norm: bool = False,
        image_dropout: float = 1,
    ) -> None:
        super().__init__(
            images=images,
            image_size=image_size,
            kernels=kernels,
            text=text,
            dropouts=dropouts,
            hidden_width=hidden_width,
            classes=classes,
            pool_first=pool_first,
            batch_norm=batch_norm,
            image_dropout=image_dropout,
        )
        rates = [image_dropout * rate for rate in dropouts]
        self.images = nn.ModuleList(
            ImageCnn(image_size, kernels, rates, pool_first, batch_norm) for _ in range(images)
        )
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
        return self.classify(self.features(pixels, mask, characters))

    def features(
        self,
        pixels: Tensor | None = None,
        mask: Tensor | None = None,
        characters: Tensor | None = None,
    ) -> list[Tensor]:
        """One per branch, the text's last. They are zeros for a case that lacks the input."""
        features = []
        if pixels is not None and mask is not None:
            columns = zip(self.images, pixels.unbind(2), mask.unbind(2), strict=True)
            features = [per_case(*column) for column in columns]
        if self.text:
            features.append(self.text(characters))
        return features

    def classify(self, features: list[Tensor]) -> Tensor:
        return self.output(self.hidden(torch.cat(features, dim=1)).relu())

    @torch.no_grad()
    def start_gently(self) -> None:
        """For short training: He initialisation is noisier than a few hundred steps can undo."""
        self.output.weight.mul_(INIT_SCALE)
        last = "norms" if self.config["batch_norm"] else "convolutions"
        for branch in self.images:
            branch.get_parameter(f"{last}.{BLOCKS - 1}.weight").mul_(INIT_SCALE)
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
