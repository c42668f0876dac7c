"""One pass over the images, keeping a few kilobytes of each."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.checks.fingerprint import LENGTH, fingerprint
from hilum.checks.texture import SIDE, miniature
from hilum.cohort.cases import Cohort
from hilum.console import progress
from hilum.features.image_store import SIZE, ImageStore
from hilum.imaging.anatomy import find_anatomy
from hilum.imaging.read import Picture
from hilum.prepare.blanking import CELLS

_QUANTILES = np.array([0.01, 0.05, 0.25, 0.5, 0.75, 0.95, 0.99])
_RIM = SIZE // 5


@dataclass(frozen=True)
class ImageSummaries:
    """One image column. Every array has an entry per case, zero or "" where none is `present`."""

    present: np.ndarray
    thumbnails: np.ndarray
    """[cases, CELLS, CELLS]: each cell's mean grey."""
    edges: np.ndarray
    """The same shape: each cell's range of greys, which shows a mark too thin to move the mean."""
    anatomy: np.ndarray
    """The kind that was found, if any."""
    within_anatomy: np.ndarray
    """[cases, CELLS, CELLS]; all true where none was found."""
    widths: np.ndarray
    heights: np.ndarray
    formats: np.ndarray
    modalities: np.ndarray
    contrast: np.ndarray
    """[cases, 2, quantiles]: grey levels of the middle, and of the rim around it."""
    fingerprints: np.ndarray
    """[cases, LENGTH] float16. They identify pictures, so they are private."""
    miniatures: np.ndarray
    """[cases, SIDE, SIDE] greys, by which mirrored, turned and cropped copies are found."""

    @classmethod
    def empty(cls, cases: int) -> Self:
        return cls(
            present=np.zeros(cases, bool),
            thumbnails=np.zeros((cases, CELLS, CELLS), np.uint8),
            edges=np.zeros((cases, CELLS, CELLS), np.uint8),
            anatomy=np.full(cases, "", object),
            within_anatomy=np.ones((cases, CELLS, CELLS), bool),
            widths=np.zeros(cases, int),
            heights=np.zeros(cases, int),
            formats=np.full(cases, "", object),
            modalities=np.full(cases, "", object),
            contrast=np.zeros((cases, 2, len(_QUANTILES)), np.uint8),
            fingerprints=np.zeros((cases, LENGTH), np.float16),
            miniatures=np.zeros((cases, SIDE, SIDE), np.uint8),
        )

    def record(self, case: int, picture: Picture) -> None:
        frame = middle_frame(picture)
        self.present[case] = True
        self.thumbnails[case] = _pooled(frame.astype(np.uint16), np.add) // (SIZE // CELLS) ** 2
        self.edges[case] = _pooled(frame, np.maximum) - _pooled(frame, np.minimum)
        if anatomy := find_anatomy(frame):
            self.anatomy[case], self.within_anatomy[case] = anatomy.kind, anatomy.kept(CELLS, CELLS)
        self.widths[case], self.heights[case] = picture.width, picture.height
        self.formats[case], self.modalities[case] = picture.format, picture.modality or ""
        self.contrast[case] = _grey_quantiles(frame)
        self.fingerprints[case] = fingerprint(frame)
        self.miniatures[case] = miniature(frame)


def survey_images(cohort: Cohort, image_store: ImageStore) -> dict[str, ImageSummaries]:
    """An image that cannot be read is not `present`; `image_store.failure` says why."""
    surveys = {name: ImageSummaries.empty(len(cohort)) for name in cohort.images}
    with progress("Reading images", len(cohort) * len(surveys)) as advance:
        for name, sources in cohort.images.items():
            for case, picture in enumerate(image_store.pictures(sources)):
                if picture:
                    surveys[name].record(case, picture)
                advance(1)
    return surveys


def middle_frame(picture: Picture) -> np.ndarray:
    return picture.frames[len(picture.frames) // 2]


def _pooled(frame: np.ndarray, combine: np.ufunc) -> np.ndarray:
    for _ in range(2):
        bands = np.ascontiguousarray(frame).reshape(CELLS, SIZE // CELLS, -1)
        frame = combine.reduce(bands, axis=1, dtype=frame.dtype).T
    return frame


def _grey_quantiles(frame: np.ndarray) -> list[np.ndarray]:
    whole, middle = (
        np.bincount(part[::2, ::2].ravel(), minlength=256).cumsum()
        for part in (frame, frame[_RIM:-_RIM, _RIM:-_RIM])
    )
    return [counts.searchsorted(_QUANTILES * counts[-1]) for counts in (middle, whole - middle)]
