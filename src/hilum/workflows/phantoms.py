"""Drawn X-rays, CT slices and ultrasound frames for the simulated cohort."""

import numpy as np
from PIL import Image

SIDE = 256


class _Canvas:
    """Coordinates from -1 to 1, a little zoomed and shifted."""

    def __init__(self, random: np.random.Generator) -> None:
        self.random = random
        self.down, self.across = (
            axis * random.uniform(0.92, 1.08) + random.normal(0, 0.04)
            for axis in np.mgrid[-1 : 1 : SIDE * 1j, -1 : 1 : SIDE * 1j]
        )

    def blob(self, x: float, y: float, width: float, height: float, edge: float) -> np.ndarray:
        distance = ((self.across - x) / width) ** 2 + ((self.down - y) / height) ** 2
        return np.exp(-(distance**edge))

    def opacity(self, lungs: np.ndarray) -> np.ndarray:
        side, height = self.random.choice([-0.38, 0.38]), self.random.uniform(-0.3, 0.2)
        return self.random.uniform(70, 110) * lungs * self.blob(side, height, 0.17, 0.17, 1)

    def developed(self, greys: np.ndarray) -> np.ndarray:
        """With the mottle of tissue and the grain of a detector."""
        mottle = Image.fromarray(self.random.normal(0, 7, (24, 24)).astype(np.float32))
        grain = self.random.normal(0, 3, greys.shape)
        return (greys + np.asarray(mottle.resize((SIDE, SIDE))) + grain).clip(0, 255).astype("u1")


def film(random: np.random.Generator, *, opacity: bool) -> np.ndarray:
    canvas = _Canvas(random)
    blob, curve = canvas.blob, canvas.down + 0.5 * canvas.across**2
    lungs = blob(-0.38, -0.05, 0.28, 0.6, 4) + blob(0.38, -0.05, 0.28, 0.6, 4)
    ribs = np.sin(curve * random.uniform(24, 32) + random.uniform(0, 6))
    greys = 30 + 150 * blob(0, 0.1, 0.88, 1.3, 6) + lungs * (10 * ribs - 110)
    greys += 70 * lungs * blob(0.15, 0.3, 0.28, 0.28, 2)
    return canvas.developed(greys + canvas.opacity(lungs) if opacity else greys)


def ct_slice(random: np.random.Generator, *, opacity: bool) -> np.ndarray:
    canvas = _Canvas(random)
    blob = canvas.blob
    lungs = blob(-0.38, -0.03, 0.28, 0.45, 6) + blob(0.38, -0.03, 0.28, 0.45, 6)
    greys = 10 + 170 * blob(0, 0, 0.85, 0.65, 12) - 150 * lungs + 70 * blob(0, 0.42, 0.1, 0.1, 4)
    return canvas.developed(greys + canvas.opacity(lungs) if opacity else greys)


def ultrasound_frame(random: np.random.Generator, *, opacity: bool) -> np.ndarray:
    """A fan with the pleura and its echoes. A wet lung adds bright rays, the B-lines."""
    canvas = _Canvas(random)
    depth = np.hypot(canvas.across, canvas.down + 1.1)
    angle = np.arctan2(canvas.across, canvas.down + 1.1)
    pleura = random.uniform(0.5, 0.65)
    greys = 60 + 130 * np.cos(np.pi * depth / pleura) ** 40 * np.exp(pleura - depth)
    for ray in random.uniform(-0.2, 0.2, 2 if opacity else 0):
        greys += 90 * np.exp(-(((angle - ray) / 0.04) ** 2)) * (depth > pleura)
    return canvas.developed(greys * ((abs(angle) < 0.5) & (depth > 0.3) & (depth < 1.9)))
