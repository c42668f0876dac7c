"""The outline of an image's anatomy: lungs and heart on a film, a CT's body, an ultrasound's fan.

An outline is a convex polygon, given by how far it reaches from the image's centre in each of
`DIRECTIONS`, in fractions of the side. Being convex, it holds a dense lung between aerated parts,
and its shape says little about the disease. Stored models depend on every number here.
"""

from dataclasses import dataclass

import numpy as np
from PIL import Image

from hilum.imaging.chest_network import READ, SIDE, read_chest
from hilum.imaging.crop import Box
from hilum.imaging.lungs import otsu

DIRECTIONS = np.exp(2j * np.pi * np.arange(24) / 24)
"""Across + down * 1j."""

MARGIN = 0.015
CHEST_MARGIN = 0.045 + 0.035 * np.maximum(DIRECTIONS.imag, 0)
"""Wider below, where lung lies behind the diaphragm or under fluid."""
_SURELY_FILM = 0.8
"""A film's outline would cut other images, while their outlines leave a film nearly whole."""
_SMALLEST = 0.08
_BLACK, _FAINTEST_ECHO = 30, 2
_LEAST_BLACK = 0.1


@dataclass(frozen=True)
class Anatomy:
    kind: str
    """film, ct or ultrasound."""
    reach: np.ndarray

    @property
    def box(self) -> Box:
        """The smallest that holds the outline, as far as that lies within the image."""
        right, bottom, left, top = self.reach[:: len(DIRECTIONS) // 4]
        return Box(*(0.5 + np.array([-left, -top, right, bottom])).clip(0, 1).tolist())

    def kept(self, height: int, width: int) -> np.ndarray:
        """[height, width]: the pixels inside the outline."""
        down, across = _centres(height)[:, None], _centres(width)
        room = self.reach - down * DIRECTIONS.imag
        limits = room / np.where(np.abs(DIRECTIONS.real) < 1e-6, 1e-9, DIRECTIONS.real)
        leftward = DIRECTIONS.real < -1e-6
        left, right = limits[:, leftward].max(axis=1), limits[:, ~leftward].min(axis=1)
        return np.asarray((across >= left[:, None]) & (across <= right[:, None]))


def find_anatomy(frame: np.ndarray) -> Anatomy | None:
    """Of a grey uint8 frame of any size. None if it shows nothing known."""
    resampling = Image.Resampling.BOX if len(frame) >= 2 * SIDE else Image.Resampling.BICUBIC
    small = np.asarray(Image.fromarray(frame).resize((SIDE, SIDE), resampling))
    (film, ct, other), chest = read_chest(small)
    if film > _SURELY_FILM:
        return _outline("film", chest > 0, CHEST_MARGIN)
    return _body(small) if ct > other else _fan(small)


def _outline(kind: str, region: np.ndarray, margin: float | np.ndarray = MARGIN) -> Anatomy | None:
    if region.mean() < _SMALLEST:
        return None
    down, across = (_centres(len(region))[each] for each in np.nonzero(region))
    reach = (np.outer(across, DIRECTIONS.real) + np.outer(down, DIRECTIONS.imag)).max(axis=0)
    return Anatomy(kind, reach + 0.5 / len(region) + margin)


def _body(small: np.ndarray) -> Anatomy | None:
    # On square roots the threshold parts air from fat, and not muscle from contrast medium.
    roots = (16 * np.sqrt(small, dtype=np.float32)).astype(np.uint8)
    tissue = roots > otsu(roots[READ])[0]
    body = _large_parts(tissue)
    if not (outline := _outline("ct", body, 0)):
        return None
    # A tight crop cuts the chest wall away. Then lung is the air that lies largely within the
    # outline, and beside a body that is taller than it is wide.
    height, width = (body.any(axis=axis).mean() for axis in (1, 0))
    if height > min(1.05 * width, 0.97):
        body |= np.hypot(_centres(SIDE), _centres(SIDE)[:, None]) < 0.53
    air, sizes = _parts(~tissue)
    within = np.bincount(air[outline.kept(SIDE, SIDE)], minlength=len(sizes))
    return _outline("ct", body | ((within > 0.4 * sizes) & (sizes > 0.02 * SIDE**2))[air])


def _fan(small: np.ndarray) -> Anatomy | None:
    ground = np.quantile(small[READ], 0.05)
    echo = small > ground + _FAINTEST_ECHO
    if ground > _BLACK or 1 - echo[READ].mean() < _LEAST_BLACK:
        return None
    return _outline("ultrasound", _large_parts(echo))


def _large_parts(pixels: np.ndarray) -> np.ndarray:
    """Without the thin and the small: lettering, scales, frames and the couch."""
    parts, sizes = _parts(pixels)
    return np.asarray((sizes > 0.07 * sizes.max())[parts])


def _parts(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A number per connected part, and the area of each. Thin lines and corners are in none."""
    from scipy import ndimage

    parts, _ = ndimage.label(ndimage.binary_opening(pixels & READ, np.ones((2, 2))))
    sizes = np.bincount(parts.ravel())
    sizes[0] = 0
    return parts, sizes


def _centres(count: int) -> np.ndarray:
    return (np.arange(count) + 0.5) / count - 0.5
