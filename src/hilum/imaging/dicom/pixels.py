"""The stored values of one DICOM frame, with the file's other frames left undecoded."""

import struct
from typing import Any, BinaryIO

import numpy as np
from pydicom import Dataset, dcmread, uid
from pydicom.encaps import get_frame
from pydicom.pixels import as_pixel_options, get_decoder, pixel_array

from hilum.errors import HilumError
from hilum.imaging.dicom.header import Frame
from hilum.imaging.source import opened

_PIXEL_KEYWORDS = {0x10: "PixelData", 0x08: "FloatPixelData", 0x09: "DoubleFloatPixelData"}
_DECODED_BY_PYDICOM = (*uid.UncompressedTransferSyntaxes, uid.RLELossless)


def stored_values(frame: Frame) -> np.ndarray:
    """[rows, columns] for grey, palette and YBR (its luma); [rows, columns, 3] for RGB."""
    header = frame.header
    syntax = header.file_meta.TransferSyntaxUID
    with opened(frame.source) as file:
        if syntax == uid.DeflatedExplicitVRLittleEndian:
            pixels = pixel_array(dcmread(file), index=frame.index, raw=True)
        elif syntax in _DECODED_BY_PYDICOM:
            options = as_pixel_options(header, **_enter_pixel_data(file, frame))
            plugin = "pydicom" if syntax == uid.RLELossless else ""
            pixels, _ = get_decoder(syntax).as_array(
                file, index=frame.index, raw=True, decoding_plugin=plugin, **options
            )
        else:
            return _decompress(file, frame)
    return pixels[..., 0] if header.PhotometricInterpretation.startswith("YBR") else pixels


def _decompress(file: BinaryIO, frame: Frame) -> np.ndarray:
    from hilum.imaging.dicom import codecs

    syntax = frame.header.file_meta.TransferSyntaxUID
    if syntax not in codecs.SYNTAXES:
        raise HilumError(
            f"its DICOM compression ({syntax.name}) is not supported. Export it uncompressed."
        )
    _enter_pixel_data(file, frame)
    count = int(frame.header.get("NumberOfFrames") or 1)
    return codecs.decode(get_frame(file, frame.index, number_of_frames=count), frame.header)


def _enter_pixel_data(file: BinaryIO, frame: Frame) -> dict[str, Any]:
    """Move to the element's value, and return what pydicom's decoder must know of the element."""
    file.seek(frame.pixels_at)
    _, element, representation = struct.unpack(f"{byte_order(frame.header)}HH2s2x", file.read(8))
    options = {"pixel_keyword": _PIXEL_KEYWORDS[element]}
    if representation in (b"OB", b"OW", b"OF", b"OD", b"UN"):
        file.seek(4, 1)
        options["pixel_vr"] = representation.decode()
    return options


def byte_order(header: Dataset) -> str:
    return ">" if header.file_meta.TransferSyntaxUID == uid.ExplicitVRBigEndian else "<"
