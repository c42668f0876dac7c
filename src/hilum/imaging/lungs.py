"""Crop a CT slice to the lungs: threshold, erode, dilate, crop, resize (Zhou et al., 2021)."""

import numpy as np
from PIL import Image

# The search runs at one size, so that the lengths below mean the same on every slice.
_SIDE = 128
_SMALLEST_LUNG = 0.004
_SMALLEST_BOX = 0.04
_MARGIN = 1


def lung_box(frame: np.ndarray) -> tuple[int, int, int, int]:
    """(top, left, bottom, right) of the lungs in a uint8 slice; the whole slice if it has none."""
    height, width = frame.shape
    small = np.asarray(Image.fromarray(frame).resize((_SIDE, _SIDE), Image.Resampling.BOX))
    rows, columns = np.nonzero(_lung_mask(small))
    if rows.size == 0:
        return 0, 0, height, width
    top, bottom = _extent(rows, height)
    left, right = _extent(columns, width)
    if (bottom - top) * (right - left) < _SMALLEST_BOX * height * width:
        return 0, 0, height, width
    return top, left, bottom, right


def crop_to_lungs(frame: np.ndarray) -> np.ndarray:
    """The lungs of a uint8 slice, enlarged to the slice's shape."""
    top, left, bottom, right = lung_box(frame)
    lungs = Image.fromarray(frame[top:bottom, left:right])
    return np.array(lungs.resize(frame.shape[::-1], Image.Resampling.BICUBIC))


def _extent(indices: np.ndarray, length: int) -> tuple[int, int]:
    scale = length / _SIDE
    start, stop = indices.min() - _MARGIN, indices.max() + 1 + _MARGIN
    return max(0, int(start * scale)), min(length, int(np.ceil(stop * scale)))


def _lung_mask(small: np.ndarray) -> np.ndarray:
    from scipy import ndimage

    tissue = small > _threshold(small)
    parts, count = ndimage.label(ndimage.binary_opening(tissue))
    if count == 0:
        return np.zeros_like(tissue)
    body = parts == 1 + np.bincount(parts.ravel())[1:].argmax()
    air = ndimage.binary_opening(ndimage.binary_fill_holes(body) & ~tissue)
    pockets, _ = ndimage.label(air)
    return air & (np.bincount(pockets.ravel()) >= _SMALLEST_LUNG * small.size)[pockets]


def _threshold(small: np.ndarray) -> int:
    """Otsu's threshold over the middle of the slice, where there is only lung and tissue."""
    middle = small[_SIDE // 5 : -_SIDE // 5, _SIDE // 5 : -_SIDE // 5]
    shares = np.bincount(middle.ravel(), minlength=256) / middle.size
    below, moment = shares.cumsum(), (shares * np.arange(256)).cumsum()
    between = (moment[-1] * below - moment) ** 2 / np.maximum(below * (1 - below), 1e-9)
    return int(np.flatnonzero(between >= between.max() * (1 - 1e-9)).mean())
