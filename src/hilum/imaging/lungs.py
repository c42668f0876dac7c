"""Crop a CT slice to the lungs: threshold, erode, dilate, crop, resize (Zhou et al., 2021)."""

import numpy as np
from PIL import Image

# The search runs at one size, so that the lengths below mean the same on every slice.
_SIDE = 128
_MIDDLE = np.s_[_SIDE // 5 : -_SIDE // 5, _SIDE // 5 : -_SIDE // 5]
_UNDER_THE_BODY = np.s_[-_SIDE // 10 :, _SIDE // 4 : -_SIDE // 4]
_MARGIN = 1
# Consolidation and fluid gather behind the aerated lung of a patient lying down.
_MARGIN_BEHIND = 5
# Fractions of the slice's area.
_SMALLEST_LUNG = 0.004
_SMALLEST_BOX = 0.04
# Fractions of the variance that two levels, air and tissue, explain.
_SURELY_TWO_LEVELS = 0.88
_PERHAPS_TWO_LEVELS = 0.8


def lung_box(frame: np.ndarray) -> tuple[int, int, int, int]:
    """(top, left, bottom, right) of the lungs in a uint8 CT slice.

    The whole frame where no lungs are found, or where it does not look like a CT slice.
    """
    height, width = frame.shape
    small = np.asarray(Image.fromarray(frame).resize((_SIDE, _SIDE), Image.Resampling.BOX))
    threshold, separation = otsu(small[_MIDDLE])
    tissue = small > threshold
    if _looks_like_ct(tissue, separation) and (lungs := _lung_mask(tissue)).any():
        rows, columns = np.nonzero(lungs)
        top, bottom = _extent(rows, height, _MARGIN_BEHIND)
        left, right = _extent(columns, width, _MARGIN)
        if (bottom - top) * (right - left) >= _SMALLEST_BOX * height * width:
            return top, left, bottom, right
    return 0, 0, height, width


def crop_to_lungs(frame: np.ndarray) -> np.ndarray:
    """The lungs of a uint8 slice, enlarged to the slice's shape."""
    top, left, bottom, right = lung_box(frame)
    lungs = Image.fromarray(frame[top:bottom, left:right])
    return np.array(lungs.resize(frame.shape[::-1], Image.Resampling.BICUBIC))


def _extent(indices: np.ndarray, length: int, far_margin: int) -> tuple[int, int]:
    scale = length / _SIDE
    start, stop = indices.min() - _MARGIN, indices.max() + 1 + far_margin
    return max(0, int(start * scale)), min(length, int(np.ceil(stop * scale)))


def _looks_like_ct(tissue: np.ndarray, separation: float) -> bool:
    """An X-ray shades gradually from lung to tissue, and its body runs off the lower edge."""
    has_air_beneath = tissue[_UNDER_THE_BODY].mean(axis=1).min() < 1 / 2
    return separation >= (_PERHAPS_TWO_LEVELS if has_air_beneath else _SURELY_TWO_LEVELS)


def _lung_mask(tissue: np.ndarray) -> np.ndarray:
    """The large pockets of air inside the body. Opening is an erosion, then a dilation."""
    from scipy import ndimage

    parts, count = ndimage.label(ndimage.binary_opening(tissue))
    if count == 0:
        return np.zeros_like(tissue)
    body = ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())
    air = ndimage.binary_opening(body & ~tissue)
    pockets, _ = ndimage.label(air)
    lungs = air & (np.bincount(pockets.ravel()) >= _SMALLEST_LUNG * tissue.size)[pockets]
    return _on_both_sides(lungs, body)


def _on_both_sides(lungs: np.ndarray, body: np.ndarray) -> np.ndarray:
    """Mirrors a one-sided mask: a fluid-filled lung holds no air, but must stay in the crop."""
    first, last = np.flatnonzero(body.any(axis=0))[[0, -1]]
    across = lungs[:, first : last + 1]
    third = across.shape[1] // 3
    if not (across[:, :third].any() and across[:, -third:].any()):
        across |= across[:, ::-1].copy()
    return lungs


def otsu(pixels: np.ndarray) -> tuple[int, float]:
    """Otsu's threshold, and the fraction of the variance that it explains."""
    fractions = np.bincount(pixels.ravel(), minlength=256) / pixels.size
    below, moment = fractions.cumsum(), (fractions * np.arange(256)).cumsum()
    between = (moment[-1] * below - moment) ** 2 / np.maximum(below * (1 - below), 1e-9)
    best = np.flatnonzero(np.isclose(between, between.max()))
    return int(best.mean()), float(between.max() / max(pixels.var(), 1))
