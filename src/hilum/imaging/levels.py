"""Bring pixel values of any depth to 8-bit grey, so that copies of an image agree exactly."""

from collections.abc import Callable, Iterator

import numpy as np
from PIL import Image

_USUAL_DEPTHS = (8, 10, 12, 14, 16)
_NARROW_BAND = 1 / 8
# NumPy widens indices to 64 bits; this many stay in the CPU cache.
_CHUNK = 2**15


def quantised(fractions: np.ndarray) -> np.ndarray:
    """Brightness from 0 to 1 as 256 equal steps, which is what dropping low bits gives."""
    return np.clip(fractions * 256, 0, 255).astype(np.uint8)


def eight_bits(pixels: np.ndarray, bits_stored: int = 16) -> np.ndarray:
    """Pixels that come with no window, at 8 bits."""
    if pixels.dtype == np.uint8 and bits_stored >= 8:
        return pixels
    return apply_by_lookup(pixels, lambda values: unwindowed(values, bits_stored))


def on_one_scale(
    slices: np.ndarray, rescaled: Callable[[np.ndarray], np.ndarray]
) -> Iterator[np.ndarray]:
    """`eight_bits(rescaled(slices))` a slice at a time, since a volume in float64 is gigabytes."""
    scale = full_scale(np.concatenate([_deciding_the_scale(rescaled(each)) for each in slices]))
    return (apply_by_lookup(each, lambda v: between(rescaled(v), *scale)) for each in slices)


def _deciding_the_scale(values: np.ndarray) -> np.ndarray:
    """The few of them that `full_scale` goes by."""
    values = values[np.isfinite(values)].astype(np.float64)
    if not values.size:
        return values
    low, fractional = values.min(), values[(values != np.rint(values)).argmax()]
    brightest = values.max(where=values < 2**16 - 1, initial=low)
    return np.array([low, brightest, values.max(), fractional])


def unwindowed(values: np.ndarray, bits_stored: int = 16) -> np.ndarray:
    return between(values, *full_scale(values, bits_stored))


def between(values: np.ndarray, black: float, white: float) -> np.ndarray:
    return quantised(np.where(np.isfinite(values), values - black, 0) / ((white - black) or 1))


def full_scale(values: np.ndarray, bits_stored: int = 16) -> tuple[float, float]:
    """Black and white for the top 8 of the bits in use. Values on no such scale are stretched.

    Stretching everything would let one white label change the brightness of a whole film.
    """
    values = values[np.isfinite(values)]
    if not values.size:
        return 0, 1
    low, high = values.min(), values.max()
    if fits_uint16(values):
        # A label burnt in at 65535 says nothing of the depth of the film beneath it.
        brightest = values.max(where=values < 2**16 - 1, initial=0)
        bits = min(bits_stored, next(depth for depth in _USUAL_DEPTHS if brightest < 2**depth))
        is_narrow = bits > 8 and 0 < high - low < _NARROW_BAND * 2**bits
        if not is_narrow:
            return 0, 2**bits - 1
    elif low >= 0 and high <= 1:
        return 0, 1
    return low, high


def fits_uint16(values: np.ndarray) -> bool:
    """Whether the values are whole numbers that fit 16 unsigned bits."""
    return bool(values.min() >= 0 and values.max() < 2**16 and (values == np.rint(values)).all())


def apply_by_lookup(pixels: np.ndarray, show: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`show(pixels)` in float64, through a lookup table for integers of up to 16 bits."""
    if pixels.dtype.kind not in "iu" or pixels.itemsize > 2:
        return show(pixels.astype(np.float64))
    codes = pixels.ravel().view(f"u{pixels.itemsize}")
    values = np.arange(256**pixels.itemsize, dtype=codes.dtype).view(pixels.dtype)
    chunks = [np.s_[start : start + _CHUNK] for start in range(0, len(codes), _CHUNK)]
    present = np.zeros(len(values), dtype=bool)
    for strip in chunks:
        present[codes[strip].astype(np.intp)] = True
    table = np.zeros(len(values), dtype=np.uint8)
    table[present] = show(values[present].astype(np.float64))
    shown = np.empty(len(codes), dtype=np.uint8)
    for strip in chunks:
        table.take(codes[strip], out=shown[strip], mode="wrap")  # The default mode copies `out`.
    return shown.reshape(pixels.shape)


def distinct(pixels: np.ndarray) -> np.ndarray:
    return np.unique(pixels).astype(np.float64)


def luma(colour: np.ndarray) -> np.ndarray:
    """The grey of [..., width, RGB...] pixels of any depth, all on one scale."""
    rows = eight_bits(colour[..., :3]).reshape(-1, colour.shape[-2], 3)
    return np.asarray(Image.fromarray(rows).convert("L")).reshape(colour.shape[:-1])
