"""Stored values to 8-bit grey, as a viewer shows them (DICOM PS3.3, C.11)."""

from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from hilum.imaging import levels
from hilum.imaging.dicom.header import Frame
from hilum.imaging.dicom.pixels import byte_order, stored_values
from hilum.imaging.hounsfield import AIR_HU, NOT_HOUNSFIELD, lost_offset, lung_window

_RESCALE = "PixelValueTransformationSequence"
_VOI = "FrameVOILUTSequence"
_MATERIAL_MAPS = ("MGML", "Z_EFF", "ED", "EDW", "PCT")
"""Rescale Types of a spectral CT that are no attenuation (PS3.3, C.11.1.1.2)."""


def displayed(frames: Sequence[Frame], notices: list[str]) -> Iterator[np.ndarray]:
    """The frames of one picture. What their headers leave open is settled once for them all."""
    stack = _Stack(frames, notices)
    for frame, stored in stack.frames:
        yield stack.shown(frame, stored)


class _Stack:
    def __init__(self, frames: Sequence[Frame], notices: list[str]) -> None:
        self._notices = notices
        self.frames = [(frame, _without_palette(frame)) for frame in frames]
        self._greys = [(frame, stored) for frame, stored in self.frames if stored.ndim == 2]

    def shown(self, frame: Frame, stored: np.ndarray) -> np.ndarray:
        if stored.ndim == 2:
            return levels.apply_by_lookup(stored, partial(self._grey, frame))
        if stored.dtype != np.uint8:
            stored = levels.apply_by_lookup(stored, lambda v: levels.between(v, *self._colours))
        return levels.luma(stored)

    def _grey(self, frame: Frame, stored: np.ndarray) -> np.ndarray:
        header = frame.header
        padding = _is_padding(stored, header)
        values = _apply_modality_lut(stored, frame)
        if self._offset is not None:
            return lung_window(np.where(padding, AIR_HU, values - self._offset))
        grey = np.zeros(stored.shape, dtype=np.uint8)
        if padding.all():
            return grey
        shown = _apply_voi(values[~padding], frame)
        if shown is None:
            rescaled, scale = self._scale if len(self._greys) > 1 else _scale([(frame, stored)])
            shown = levels.between((values if rescaled else stored)[~padding], *scale)
        is_inverted = (
            header.PhotometricInterpretation == "MONOCHROME1"
            or header.get("PresentationLUTShape") == "INVERSE"
        )
        grey[~padding] = 255 - shown if is_inverted else shown
        return grey

    @cached_property
    def _scale(self) -> tuple[bool, tuple[float, float]]:
        return _scale([(frame, levels.distinct(stored)) for frame, stored in self._greys])

    @cached_property
    def _colours(self) -> tuple[float, float]:
        colours = [levels.distinct(each[..., :3]) for _, each in self.frames if each.ndim == 3]
        return levels.full_scale(np.concatenate(colours))

    @cached_property
    def _offset(self) -> int | None:
        """What to take off the rescaled values for Hounsfield units. None if they are not CT's.

        A scout or a screenshot is marked CT too, but its values are only brightness.
        """
        first = self._greys[0][0]
        is_map = first.get("RescaleType", _RESCALE) in _MATERIAL_MAPS
        if first.modality != "ct" or first.is_scout or is_map:
            return None
        if _intercept(first) < 0:
            return 0
        step = len(self._greys)  # As many values as one frame has.
        values = np.concatenate([_apply_modality_lut(s.ravel()[::step], f) for f, s in self._greys])
        if (offset := lost_offset(values)) or values.min() < 0:
            return offset
        if values.max() > -AIR_HU:
            self._notices.append(NOT_HOUNSFIELD)
        return None


def _without_palette(frame: Frame) -> np.ndarray:
    stored = stored_values(frame)
    is_palette = frame.header.PhotometricInterpretation == "PALETTE COLOR"
    return apply_color_lut(stored, frame.header) if is_palette else stored


