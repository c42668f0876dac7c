"""A map for any method on any back end: each region is smoothed away in turn."""

from dataclasses import replace

import numpy as np
from PIL import Image

from hilum.attribution.probe import ExplainedCase
from hilum.imaging.picture import Picture
from hilum.prepare.blanking import Blanking

GRID = 7
BACKDROP = 3
"""A hidden region shows the picture shrunk to this many pixels a side: its shade, and no detail."""


def backdrop(frame: np.ndarray) -> np.ndarray:
    shades = Image.fromarray(frame).resize((BACKDROP, BACKDROP), Image.Resampling.BOX)
    return np.asarray(shades.resize(frame.shape[::-1], Image.Resampling.BILINEAR))


def hidden(frame: np.ndarray, cover: np.ndarray) -> np.ndarray:
    """`frame` faded into its backdrop where `cover`, from 0 to 1, says."""
    return (frame + cover * (backdrop(frame) - frame.astype(float))).round().astype(np.uint8)


class Occlusion:
    technique = "occlusion"

    def __init__(
        self, case: ExplainedCase, column: str, picture: Picture, blanking: Blanking
    ) -> None:
        self._case, self._column, self._blanking = case, column, blanking
        self._stills = [replace(picture, frames=frame[None]) for frame in picture.frames]
        odds = case.odds([case.withheld([column]), *({column: still} for still in self._stills)])
        self.frames = (odds[1:] - odds[0]) / len(self._stills)
        """Each frame's evidence alone, as its part of their mean."""

    def map(self, index: int) -> np.ndarray:
        """[GRID, GRID]: the fall in log-odds with each region hidden, less the median fall.

        Any smoothed patch changes a network's output, which is no evidence about the region.
        """
        still = self._stills[index]
        frame = still.frames[0]
        profiles = _profiles(len(frame))
        cells = np.argwhere(unblanked_fraction(self._blanking, frame, GRID, GRID) > 0)
        covers = (np.outer(profiles[down], profiles[across]) for down, across in cells)
        pictures = [replace(still, frames=hidden(frame, cover)[None]) for cover in covers]
        odds = self._case.odds([{self._column: picture} for picture in pictures])
        heat = np.zeros((GRID, GRID))
        heat[tuple(cells.T)] = np.median(odds) - odds
        return heat / len(self._stills)


def unblanked_fraction(
    blanking: Blanking, frame: np.ndarray, rows: int, columns: int, detail: int = 16
) -> np.ndarray:
    """[rows, columns]: how much of each cell of a map of `frame` is not blanked."""
    kept = blanking.kept(rows * detail, columns * detail, blanking.outline(frame))
    return kept.reshape(rows, detail, columns, detail).mean(axis=(1, 3))


def _profiles(side: int) -> np.ndarray:
    """[GRID, side]: 1 over a cell, fading over half of each neighbour, so that no edge is drawn."""
    distance = np.abs((np.arange(side) + 0.5) * GRID / side - (np.arange(GRID)[:, None] + 0.5))
    return (2 * (1 - distance)).clip(0, 1)
