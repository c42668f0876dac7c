"""One pass over the images, keeping a few kilobytes of each."""

from dataclasses import dataclass
from functools import partial
from statistics import mode
from typing import Self

import numpy as np

from hilum.checks.fingerprint import LENGTH, fingerprint
from hilum.checks.texture import SIDE, miniature
from hilum.cohort.cases import Cohort
from hilum.console import progress
from hilum.features.image_store import SIZE, ImageStore
from hilum.features.spill import disk_backed_zeros
from hilum.imaging.anatomy import find_anatomy
from hilum.imaging.read import Picture
from hilum.imaging.sampling import evenly
from hilum.prepare.blanking import CELLS

_QUANTILES = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
_RIM = SIZE // 5
_FRAMES_OUTLINED = 8
_ANATOMY = "anatomy 1"
"""Its name in the cache. Raise the number whenever `_anatomy` would give something else."""


@dataclass(frozen=True)
class ImageSummaries:
    """One image column. Every array has an entry per case, zero or "" where none is `present`."""

    present: np.ndarray
    thumbnails: np.ndarray
    """[cases, CELLS, CELLS]: each cell's mean grey, over all frames."""
    edges: np.ndarray
    """The same shape: each cell's range of greys in the frame where that is widest.

    It shows a mark that is too thin, or in too few frames, to move the mean.
    """
    anatomy: np.ndarray
    """The kind that was found, if any."""
    within_anatomy: np.ndarray
    """[cases, CELLS, CELLS]; the anatomy of any frame; all true where none was found."""
    widths: np.ndarray
    heights: np.ndarray
    source_frames: np.ndarray
    formats: np.ndarray
    modalities: np.ndarray
    contrast: np.ndarray
    """[cases, 2, quantiles]: grey levels of the middle, and of the rim around it."""
    fingerprints: np.ndarray
    """[cases, LENGTH] float16, of the middle frame. They identify pictures, so they are private."""
    mean_fingerprints: np.ndarray
    """The same, of the mean of a clip's or volume's frames, which trimming changes little."""
    miniatures: np.ndarray
    """[cases, SIDE, SIDE] greys, by which mirrored, turned and cropped copies are found."""

    @classmethod
    def empty(cls, cases: int) -> Self:
        within_anatomy = disk_backed_zeros((cases, CELLS, CELLS), bool)
        within_anatomy[:] = True
        return cls(
            present=np.zeros(cases, bool),
            thumbnails=disk_backed_zeros((cases, CELLS, CELLS), np.uint8),
            edges=disk_backed_zeros((cases, CELLS, CELLS), np.uint8),
            anatomy=np.full(cases, "", object),
            within_anatomy=within_anatomy,
            widths=np.zeros(cases, int),
            heights=np.zeros(cases, int),
            source_frames=np.zeros(cases, int),
            formats=np.full(cases, "", object),
            modalities=np.full(cases, "", object),
            contrast=np.zeros((cases, 2, len(_QUANTILES)), np.uint8),
            fingerprints=disk_backed_zeros((cases, LENGTH), np.float16),
            mean_fingerprints=disk_backed_zeros((cases, LENGTH), np.float16),
            miniatures=disk_backed_zeros((cases, SIDE, SIDE), np.uint8),
        )

    def record(self, case: int, picture: Picture, anatomy: bytes) -> None:
        frames, frame = picture.frames, middle_frame(picture)
        self.present[case] = True
        sums = _pooled(frames.astype(np.uint16), np.add).sum(axis=0)
        self.thumbnails[case] = sums // (len(frames) * (SIZE // CELLS) ** 2)
        self.edges[case] = (_pooled(frames, np.maximum) - _pooled(frames, np.minimum)).max(axis=0)
        if anatomy:
            kind, _, cells = anatomy.partition(b" ")
            self.anatomy[case] = kind.decode()
            self.within_anatomy[case].flat = np.unpackbits(np.frombuffer(cells, np.uint8))
        self.source_frames[case] = picture.source_frames
        self.widths[case], self.heights[case] = picture.width, picture.height
        self.formats[case], self.modalities[case] = picture.format, picture.modality or ""
        self.contrast[case] = _grey_quantiles(frames)
        self.fingerprints[case] = fingerprint(frame)
        if len(frames) > 1:
            self.mean_fingerprints[case] = fingerprint(frames.mean(axis=0, dtype=np.float32))
        self.miniatures[case] = miniature(frame)


def survey_images(cohort: Cohort, image_store: ImageStore) -> dict[str, ImageSummaries]:
    """An image that cannot be read is not `present`; `image_store.failure` says why."""
    surveys = {name: ImageSummaries.empty(len(cohort)) for name in cohort.images}
    with progress("Reading images", len(cohort) * len(surveys)) as advance:
        for name, sources in cohort.images.items():
            for case, picture in enumerate(image_store.pictures(sources)):
                if picture:
                    anatomy = partial(_anatomy, picture)
                    found = image_store.remembered(sources[case], _ANATOMY, anatomy)
                    surveys[name].record(case, picture, found)
                advance(1)
    return surveys


def middle_frame(picture: Picture) -> np.ndarray:
    return picture.frames[len(picture.frames) // 2]


def _anatomy(picture: Picture) -> bytes:
    """Its kind, a space, and a bit per cell. Empty unless most frames show some."""
    frames = picture.frames[evenly(len(picture.frames), _FRAMES_OUTLINED)]
    outlines = list(filter(None, map(find_anatomy, frames)))
    if 2 * len(outlines) < len(frames):
        return b""
    kind = mode(outline.kind for outline in outlines)
    cells = np.any([each.kept(CELLS, CELLS) for each in outlines if each.kind == kind], axis=0)
    return f"{kind} ".encode() + np.packbits(cells).tobytes()


def _pooled(frames: np.ndarray, combine: np.ufunc) -> np.ndarray:
    for _ in range(2):
        bands = np.ascontiguousarray(frames).reshape(len(frames), CELLS, SIZE // CELLS, -1)
        frames = combine.reduce(bands, axis=2, dtype=frames.dtype).swapaxes(1, 2)
    return frames


def _grey_quantiles(frames: np.ndarray) -> list[np.ndarray]:
    whole, middle = (
        np.bincount(part[:, ::2, ::2].ravel(), minlength=256).cumsum()
        for part in (frames, frames[:, _RIM:-_RIM, _RIM:-_RIM])
    )
    return [counts.searchsorted(_QUANTILES * counts[-1]) for counts in (middle, whole - middle)]
