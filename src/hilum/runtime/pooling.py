"""Which depths of an image encoder are read, and how each is pooled.

The same lines run on NumPy arrays and on PyTorch tensors, so every back end pools alike.
"""

import math
from collections.abc import Iterator, Mapping
from types import ModuleType
from typing import Any

import numpy as np

DEPTHS = (1 / 3, 1 / 2, 2 / 3, 5 / 6, 1)
"""Where a transformer is read, as fractions of its blocks. Middle blocks keep texture."""
MIDDLE = 3
"""How many of them give the patch features, and are all that a `shallow` encoder computes."""

LUNG_ROWS, LUNG_COLUMNS = ((3 / 16, 8 / 16), (8 / 16, 13 / 16)), (2 / 16, 7 / 16)
"""The two halves of one lung field, as fractions of the image; the other is its mirror image."""

Level = tuple[Any, Any]
"""One depth: its class token [batch, width] or None, and its map [batch, places, width]."""


def blocks_read(blocks: int, config: Mapping[str, Any]) -> list[int]:
    depths = DEPTHS[:MIDDLE] if config.get("shallow") else DEPTHS
    return sorted({max(round(depth * blocks), 1) - 1 for depth in depths})


def encoded(levels: list[Level], config: Mapping[str, Any], arrays: ModuleType) -> Any:
    """What an encoder gives: `pooled`, and with `patches` the `patch_features` after it."""
    embedding = pooled(levels, config, arrays)
    if not config.get("patches"):
        return embedding
    patches = patch_features(levels)
    return arrays.concat([embedding, patches.reshape(patches.shape[0], -1)], axis=1)


def patch_features(levels: list[Level]) -> Any:
    """[batch, places, width]: the mean of the first maps, as far as they have one shape."""
    shape = levels[0][1].shape[1:]
    maps = [features for _, features in levels[:MIDDLE] if features.shape[1:] == shape]
    return sum(maps) / len(maps)


def pooled(levels: list[Level], config: Mapping[str, Any], arrays: ModuleType) -> Any:
    """Summaries of several depths, side by side. `arrays` is `numpy` or `torch`, as the levels are.

    Each depth gives its class token and the mean of its map. With `regional`: the class token (or
    else the mean), the map's standard deviation, which shows a patchy finding that a mean hides,
    and its mean over the lung fields. With `zoned` too, that last is replaced by the deviation
    within the lung fields and the means of their upper and lower halves.
    """
    parts = []
    for token, features in levels:
        mean = features.mean(1)
        if not config.get("regional"):
            parts += [mean] if token is None else [token, mean]
            continue
        zones = arrays.asarray(_zone_weights(features.shape[1]), device=features.device)
        upper, lower = (_weighted(features, zone) for zone in zones)
        lungs = (upper + lower) / 2
        spread = arrays.square(features - mean[:, None]).mean(1)
        parts += [mean if token is None else token, arrays.sqrt(spread + 1e-6)]
        if config.get("zoned"):
            spread = _weighted(arrays.square(features - lungs[:, None]), zones.mean(0))
            parts += [arrays.sqrt(spread + 1e-6), upper, lower]
        else:
            parts.append(lungs)
    return arrays.concat(parts, axis=1)


def pooled_by_place(
    levels: list[Level], config: Mapping[str, Any]
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """For one image, each summary of `pooled` as a weighted mean over places.

    It gives the weights [places] and the values [places, width]. A class token has no place, so it
    is the same everywhere.
    """
    for token, (features,) in levels:
        even = np.full(len(features), 1 / len(features))
        first = features if token is None else np.broadcast_to(token, features.shape)
        yield even, first
        if not config.get("regional"):
            yield from [] if token is None else [(even, features)]
            continue
        zones = _zone_weights(len(features))
        yield even, _deviations(features, even)
        if config.get("zoned"):
            yield zones.mean(0), _deviations(features, zones.mean(0))
            yield from ((zone, features) for zone in zones)
        else:
            yield zones.mean(0), features


def _deviations(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Their weighted mean is the standard deviation."""
    squares = np.square(features - weights @ features) + 1e-6
    return squares / np.sqrt(weights @ squares)


def _weighted(features: Any, weights: Any) -> Any:
    """Not a matrix product, which would run in 16 bits under PyTorch's autocast."""
    return (features * weights[:, None]).sum(1)


def _zone_weights(places: int) -> np.ndarray:
    """[2, places]: each patch's weight in the upper lungs, and in the lower."""
    side = math.isqrt(places)
    if side**2 != places:
        return np.full((2, places), 1 / places, np.float32)
    edges = np.linspace(0, 1, side + 1, dtype=np.float32)
    across = np.diff(edges.clip(*LUNG_COLUMNS))
    zones = [np.outer(np.diff(edges.clip(*rows)), across + across[::-1]) for rows in LUNG_ROWS]
    return np.array([zone.flatten() / zone.sum() for zone in zones])
