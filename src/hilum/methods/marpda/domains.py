"""The images that MARPDA learns from: the source's, their noisy copies, and the target's."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np

from hilum.console import progress
from hilum.features.spill import DiskBackedArrays
from hilum.imaging.picture import Picture
from hilum.methods.inputs import Inputs
from hilum.methods.marpda.predictor import BATCH, all_maps
from hilum.methods.resnet_front import ResNetFront


class Domains:
    """Gives an array [frames, ...] per case, as the rest of the ResNet takes it."""

    def __init__(self, front: ResNetFront, columns: list[str]) -> None:
        self.front, self.columns = front, columns

    def maps(self, inputs: Inputs, cases: np.ndarray) -> list[np.ndarray]:
        maps = all_maps(self.front, inputs.take(cases), self.columns)
        return [frames[mask] for frames, mask in zip(maps.values, maps.mask, strict=True)]

    def with_image(self, inputs: Inputs) -> np.ndarray:
        """The indices of the cases with a readable image. This pass fills the cache."""

        def readable(cases: np.ndarray) -> list[np.ndarray]:
            return list(all_maps(self.front, inputs.take(cases), self.columns).present)

        return np.flatnonzero(list(_each("Reading images", np.arange(len(inputs)), readable)))

    def noisy_maps(
        self, inputs: Inputs, cases: np.ndarray, strength: float, random: np.random.Generator
    ) -> DiskBackedArrays:
        """With Gaussian noise on the pixels, numbered from 0. They are never cached."""

        def noisy(picture: Picture) -> Picture:
            frames = random.normal(picture.frames, strength).round().clip(0, 255)
            return replace(picture, frames=frames.astype(np.uint8))

        def encoded(batch: np.ndarray) -> list[np.ndarray]:
            cohort = inputs.cohort.take(batch)
            for column in self.columns:
                pictures = inputs.image_store.pictures(cohort.images[column], self.front.size)
                cells = [picture and noisy(picture) for picture in pictures]
                cohort.images[column] = np.array(cells, dtype=object)
            return self.maps(replace(inputs, cohort=cohort), np.arange(len(batch)))

        copies = DiskBackedArrays()
        for number, maps in enumerate(_each("Making the noise class", cases, encoded)):
            copies[number] = maps
        return copies


def _each(
    description: str, cases: np.ndarray, work: Callable[[np.ndarray], list[np.ndarray]]
) -> Iterator[np.ndarray]:
    with progress(description, len(cases)) as advance:
        for start in range(0, len(cases), BATCH):
            yield from work(batch := cases[start : start + BATCH])
            advance(len(batch))
