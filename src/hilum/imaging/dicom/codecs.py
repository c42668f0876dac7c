"""The JPEG family inside DICOM, through imagecodecs.

pydicom's own plug-ins are not used: GDCM ends the whole process on some damaged frames and lacks
12-bit JPEG, and pylibjpeg-libjpeg is under the GPL.
"""

import struct

import imagecodecs
import numpy as np
from pydicom import Dataset, uid

SYNTAXES = frozenset(
    (*uid.JPEGTransferSyntaxes, *uid.JPEGLSTransferSyntaxes, *uid.JPEG2000TransferSyntaxes)
)
_END_OF_IMAGE = b"\xff\xd9"
_JPEG_2000_START = b"\xff\x4f\xff\x51"
_LOSSY_FRAMES = (0xC0, 0xC1, 0xC2)
_LOSSLESS_FRAME = 0xC3
_JPEG_LS_FRAME = 0xF7
_JFIF, _ADOBE = 0xE0, 0xEE
_START_OF_SCAN = 0xDA


def decode(data: bytes, header: Dataset) -> np.ndarray:
    """One frame's samples. Colour comes as RGB, or as its luma alone where it is stored so."""
    # libjpeg fills in a frame that was cut short.
    if _END_OF_IMAGE not in data.rstrip(b"\x00")[-16:]:
        raise EOFError("a frame ends early")
    is_ybr = header.PhotometricInterpretation.startswith(("YBR_FULL", "YBR_PARTIAL"))
    if header.file_meta.TransferSyntaxUID in uid.JPEG2000TransferSyntaxes:
        pixels = _decode_jpeg_2000(data, header)
    else:
        segments = _jpeg_segments(data)
        kind = next(k for k in (*_LOSSY_FRAMES, _LOSSLESS_FRAME, _JPEG_LS_FRAME) if k in segments)
        _check_shape(struct.unpack_from(">xHHB", segments[kind]), header)
        if kind == _JPEG_LS_FRAME:
            pixels = imagecodecs.jpegls_decode(data)
        elif header.SamplesPerPixel == 1:
            pixels = imagecodecs.jpeg8_decode(data)
        elif kind in _LOSSY_FRAMES and _holds_ycbcr(segments, kind, is_ybr):
            return imagecodecs.jpeg8_decode(data, colorspace="YCbCr", outcolorspace="RGB")
        else:
            pixels = imagecodecs.jpeg8_decode(data, colorspace="RGB", outcolorspace="RGB")
    if pixels.ndim == 3 and pixels.shape[:2] != (header.Rows, header.Columns):
        pixels = np.moveaxis(pixels, 0, -1)
    if pixels.ndim == 3:
        return pixels[..., 0] if is_ybr else pixels
    return _with_sign(pixels, header)


def _decode_jpeg_2000(data: bytes, header: Dataset) -> np.ndarray:
    right, bottom, left, top, samples = struct.unpack_from(
        ">8x4I16xH", data, data.index(_JPEG_2000_START)
    )
    _check_shape((bottom - top, right - left, samples), header)
    return imagecodecs.jpeg2k_decode(data)


def _jpeg_segments(data: bytes) -> dict[int, bytes]:
    """The first segment of each kind before the pixels, by its marker."""
    segments: dict[int, bytes] = {}
    position = 2
    while (marker := data[position + 1]) != _START_OF_SCAN:
        if marker == 0xFF:  # a fill byte
            position += 1
            continue
        end = position + 2 + int.from_bytes(data[position + 2 : position + 4], "big")
        segments.setdefault(marker, data[position + 4 : end])
        position = end
    return segments


def _holds_ycbcr(segments: dict[int, bytes], kind: int, header_says_so: bool) -> bool:
    """Headers are often wrong about this, so what the JPEG says of itself comes first."""
    if _ADOBE in segments:
        return segments[_ADOBE].endswith(b"\x01")
    component_names = segments[kind][6::3]
    return component_names != b"RGB" and (header_says_so or _JFIF in segments)


def _check_shape(shape: tuple[int, ...], header: Dataset) -> None:
    """The limits were checked on the header, so a frame may not claim another size."""
    if shape != (header.Rows, header.Columns, header.SamplesPerPixel):
        raise ValueError("a frame's size is not the header's")


def _with_sign(pixels: np.ndarray, header: Dataset) -> np.ndarray:
    """Codecs give bit patterns; the header says how many bits count, and if they are signed."""
    if pixels.dtype.kind == "i":
        return pixels
    unused = max(0, 8 * pixels.itemsize - header.BitsStored)
    raised = pixels << unused
    return (raised.view(f"i{pixels.itemsize}") if header.PixelRepresentation else raised) >> unused
