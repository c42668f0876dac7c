"""The one image reader. A file's content decides its format, never its name."""

import gzip
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np
from PIL import Image, UnidentifiedImageError

from hilum.errors import HilumError
from hilum.imaging import formats
from hilum.imaging.limits import MAX_PIXELS
from hilum.imaging.picture import Picture
from hilum.imaging.quiet import silence_decoders
from hilum.imaging.raster import read_raster
from hilum.imaging.sampling import DEFAULT_SAMPLING, Sampling
from hilum.imaging.source import ImageSource, files_in, opened
from hilum.imaging.video import read_video

__all__ = ["READER_VERSION", "ImageSource", "Picture", "content_digest", "read_picture"]

# Part of every cache key: raise it whenever a file would give other pixels, or another entry.
READER_VERSION = 3


def read_picture(
    source: ImageSource, size: int | None = 224, frames: Sampling | int = DEFAULT_SAMPLING
) -> Picture:
    """The whole picture as upright grey, `size` x `size`, or at its own size if `size` is None.

    `frames` says which frames a clip or a volume gives; a number means at most so many, evenly
    spaced. Safe to call from threads.
    """
    if any(isinstance(number, int) and number < 1 for number in (size, frames)):
        raise HilumError(f"The image size ({size}) and frames ({frames}) must be 1 or more.")
    sampling = Sampling(frames=frames) if isinstance(frames, int) else frames
    silence_decoders()
    with _read_errors(source), np.errstate(all="ignore"):
        if isinstance(source, Path) and source.is_dir():
            return _read_dicom(source, size, sampling)
        with opened(source) as file:
            head = _head(file)
            if not head:
                raise HilumError("the file is empty. Copy or export it again.")
            if formats.is_dicom(head):
                return _read_dicom(source, size, sampling)
            if formats.is_gzip(head):
                return _read_nifti(cast(BinaryIO, gzip.GzipFile(fileobj=file)), size, sampling)
            if formats.is_nifti(head):
                return _read_nifti(file, size, sampling)
            if video_format := formats.video_format(head):
                return read_video(file, video_format, size, sampling)
            return read_raster(file, size, sampling)


def content_digest(source: ImageSource) -> str:
    """A hash of the bytes; for a folder, of its files' bytes whatever they are called."""
    with _read_errors(source):
        if isinstance(source, Path) and source.is_dir():
            digests = sorted(_file_digest(path) for path in files_in(source))
            return _file_digest("".join(digests).encode())
        return _file_digest(source)


def _file_digest(source: ImageSource) -> str:
    with opened(source) as file:
        return hashlib.file_digest(cast(BufferedReader, file), "sha256").hexdigest()


def _head(file: BinaryIO) -> bytes:
    head = file.read(formats.HEAD_LENGTH)
    file.seek(0)
    return head


def _read_dicom(source: ImageSource, size: int | None, sampling: Sampling) -> Picture:
    from hilum.imaging.dicom.stack import read_dicom

    silence_decoders()  # The import may have put warning filters of its own first.
    return read_dicom(source, size, sampling)


def _read_nifti(file: BinaryIO, size: int | None, sampling: Sampling) -> Picture:
    from hilum.imaging.nifti import read_nifti

    if not formats.is_nifti(_head(file)):
        raise HilumError("it is a gzip archive, but not of a NIfTI volume. Unpack it first.")
    return read_nifti(file, size, sampling)


@contextmanager
def _read_errors(source: ImageSource) -> Iterator[None]:
    """Decoders fail in every imaginable way on a damaged file; users get one kind of message."""
    try:
        yield
    except Exception as error:
        name = "the uploaded image" if isinstance(source, bytes) else source
        raise HilumError(f"Cannot read {name}: {_cause(error)}") from error


def _cause(error: Exception) -> str:
    match error:
        case HilumError():
            return str(error)
        case UnidentifiedImageError():
            return (
                "it is not an image in a known format. "
                "Export it as DICOM, NIfTI, PNG, JPEG, TIFF, WebP, GIF, MP4 or AVI."
            )
        case Image.DecompressionBombError():
            return f"it has more pixels than the limit of {MAX_PIXELS:,}. Save a smaller copy."
        case PermissionError():
            return "permission was denied. Check who may read it."
        case ImportError():
            return f"the library {error.name} is missing. Install hilum again."
        case MemoryError():
            return "there is not enough memory to decode it. Save a smaller copy."
    return "it is damaged or incomplete. Copy or export it again."
