"""Which slices of a CT pass through the lungs. Stored models depend on every number here."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from hilum.imaging.chest_network import KINDS, SIDE, read_chest
from hilum.imaging.lungs import otsu

_MIDDLE = np.s_[:, SIDE // 5 : -SIDE // 5, SIDE // 5 : -SIDE // 5]
# Fractions of a slice that are air inside the body.
_WIDEST_LUNG, _ANY_LUNG = 0.04, 0.01
_SHORTEST_MM = 100
"""Less is a scan of another organ that takes in a lung's edge, or a spacing that was never set."""
_MARGIN_MM = 20.01
"""For the apices, and for bases that hold fluid in place of air. Positions have rounding errors."""
_USUAL_MM = 240
"""Stands for the lungs' length where the spacing is unknown."""
_SHORTEST_FRACTION = 1 / 4
_TWO_LEVELS = 0.8
"""The fraction of the variance that air and tissue explain on a CT slice."""


def shows_ct_of_lungs(frames: Iterable[np.ndarray]) -> bool:
    """Whether these few frames, from a file that does not say, are slices of a chest CT."""
    small = _miniatures(frames)
    kinds = np.mean([read_chest(frame)[0] for frame in small], axis=0)
    threshold, separation = otsu(small[_MIDDLE])
    return bool(
        KINDS[kinds.argmax()] == "ct"
        and separation >= _TWO_LEVELS
        and _enclosed_air(small > threshold).max() >= _WIDEST_LUNG
    )


def lung_range(slices: Iterable[np.ndarray], depths_mm: np.ndarray | None) -> slice:
    """Of axial uint8 slices at rising depths. All of them where no lungs are found."""
    small = _miniatures(slices)
    air = _enclosed_air(small > otsu(small[_MIDDLE][::4])[0])
    everything = slice(0, len(air))
    if air.max() < _WIDEST_LUNG:
        return everything
    # Gas in the bowel is left out, unless it joins the lungs or is as wide as they are.
    runs = np.cumsum(air < _ANY_LUNG)
    in_lungs = np.isin(runs, runs[air >= _WIDEST_LUNG]) & (air >= _ANY_LUNG)
    first, last = np.flatnonzero(in_lungs)[[0, -1]]
    if depths_mm is None:
        if last - first < _SHORTEST_FRACTION * len(air):
            return everything
        depths_mm = np.arange(len(air)) * _USUAL_MM / (last - first)
    top, bottom = depths_mm[[first, last]]
    if bottom - top < _SHORTEST_MM:
        return everything
    kept = np.flatnonzero((depths_mm >= top - _MARGIN_MM) & (depths_mm <= bottom + _MARGIN_MM))
    return slice(kept[0], kept[-1] + 1)


def _miniatures(frames: Iterable[np.ndarray]) -> np.ndarray:
    def small(frame: np.ndarray) -> np.ndarray:
        step = max(min(frame.shape) // (2 * SIDE), 1)
        sparse = Image.fromarray(frame[::step, ::step])
        return np.asarray(sparse.resize((SIDE, SIDE), Image.Resampling.BOX))

    return np.stack([small(frame) for frame in frames])


def _enclosed_air(tissue: np.ndarray) -> np.ndarray:
    """Per slice, the fraction that is air with tissue in front, behind and to each side."""
    # Only tissue two pixels thick encloses, so the couch and a blanket do not.
    thick = tissue[:, 1:, 1:] & tissue[:, :-1, 1:] & tissue[:, 1:, :-1] & tissue[:, :-1, :-1]
    enclosed = ~tissue[:, 1:, 1:]
    for axis in (1, 2):
        enclosed &= np.logical_or.accumulate(thick, axis)
        enclosed &= np.flip(np.logical_or.accumulate(np.flip(thick, axis), axis), axis)
    return np.asarray(enclosed.mean(axis=(1, 2)))
