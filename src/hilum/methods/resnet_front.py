"""The frozen first blocks of a ResNet, run once per image through the feature cache."""

import numpy as np

from hilum.encoders.image import ImageEncoder
from hilum.imaging.lungs import crop_to_lungs
from hilum.methods.inputs import Frames, Inputs

DEFAULT_RESNET = "timm/resnet50.a1_in1k"


class ResNetFront(ImageEncoder):
    """An encoder whose embedding is a whole feature map. `resnet.split_resnet` makes one."""

    frozen_blocks: int
    shape: tuple[int, ...]
    """Of one frame's map: (side, side, channels), or (size, size) with no block frozen."""
    lung_crop: bool = False

    @property
    def identity(self) -> tuple[object, ...]:
        return *super().identity, "map after block", self.frozen_blocks, self.lung_crop

    def encode(self, frames: np.ndarray) -> np.ndarray:
        return self.network(frames=self._cropped(frames).astype(np.float32))

    def maps(self, inputs: Inputs, column: str) -> Frames:
        """[cases, frames, *shape]: what the rest of the ResNet takes. Ask for a batch at a time."""
        if self.frozen_blocks:
            frames = inputs.frame_embeddings(column, self)
            return Frames(frames.values.reshape(*frames.mask.shape, *self.shape), frames.mask)
        frames = inputs.pixels(column, self.size)
        frames.values[frames.mask] = self._cropped(frames.values[frames.mask])
        return Frames(frames.values.astype(np.float32), frames.mask)

    def _cropped(self, frames: np.ndarray) -> np.ndarray:
        if not self.lung_crop or not len(frames):
            return frames
        return np.stack([crop_to_lungs(frame) for frame in frames])
