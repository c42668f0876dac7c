"""Stored values to 8-bit grey, as a viewer shows them (DICOM PS3.3, C.11)."""

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut

from hilum.imaging import levels
from hilum.imaging.dicom.header import Frame
from hilum.imaging.dicom.pixels import byte_order, stored_values

_RESCALE = "PixelValueTransformationSequence"
_VOI = "FrameVOILUTSequence"


def displayed(frame: Frame) -> np.ndarray:
    stored = stored_values(frame)
    if frame.header.PhotometricInterpretation == "PALETTE COLOR":
        return levels.luma(apply_color_lut(stored, frame.header))
    if stored.ndim == 3:
        return levels.luma(stored)
    return levels.apply_by_lookup(stored, lambda values: _grey(values, frame))


def _grey(stored: np.ndarray, frame: Frame) -> np.ndarray:
    header = frame.header
    padding = _is_padding(stored, header)
    values = _apply_modality_lut(stored, frame)
    if _is_hounsfield(frame):
        return levels.lung_window(np.where(padding, levels.AIR_HU, values))
    grey = np.zeros(stored.shape, dtype=np.uint8)
    if padding.all():
        return grey
    shown = _apply_voi(values[~padding], frame)
    if shown is None:
        # With no window, a rescale that only changes the unit must not change the picture.
        keeps_order = _slope(frame) > 0 and "ModalityLUTSequence" not in header
        plain = stored if keeps_order and not _fits_bits(values[~padding], header) else values
        shown = levels.unwindowed(plain[~padding], header.get("BitsStored", 16))
    is_inverted = (
        header.PhotometricInterpretation == "MONOCHROME1"
        or header.get("PresentationLUTShape") == "INVERSE"
    )
    grey[~padding] = 255 - shown if is_inverted else shown
    return grey


def _fits_bits(values: np.ndarray, header: Dataset) -> bool:
    return levels.fits_uint16(values) and values.max() < 2 ** header.get("BitsStored", 16)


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


def _is_hounsfield(frame: Frame) -> bool:
    """A scout or a screenshot is marked CT too, but its values are only brightness."""
    is_signed = frame.header.get("PixelRepresentation") == 1
    return frame.modality == "ct" and not frame.is_scout and (is_signed or _intercept(frame) < 0)


def _apply_voi(values: np.ndarray, frame: Frame) -> np.ndarray | None:
    """The values through the file's table or first window; None if it has no usable one."""
    if tables := frame.get("VOILUTSequence", _VOI):
        entries, indices = _lookup(values, tables[0], frame.header)
        return levels.eight_bits(entries, tables[0].LUTDescriptor[2])[indices]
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


def _lookup(values: np.ndarray, table: Dataset, header: Dataset) -> tuple[np.ndarray, np.ndarray]:
    """A lookup table's entries, and the entry that each value falls on."""
    length, first_value, _ = table.LUTDescriptor
    data = table.LUTData
    if isinstance(data, bytes):
        data = np.frombuffer(data, "u1" if len(data) == length else f"{byte_order(header)}u2")
    entries = np.array(data, ndmin=1).astype(np.uint16)
    return entries, np.clip(np.rint(values) - first_value, 0, len(entries) - 1).astype(np.intp)
