"""TIFF files of more than 8 bits, through tifffile.

Pillow misreads several kinds: big-endian when compressed, planar, and colour.
"""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, BinaryIO, Literal

import numpy as np

from hilum.errors import HilumError
from hilum.imaging.hounsfield import chest_offset, lung_window
from hilum.imaging.levels import apply_by_lookup, eight_bits, luma
from hilum.imaging.limits import MAX_FRAMES, check_frames, check_size
from hilum.imaging.sampling import evenly

_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB = 0, 1, 2
_ORIENTATION = 274
_PAGES_JUDGED = 3


@dataclass(frozen=True)
class DeepTiff:
    pages: list[Any]

    @property
    def count(self) -> int:
        """A page may hold several frames."""
        return len(self.pages) * int(self.pages[0].imagedepth)

    @property
    def orientation(self) -> int:
        """As in EXIF."""
        return int(self.pages[0].tags.valueof(_ORIENTATION, 1))

    def greys(self, frames: int) -> np.ndarray:
        """At most `frames`, evenly spaced, on one scale."""
        stack, photometric = self._values(frames), self.pages[0].photometric
        grey = luma(stack) if photometric == _RGB else eight_bits(stack[..., 0])
        return 255 - grey if photometric == _WHITE_IS_ZERO else grey

    def in_lung_window(self, slices: int) -> list[np.ndarray]:
        """At most `slices`, evenly spaced. Empty unless it is a stack of a chest CT's values."""
        if self.count == 1 or self.pages[0].photometric != _BLACK_IS_ZERO:
            return []
        if (offset := chest_offset(self._values(_PAGES_JUDGED)[..., 0])) is None:
            return []
        stack = self._values(slices)[..., 0]
        return [apply_by_lookup(each, lambda v: lung_window(v - offset)) for each in stack]

    def _values(self, frames: int) -> np.ndarray:
        pages = self.pages
        stack = np.concatenate([_samples(pages[index]) for index in evenly(len(pages), frames)])
        return stack[evenly(len(stack), frames)] if len(stack) > frames else stack


@contextmanager
def deep_tiff(file: BinaryIO) -> Iterator[DeepTiff | None]:
    """None for a TIFF that Pillow reads."""
    from tifffile import TiffFile

    check_frames(count := _count_pages(file))
    length = file.seek(0, io.SEEK_END)
    file.seek(0)
    with TiffFile(file) as tiff:
        if count == 1 and _has_unlisted_slices(tiff):
            raise HilumError("it is a TIFF stack that lists only one slice. Save it as NIfTI.")
        # The first page may be a thumbnail, and so may those after it.
        pages: list[Any] = [tiff.pages[index] for index in range(count)]
        first = max(pages, key=_size)
        is_plain = first.bitspersample <= 8 and first.dtype.kind in "ub" and first.imagedepth == 1
        if is_plain or first.photometric not in (_WHITE_IS_ZERO, _BLACK_IS_ZERO, _RGB):
            yield None
            return
        pages = [page for page in pages if page.shaped == first.shaped]
        check_size(*_size(first), len(pages) * first.imagedepth, first.nbytes * len(pages))
        for page in pages:
            check_size(page.tilewidth or 1, page.tilelength or 1)
            if max(map(sum, zip(page.dataoffsets, page.databytecounts, strict=True))) > length:
                raise EOFError("the pixels end early")
        yield DeepTiff(pages)


def _has_unlisted_slices(tiff: Any) -> bool:
    """ImageJ, MetaMorph and tifffile may give a stack one page, and its length as metadata."""
    if tiff.is_imagej:
        return bool(tiff.imagej_metadata.get("images", 1) > 1)
    # Other kinds are not asked, since an OME series would open the files that it names.
    return bool((tiff.is_shaped or tiff.is_stk) and tiff.series[0].size > tiff.pages[0].size)


def _size(page: Any) -> tuple[int, int]:
    return page.imagewidth, page.imagelength


def _samples(page: Any) -> np.ndarray:
    """[depth, height, width, samples], whether the samples are stored in planes or together."""
    pixels = page.asarray(squeeze=False, maxworkers=1)
    return np.moveaxis(pixels[..., 0], 0, -1) if len(pixels) > 1 else pixels[0]


def _count_pages(file: BinaryIO) -> int:
    """Counted no further than the limit. The libraries' own counts visit every page."""
    file.seek(0)
    order: Literal["little", "big"] = "little" if file.read(2) == b"II" else "big"

    def number(length: int) -> int:
        return int.from_bytes(file.read(length), order)

    is_big_tiff = number(2) == 43
    offset_length, count_length, entry_length = (8, 8, 20) if is_big_tiff else (4, 2, 12)
    file.seek(offset_length)
    pages: set[int] = set()
    while len(pages) <= MAX_FRAMES and (page := number(offset_length)) and page not in pages:
        pages.add(page)
        file.seek(page)
        file.seek(number(count_length) * entry_length, io.SEEK_CUR)
    return len(pages)
