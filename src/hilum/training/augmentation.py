"""Random changes to pictures that leave the diagnosis as it is. Nothing is mirrored."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

ROTATION, ZOOM, SHIFT, CONTRAST, BRIGHTNESS = 0.12, 0.1, 0.1, 0.15, 0.05
"""Limits at strength 1: radians, then fractions of the size, the half side and the grey range."""


def augmented(pixels: Tensor, random: np.random.Generator, strength: float = 1) -> Tensor:
    """Grey levels [pictures, height, width], 0 to 255, with random affine and intensity changes."""
    if not strength or not len(pixels):
        return pixels.float()
    limits = strength * np.array([ROTATION, ZOOM, SHIFT, SHIFT, CONTRAST, BRIGHTNESS])
    draws = random.uniform(-limits, limits, (len(pixels), len(limits)))
    angle, zoom, across, down, contrast, brightness = torch.tensor(
        draws.T, dtype=torch.float32, device=pixels.device
    )
    cosine, sine = angle.cos() * zoom.exp(), angle.sin() * zoom.exp()
    affine = torch.stack([cosine, -sine, across, sine, cosine, down], dim=1).view(-1, 2, 3)
    pictures = pixels[:, None].float()
    with torch.autocast(pixels.device.type, enabled=False):
        grid = functional.affine_grid(affine, list(pictures.shape), align_corners=False)
        moved = functional.grid_sample(pictures, grid, padding_mode="border", align_corners=False)
    gain, lift = contrast.exp()[:, None, None], 255 * brightness[:, None, None]
    return ((moved[:, 0] - 127.5) * gain + 127.5 + lift).clamp(0, 255)
