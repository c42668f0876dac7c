"""Blanking the borders of an image, where marks and frames reveal its source."""

from typing import Annotated

import numpy as np
from pydantic import Field

from hilum.imaging.anatomy import Anatomy, find_anatomy
from hilum.imaging.crop import Box
from hilum.parts import Part

CELLS = 32
"""Cells along each side of the grid on which the audit looks at images."""


class Blanking(Part):
    anatomy: bool = False
    """Keep only each frame's own anatomy, or the whole frame where none is found."""
    marks: tuple[Annotated[int, Field(ge=0, lt=CELLS**2)], ...] = ()
    """Cells, numbered row by row, that hold a corner mark. They go even where they meet anatomy."""
    margin: float = 0
    corner: float = 0
    """Of earlier models: a fixed frame and corner squares, in fractions of the side."""

    @property
    def identity(self) -> tuple[object, ...]:
        """For cache keys."""
        return self.margin, self.corner, *(("anatomy", self.marks) if self.anatomy else ())

    def outline(self, frame: np.ndarray) -> Anatomy | None:
        """Marks are blanked first, or one that touches the body would move its outline."""
        return find_anatomy(frame * self._unmarked(*frame.shape)) if self.anatomy else None

    def kept(self, height: int, width: int, outline: Anatomy | None = None) -> np.ndarray:
        """[height, width]: which pixels stay, of a frame with this outline."""
        if outline:
            return np.asarray(outline.kept(height, width) & self._unmarked(height, width))
        down, across = (
            np.minimum(np.arange(side), np.arange(side)[::-1]) / side for side in (height, width)
        )
        down = down[:, None]
        in_frame = (down < self.margin) | (across < self.margin)
        return ~(in_frame | ((down < self.corner) & (across < self.corner)))

    def apply(self, frames: np.ndarray, *, crop: bool = False) -> np.ndarray:
        """[frames, height, width], black where blanked. With `crop`, a film's chest fills it."""
        if not any(self.identity):
            return frames
        return np.stack([self.blanked(frame, crop=crop)[0] for frame in frames])

    def blanked(self, frame: np.ndarray, *, crop: bool) -> tuple[np.ndarray, Box]:
        """One frame of `apply`, and the part of the original that it shows."""
        outline = self.outline(frame)
        blanked = frame * self.kept(frame.shape[0], frame.shape[1], outline)
        box = crop_box(outline if crop else None)
        return box.enlarged(blanked), box

    def _unmarked(self, height: int, width: int) -> np.ndarray:
        rows, columns = (np.arange(side) * CELLS // side for side in (height, width))
        cells = np.ones(CELLS**2, bool)
        cells[list(self.marks)] = False
        return cells.reshape(CELLS, CELLS)[rows][:, columns]


def crop_box(outline: Anatomy | None) -> Box:
    """Only films are cropped. A fan's outline moves with its echoes, and CT gained nothing."""
    return outline.box if outline and outline.kind == "film" else Box()
