"""Noise, blur and JPEG compression at five strengths, to measure a model's robustness."""

import io
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image, ImageFilter

from hilum.imaging.picture import Picture

BLUR_SIDE = 224
"""The blur's strength is in pixels of a frame this wide, so it is the same at any size."""


@dataclass(frozen=True)
class Corruption:
    name: str
    unit: str
    strengths: tuple[float, ...]
    """Mildest first."""
    of_frame: Callable[[np.ndarray, float, np.random.Generator], np.ndarray]

    def __call__(self, picture: Picture, strength: float, random: np.random.Generator) -> Picture:
        frames = [self.of_frame(frame, strength, random) for frame in picture.frames]
        return replace(picture, frames=np.stack(frames))


def _noisy(frame: np.ndarray, deviation: float, random: np.random.Generator) -> np.ndarray:
    return random.normal(frame, deviation).round().clip(0, 255).astype(np.uint8)


def _blurred(frame: np.ndarray, deviation: float, _: np.random.Generator) -> np.ndarray:
    blur = ImageFilter.GaussianBlur(deviation * frame.shape[1] / BLUR_SIDE)
    return np.asarray(Image.fromarray(frame).filter(blur))


def _compressed(frame: np.ndarray, quality: float, _: np.random.Generator) -> np.ndarray:
    saved = io.BytesIO()
    Image.fromarray(frame).save(saved, "JPEG", quality=int(quality))
    return np.asarray(Image.open(saved))


NOISE = Corruption("noise", "grey levels", (5, 10, 20, 35, 50), _noisy)
BLUR = Corruption("blur", "pixels", (0.5, 1, 2, 3, 5), _blurred)
JPEG = Corruption("jpeg", "quality", (70, 50, 30, 15, 5), _compressed)
CORRUPTIONS = (NOISE, BLUR, JPEG)
