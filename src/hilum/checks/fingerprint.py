"""A picture as a short vector, unmoved by resizing, recompression or a change of contrast."""

from functools import lru_cache

import numpy as np

_GRID = 32
_TRIMMED = 2
_WAVES = 8
OUTLINE = _WAVES**2
"""How many leading coordinates hold the coarse shape, which a copy keeps best."""
LENGTH = OUTLINE + (_GRID - 2 * _TRIMMED - 2) ** 2

_OUTLINE_WEIGHT = 0.25
_FAINT = 2
_BLANK = 0.5
"""Relief in grey levels: fainter texture is not amplified, and a blank picture has none."""


def fingerprint(frame: np.ndarray) -> np.ndarray:
    """A unit vector of outline and texture; zeros for a blank square frame.

    Chests share their outline, so it only guides the search. Texture is how much lighter each
    cell is than its neighbours, capped so that ribs and vessels count as much as a few hard edges.
    """
    pooling = _pooling(len(frame))
    cells = pooling @ frame.astype(np.float32) @ pooling.T
    around = cells[:-2, 1:-1] + cells[2:, 1:-1] + cells[1:-1, :-2] + cells[1:-1, 2:]
    relief = (4 * cells[1:-1, 1:-1] - around).ravel()
    if np.abs(relief).max() < _BLANK:
        return np.zeros(LENGTH, np.float16)
    texture = np.tanh(relief / max(np.median(np.abs(relief)), _FAINT))
    waves = _waves(len(cells))
    outline = (waves @ (cells - cells.mean()) @ waves.T).ravel()
    both = np.concatenate([_OUTLINE_WEIGHT * _unit(outline), _unit(texture)])
    return _unit(both).astype(np.float16)


def _unit(vector: np.ndarray) -> np.ndarray:
    return vector / max(float(np.linalg.norm(vector)), 1e-9)


@lru_cache(maxsize=2)
def _pooling(side: int) -> np.ndarray:
    """[cells, side]: a soft mean around each cell's centre, less the cells along the edge."""
    place = (np.arange(side) + 0.5) / side * _GRID
    centres = np.arange(_TRIMMED, _GRID - _TRIMMED)[:, None] + 0.5
    weights = np.maximum(1 - np.abs(place - centres), 0)
    return (weights / weights.sum(axis=1, keepdims=True)).astype(np.float32)


@lru_cache(maxsize=1)
def _waves(side: int) -> np.ndarray:
    """Cosines, the finer ones louder: pictures vary less in those."""
    frequency = np.arange(_WAVES)[:, None]
    return np.cos(np.pi * frequency * (np.arange(side) + 0.5) / side) * (1 + frequency / 2)
