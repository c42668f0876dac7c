"""A clip or a volume as a picture, by a model's sampling."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from hilum.imaging.lung_range import lung_range, shows_ct_of_lungs
from hilum.imaging.picture import Picture, Position, picture_of
from hilum.imaging.sampling import MAX_SLABS, Sampling, evenly

Grey = Image.Image | np.ndarray
_FRAMES_JUDGED = 3
_LARGEST_SLICE = 1920 * 1200
"""Pixels. A volume's slices are held in memory together."""


@dataclass(frozen=True)
class Stack:
    """What a file says of its frames, beside their pixels."""

    count: int
    format: str
    modality: str | None = None
    notices: Sequence[str] = ()
    z_mm: np.ndarray | None = None
    """Each slice's position towards the head, falling."""

    def as_clip(
        self, read: Callable[[int], Iterable[Grey]], size: int | None, sampling: Sampling
    ) -> Picture:
        """`read(n)` gives at most n upright frames, evenly spaced.

        A chest CT that was saved as a TIFF stack or a video is read as the volume that it is.
        """
        if self._may_be_merged(sampling) and self.modality in (None, "ct"):
            judged = [np.asarray(frame) for frame in read(_FRAMES_JUDGED)]
            if judged[0].size <= _LARGEST_SLICE and shows_ct_of_lungs(judged):
                return self._slabs(read(sampling.slices), size, sampling, in_lungs=True)
        return self._frames(read(sampling.frames), size, sampling.frames)

    def as_volume(self, slices: Iterable[Grey], size: int | None, sampling: Sampling) -> Picture:
        """From at most `sampling.slices` upright slices, evenly spaced from head to foot."""
        if not self._may_be_merged(sampling):
            return self._frames(slices, size, sampling.frames)
        slices = [np.asarray(each) for each in slices]
        is_ct = self.modality == "ct" or shows_ct_of_lungs(
            slices[index] for index in evenly(len(slices), _FRAMES_JUDGED)
        )
        return self._slabs(slices, size, sampling, in_lungs=is_ct)

    def _may_be_merged(self, sampling: Sampling) -> bool:
        return bool(sampling.slab_mm) and self.count > sampling.frames

    def _frames(self, frames: Iterable[Grey], size: int | None, wanted: int) -> Picture:
        return self._picture(frames, size, [[index] for index in evenly(self.count, wanted)])

    def _slabs(
        self, slices: Iterable[Grey], size: int | None, sampling: Sampling, *, in_lungs: bool
    ) -> Picture:
        """Each slab is the mean of its slices, which is what a thicker slice would have shown."""
        indices = evenly(self.count, sampling.slices)
        greys = dict(zip(indices, map(np.asarray, slices), strict=True))
        depths = None if self.z_mm is None else -self.z_mm[indices]
        if in_lungs:
            kept = lung_range(greys.values(), depths)
            indices, depths = indices[kept], None if depths is None else depths[kept]
        slabs = [[indices[at] for at in slab] for slab in _grouped(len(indices), depths, sampling)]
        return self._picture((_mean([greys[at] for at in slab]) for slab in slabs), size, slabs)

    def _picture(self, frames: Iterable[Grey], size: int | None, slabs: list[list[int]]) -> Picture:
        picture = picture_of(frames, size, self.format, self.modality, self.notices)
        if self.count == 1:
            return picture
        positions = [
            Position(
                slab[0] + 1,
                slab[-1] + 1,
                None if self.z_mm is None else round(float(self.z_mm[slab].mean()), 1),
            )
            for slab in slabs
        ]
        return replace(picture, source_frames=self.count, positions=tuple(positions))


def _grouped(count: int, depths_mm: np.ndarray | None, sampling: Sampling) -> list[np.ndarray]:
    """`range(count)` in slabs of equal thickness. A gap in the scan gives no slab."""
    wanted, depths = sampling.frames, np.arange(count) if depths_mm is None else depths_mm
    if count <= wanted:
        return list(np.arange(count)[:, None])
    step = np.ptp(depths) / (count - 1)
    if depths_mm is not None and sampling.slab_mm:
        # Less a hair, so that a rounding error in the positions adds no slab.
        needed = np.ceil(count * step / sampling.slab_mm - 1e-3)
        wanted = max(wanted, min(int(needed), MAX_SLABS))
    slabs = np.floor(((depths - depths[0]) / step + 0.499) * wanted / count)
    return np.split(np.arange(count), np.flatnonzero(np.diff(slabs)) + 1)


def _mean(slices: list[np.ndarray]) -> np.ndarray:
    total = np.full(slices[0].shape, len(slices) // 2, np.uint16)
    for each in slices:
        total += each
    return (total // len(slices)).astype(np.uint8)
