"""Blanking the borders of an image, where marks and frames reveal its source."""

import numpy as np

from hilum.parts import Part


class Blanking(Part):
    """Shares of the side: a frame of width `margin`, and a square of `corner` in each corner."""

    margin: float = 0
    corner: float = 0

    def kept(self, height: int, width: int) -> np.ndarray:
        """[height, width]: which pixels stay."""
        down, across = (
            np.minimum(np.arange(side), np.arange(side)[::-1]) / side for side in (height, width)
        )
        down = down[:, None]
        in_frame = (down < self.margin) | (across < self.margin)
        return ~(in_frame | ((down < self.corner) & (across < self.corner)))

    def apply(self, frames: np.ndarray) -> np.ndarray:
        return frames * self.kept(*frames.shape[-2:]) if self.margin or self.corner else frames
