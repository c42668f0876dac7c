"""ResNet-34 (He et al., 2016) in one dimension, over a vector."""

from torch import Tensor, nn
from torch.nn import functional

STAGES = (3, 4, 6, 3)


def _normalised(before: int, after: int, kernel: int, stride: int) -> nn.Sequential:
    convolution = nn.Conv1d(before, after, kernel, stride, kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm1d(after))


class BasicBlock(nn.Module):
    def __init__(self, before: int, after: int, stride: int) -> None:
        super().__init__()
        self.first = _normalised(before, after, 3, stride)
        self.second = _normalised(after, after, 3, 1)
        # The block starts as its shortcut, so the deep network starts as a shallow one.
        nn.init.zeros_(self.second.get_parameter("1.weight"))
        self.shortcut = _normalised(before, after, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, signal: Tensor) -> Tensor:
        return (self.shortcut(signal) + self.second(self.first(signal).relu())).relu()


class ResNet34(nn.Module):
    """[cases, size] to logits. The vector is folded into `rows` channels."""

    def __init__(self, size: int, rows: int, width: int, classes: int) -> None:
        super().__init__()
        self.rows, self.padding = rows, -size % rows
        layers = [_normalised(rows, width, 7, 2), nn.ReLU(), nn.MaxPool1d(3, 2, 1)]
        for stage, count in enumerate(STAGES):
            growth = 2 if stage else 1
            layers.append(BasicBlock(width, width * growth, growth))
            width *= growth
            layers += [BasicBlock(width, width, 1) for _ in range(count - 1)]
        self.layers = nn.Sequential(*layers)
        self.head = nn.Linear(width, classes)

    def forward(self, vector: Tensor) -> Tensor:
        signal = functional.pad(vector, (0, self.padding)).unflatten(1, (self.rows, -1))
        return self.head(self.layers(signal).mean(dim=2))
