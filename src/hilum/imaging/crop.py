"""Part of an image enlarged to fill it, and the way back for a map of that part."""

from typing import NamedTuple

import numpy as np
from PIL import Image


class Box(NamedTuple):
    """In fractions of the image's width and height."""

    left: float = 0
    top: float = 0
    right: float = 1
    bottom: float = 1

    def enlarged(self, frame: np.ndarray) -> np.ndarray:
        """What the box holds of a grey frame, at the frame's size."""
        height, width = frame.shape
        pixels = self.left * width, self.top * height, self.right * width, self.bottom * height
        image = Image.fromarray(frame).resize((width, height), Image.Resampling.BICUBIC, pixels)
        return np.asarray(image)

    def in_place(self, heat: np.ndarray, side: int) -> np.ndarray:
        """A map of the box, as a map [side, side] of the whole image with the same sum."""
        down = _shares(self.top, self.bottom, heat.shape[0], side)
        return down @ heat @ _shares(self.left, self.right, heat.shape[1], side).T


def _shares(start: float, stop: float, cells: int, side: int) -> np.ndarray:
    """[side, cells]: how each cell of a stretch divides between the cells of the whole side."""
    width = (stop - start) / cells
    centres = start + (np.arange(cells) + 0.5) * width
    distance = np.abs((np.arange(side)[:, None] + 0.5) / side - centres)
    weights = (1 - distance / max(width, 1 / side)).clip(min=0)
    return weights / weights.sum(axis=0)
