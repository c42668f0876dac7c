"""A fast path for large grey radiographs saved as PNG, which most viewers export in colour.

PNG filters each channel on its own, so a picture is grey exactly when its filtered channels are
equal. The data is inflated by libdeflate, and only one channel is left to unfilter.
"""

import struct
import zlib
from collections.abc import Iterator

import numpy as np

_SIGNATURE_LENGTH = 8
_BYTES_PER_PIXEL = {(0, 8): 1, (0, 16): 2, (2, 8): 3, (6, 8): 4}
"""By colour type and depth."""
_GREY = 0
_MAY_HOLD_ORIENTATION = (b"eXIf", b"tEXt", b"zTXt", b"iTXt")
_WORTHWHILE_PIXELS = 1_000_000
_ROWS_IN_CACHE = 32


def as_grey_png(data: bytes) -> bytes | None:
    """The same picture as an uncompressed grey PNG, or None where the fast path does not apply."""
    width, height, depth, colour_type, interlaced = struct.unpack_from(">IIBBxxB", data, 16)
    pixel_bytes = _BYTES_PER_PIXEL.get((colour_type, depth))
    if not pixel_bytes or interlaced or width * height < _WORTHWHILE_PIXELS:
        return None
    import imagecodecs

    chunks = list(_chunks(data))
    packed = b"".join(body for kind, body in chunks if kind == b"IDAT")
    rows = np.empty((height, 1 + width * pixel_bytes), dtype=np.uint8)
    if len(imagecodecs.deflate_decode(packed, out=rows.ravel().data)) != rows.size:
        raise EOFError("the pixels end early")
    grey_rows = rows if colour_type == _GREY else _first_channel(rows, pixel_bytes)
    if grey_rows is None:
        return None
    parts: list[tuple[bytes, bytes | bytearray]] = [
        (b"IHDR", struct.pack(">IIB4x", width, height, depth)),
        *((kind, bytes(body)) for kind, body in chunks if kind in _MAY_HOLD_ORIENTATION),
        (b"IDAT", imagecodecs.deflate_encode(grey_rows.tobytes(), level=0)),
        (b"IEND", b""),
    ]
    pieces: list[bytes | bytearray] = [data[:_SIGNATURE_LENGTH]]
    for kind, body in parts:
        checksum = imagecodecs.deflate_crc32(body, zlib.crc32(kind))
        pieces += [struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum)]
    return b"".join(pieces)


def _chunks(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    position = _SIGNATURE_LENGTH
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"IEND":
            return
        yield kind, memoryview(data)[position + 8 : position + 8 + length]
        position += length + 12


def _first_channel(rows: np.ndarray, channels: int) -> np.ndarray | None:
    """Each row's filter byte and red bytes, or None if green or blue differ from red."""
    grey_rows = np.empty((len(rows), 1 + rows.shape[1] // channels), dtype=np.uint8)
    grey_rows[:, 0] = rows[:, 0]
    for top in range(0, len(rows), _ROWS_IN_CACHE):
        strip = rows[top : top + _ROWS_IN_CACHE, 1:]
        differs_from_next = np.bitwise_or.reduce(strip[:, :-1] ^ strip[:, 1:], axis=0)
        if differs_from_next[::channels].any() or differs_from_next[1::channels].any():
            return None
        grey_rows[top : top + _ROWS_IN_CACHE, 1:] = strip[:, ::channels]
    return grey_rows