def _scale(frames: list[tuple[Frame, np.ndarray]]) -> tuple[bool, tuple[float, float]]:
    """For frames with no window: whether to show rescaled values, and their black and white."""
    kept = [(frame, stored[~_is_padding(stored, frame.header)]) for frame, stored in frames]
    values = np.concatenate([_apply_modality_lut(stored, frame) for frame, stored in kept], None)
    first = frames[0][0]
    if tables := first.header.get("ModalityLUTSequence"):
        return True, levels.full_scale(values, _bits_used(_entries(tables[0], first.header)))
    bits = first.header.get("BitsStored", 16)
    fits = levels.fits_uint16(values) and values.max() < 2**bits
    if len({(_slope(frame), _intercept(frame)) for frame, _ in frames}) > 1:
        return True, levels.full_scale(values, bits if fits else 16)
    if fits or _slope(first) <= 0:
        return True, levels.full_scale(values, bits)
    # A rescale that only changes the unit must not change the picture.
    return False, levels.full_scale(np.concatenate([stored for _, stored in kept], None), bits)


def _is_padding(stored: np.ndarray, header: Dataset) -> np.ndarray:
    ends = [header.get("PixelPaddingValue"), header.get("PixelPaddingRangeLimit")]
    numbers = np.array([end for end in ends if isinstance(end, int)], dtype=np.int64)
    if numbers.size == 0:
        return np.zeros(stored.shape, dtype=bool)
    # Scanners often write -2000 as 63536.
    numbers = numbers.astype(np.int16 if header.get("PixelRepresentation") else np.uint16)
    return (stored >= numbers.min()) & (stored <= numbers.max())


def _slope(frame: Frame) -> float:
    return float(frame.get("RescaleSlope", _RESCALE) or 1)


def _intercept(frame: Frame) -> float:
    return float(frame.get("RescaleIntercept", _RESCALE) or 0)


def _apply_modality_lut(stored: np.ndarray, frame: Frame) -> np.ndarray:
    if tables := frame.header.get("ModalityLUTSequence"):
        entries, indices = _lookup(stored, tables[0], frame.header)
        return entries[indices].astype(np.float64)
    return stored * _slope(frame) + _intercept(frame)


def _apply_voi(values: np.ndarray, frame: Frame) -> np.ndarray | None:
    """The values through the file's table or first window; None if it has no usable one."""
    if tables := frame.get("VOILUTSequence", _VOI):
        entries, indices = _lookup(values, tables[0], frame.header)
        return levels.eight_bits(entries, _bits_used(entries))[indices]
    centres, widths = frame.numbers("WindowCenter", _VOI), frame.numbers("WindowWidth", _VOI)
    if not (centres.size and widths.size and widths[0] > 0):
        return None
    centre, width = centres[0], widths[0]
    function = frame.get("VOILUTFunction", _VOI)
    if function == "SIGMOID":
        shown = levels.quantised((1 + np.tanh(2 * (values - centre) / width)) / 2)
    else:
        low, high = _linear_range(centre, width, exact=function == "LINEAR_EXACT" or width <= 1)
        shown = levels.quantised((values - low) / (high - low))
    # A window that was left over from before a conversion can miss every pixel.
    return None if shown.min() == shown.max() and values.min() < values.max() else shown


def _linear_range(centre: float, width: float, exact: bool) -> tuple[float, float]:
    low = centre - width / 2
    full_width = 2 ** round(np.log2(width))
    # Writers spell "all 8 bits" as 128/256, 127.5/255 or 127/255, and mean the same.
    if full_width >= 256 and abs(low) <= 1 and abs(width - full_width) <= 1:
        return 0, full_width - 1
    return low, low + (width if exact else width - 1)


def _entries(table: Dataset, header: Dataset) -> np.ndarray:
    data = table.LUTData
    if isinstance(data, bytes):
        is_packed = len(data) == table.LUTDescriptor[0]
        data = np.frombuffer(data, "u1" if is_packed else f"{byte_order(header)}u2")
    return np.array(data, ndmin=1).astype(np.uint16)


def _bits_used(entries: np.ndarray) -> int:
    """Many tables declare 16 bits and fill fewer, so the entries decide."""
    return max(8, (int(entries.max()) - 1).bit_length())


def _lookup(values: np.ndarray, table: Dataset, header: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """A lookup table's entries, and the entry that each value falls on."""
    entries, first_value = _entries(table, header), table.LUTDescriptor[1]
    return entries, np.clip(np.rint(values) - first_value, 0, len(entries) - 1).astype(np.intp)
