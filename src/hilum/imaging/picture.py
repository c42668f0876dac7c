"""What every format is read into, and the resizing that they share."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from PIL import Image

# Cheap block averaging stops while this many times the wanted size remains.
OVERSAMPLING = 2


class Position(NamedTuple):
    """Where a frame comes from. Frames count from 1, and a volume's slices from the head."""

    first: int
    last: int
    """The same as `first`, unless the frame is a slab of several slices."""
    z_mm: float | None
    """The patient coordinate towards the head, as DICOM and NIfTI give it."""


@dataclass(frozen=True)
class Picture:
    """`frames` is uint8 grey, [frames, height, width]; `width` and `height` are the original's."""

    frames: np.ndarray
    width: int
    height: int
    format: str
    modality: str | None = None
    notice: str = ""
    """What the user must be told, on every run, of how it was read."""
    source_frames: int = 1
    """How many frames or slices the file holds."""
    positions: tuple[Position, ...] = ()
    """One per frame of a clip or volume."""

    def frame_name(self, index: int) -> str:
        """Such as "Frame 12 of 90" or "Slices 31 to 35 of 148, at z = -112 mm"."""
        if not self.positions:
            return "The image"
        first, last, z_mm = self.positions[index]
        is_volume = z_mm is not None or any(each.first < each.last for each in self.positions)
        name = f"{'Slice' if is_volume else 'Frame'} {first}"
        if first < last:
            name = f"Slices {first} to {last}"
        place = "" if z_mm is None else f", at z = {z_mm:z.0f} mm"
        return f"{name} of {self.source_frames}{place}"


def picture_of(
    greys: Iterable[Image.Image | np.ndarray],
    size: int | None,
    format: str,
    modality: str | None = None,
    notices: Sequence[str] = (),
) -> Picture:
    """A picture from upright 8-bit frames at full size, resized as they arrive.

    `notices` is looked at last, since decoding may add to it.
    """
    frames: list[np.ndarray] = []
    for grey in greys:
        image = Image.fromarray(grey) if isinstance(grey, np.ndarray) else grey
        if not frames:
            width, height = image.size
        frames.append(np.asarray(resized(image, (size or width, size or height))))
    return Picture(np.stack(frames), width, height, format, modality, "".join(notices[:1]))


def resized(
    grey: Image.Image, size: tuple[int, int], extent: tuple[float, float] | None = None
) -> Image.Image:
    """The whole of `grey` at `size`. `extent` is its true size, if its last pixels are partial."""
    width, height = extent or grey.size
    # Powers of two are the steps of reduced JPEG decoding, so a JPEG and its PNG copy agree.
    factor = 1
    while min(width / size[0], height / size[1]) >= 2 * factor * OVERSAMPLING:
        factor *= 2
    if factor > 1:
        grey = grey.reduce(factor)
    return grey.resize(size, Image.Resampling.BICUBIC, (0, 0, width / factor, height / factor))
