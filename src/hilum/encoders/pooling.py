"""Which depths of an image encoder are read, and how each is summed up.

The same lines run on NumPy arrays and on PyTorch tensors, so every back end pools alike.
"""

import math
from types import ModuleType
from typing import Any

import numpy as np

DEPTHS = (1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)
"""Where a transformer is read, as shares of its blocks. Middle blocks keep texture."""

LUNG_ROWS, LUNG_COLUMNS = (3 / 16, 13 / 16), (2 / 16, 7 / 16)
"""One lung field, as shares of the image; the other is its mirror image."""

Level = tuple[Any, Any]
"""One depth: its class token [batch, width] or None, and its map [batch, places, width]."""


def blocks_read(blocks: int) -> list[int]:
    return sorted({max(round(depth * blocks), 1) - 1 for depth in DEPTHS})


def pooled(levels: list[Level], regional: bool, arrays: ModuleType) -> Any:
    """Summaries of several depths, side by side: the class token and the mean of the map.

    With `regional`: the class token (or else the mean), the map's standard deviation, which shows
    a patchy finding that a mean hides, and its mean over the lung fields. `arrays` is `numpy` or
    `torch`, and the levels are its float32 arrays.
    """
    parts = []
    for token, features in levels:
        mean = features.mean(1)
        if regional:
            spread = arrays.sqrt(arrays.square(features - mean[:, None]).mean(1) + 1e-6)
            weights = arrays.asarray(_lung_weights(features.shape[1]), device=features.device)
            lungs = (features * weights[:, None]).sum(1)
            parts += [mean if token is None else token, spread, lungs]
        else:
            parts += [mean] if token is None else [token, mean]
    return arrays.concat(parts, axis=1)


def _lung_weights(places: int) -> np.ndarray:
    """[places], adding up to one: how much of each lies where the lungs usually do."""
    side = math.isqrt(places)
    if side**2 != places:
        return np.full(places, 1 / places, np.float32)
    edges = np.linspace(0, 1, side + 1, dtype=np.float32)
    down, across = np.diff(edges.clip(*LUNG_ROWS)), np.diff(edges.clip(*LUNG_COLUMNS))
    weights = np.outer(down, across + across[::-1])
    return weights.flatten() / weights.sum()
