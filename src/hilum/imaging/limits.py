"""The largest input that is decoded. Headers are checked against these before any pixel is."""

from hilum.errors import HilumError

MAX_PIXELS = 100_000_000
MAX_FRAMES = 10_000
MAX_UNPACKED_BYTES = 4_000_000_000
# A deflated DICOM file can only be unpacked whole, in memory.
MAX_DEFLATED_DICOM_BYTES = 300_000_000


def check_size(width: int, height: int, frames: int = 1, unpacked_bytes: int = 0) -> None:
    """Refuse a picture that is empty or past a limit."""
    if min(width, height, frames) < 1:
        raise HilumError("it holds no pixels. Export it again.")
    if width * height > MAX_PIXELS:
        raise HilumError(
            f"it has {width:,} x {height:,} pixels, over the limit of {MAX_PIXELS:,}. "
            "Save a smaller copy."
        )
    check_frames(frames)
    check_bytes(unpacked_bytes, MAX_UNPACKED_BYTES)


def check_frames(frames: int) -> None:
    if frames > MAX_FRAMES:
        raise HilumError(
            f"it has more frames than the limit of {MAX_FRAMES:,}. Save a shorter part of it."
        )


def check_bytes(unpacked_bytes: int, limit: int) -> None:
    if unpacked_bytes > limit:
        raise HilumError(
            f"it unpacks to more than the limit of {limit:,} bytes. Save a smaller or shorter copy."
        )
