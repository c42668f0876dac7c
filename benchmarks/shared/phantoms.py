"""Simulated images, which teach the chest network what is no real film."""

import numpy as np
from PIL import Image

SIDE = 96
DOWN, ACROSS = (np.indices((SIDE, SIDE), np.float32) + 0.5) / SIDE


def clouds(random: np.random.Generator, cells: int) -> np.ndarray:
    coarse = random.standard_normal((cells, cells), np.float32)
    return np.asarray(Image.fromarray(coarse).resize((SIDE, SIDE), Image.Resampling.BICUBIC))


def ellipse(down: float, across: float, height: float, width: float) -> np.ndarray:
    """Under 1 inside."""
    return ((DOWN - down) / height) ** 2 + ((ACROSS - across) / width) ** 2


def drawn_film(random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Two dark lungs on an even ground, and their mask."""
    down, apart, height, width = random.uniform((0.42, 0.17, 0.24, 0.1), (0.55, 0.23, 0.36, 0.16))
    lungs = np.minimum(*(ellipse(down, 0.5 + x, height, width) for x in (-apart, apart))) < 1
    texture = random.uniform(0, 15) * clouds(random, random.integers(8, 64))
    return 170 - random.uniform(50, 120) * lungs + texture, lungs


def ct_slice(random: np.random.Generator) -> np.ndarray:
    """A body in a lung or soft-tissue window, with or without lungs, couch and round field."""
    height, width = random.uniform((0.22, 0.34), (0.58, 0.62))
    body = ellipse(0.5, 0.5, height, width) + 0.04 * clouds(random, 5) < 1
    air, tissue = random.uniform((0, 190), (120, 255)) if random.random() < 0.75 else (0, 100)
    image = np.where(body, tissue + random.uniform(0, 14) * clouds(random, 20), air)
    size = random.uniform(0.4, 1) ** 0.5 * (random.random() < 0.9) + 1e-3
    sides = (
        ellipse(0.52, 0.5 + x * width, 0.78 * size * height, 0.42 * size * width)
        for x in (-0.44, 0.44)
    )
    heart = ellipse(0.5 - 0.3 * height, 0.53, *random.uniform(0.15, 0.45, 2) * (height, width))
    lungs = (np.minimum(*sides) + 0.12 * clouds(random, 7) < 1) & (heart > 1)
    opacities = np.maximum(clouds(random, 8) - random.uniform(0, 2.5), 0)
    lung = air + random.uniform(0, 0.3) * tissue * (1 + 0.5 * clouds(random, 48)) + 130 * opacities
    image = np.where(lungs, np.minimum(lung, tissue), image)
    image[ellipse(0.5 + 0.55 * height, 0.5, 0.06, 0.05) < 1] = 250
    if random.random() < 0.6:
        couch = DOWN + 0.5 * (ACROSS - 0.5) ** 2 - 0.56 - height
        image[np.abs(np.abs(couch) - 0.025) < 0.006] = tissue
    if random.random() < 0.4:
        image[ellipse(0.5, 0.5, 0.5, 0.5) > 1] = 0
    return image


def ultrasound(random: np.random.Generator) -> np.ndarray:
    apex = random.uniform(0, 1) ** 2
    depth, angle = np.hypot(DOWN + apex, ACROSS - 0.5), np.arctan2(ACROSS - 0.5, DOWN + apex)
    spread = np.arctan(random.uniform(0.4, 1) / (1 + apex))
    fan = (
        (np.abs(angle) < spread) & (depth > apex + 0.02) & (depth < apex + random.uniform(0.8, 1.2))
    )
    if random.random() < 0.45:
        fan, depth, angle = np.abs(ACROSS - 0.5) < random.uniform(0.3, 0.8), DOWN + apex, ACROSS
    depth = depth + random.uniform(0, 0.07) * clouds(random, 4) + random.normal(0, 0.2) * angle
    rays = np.interp(angle, np.linspace(-1, 1, 20), random.standard_normal(20))
    layers = np.interp(depth - apex, np.linspace(0, 1, 40), random.standard_normal(40))
    patterns = (
        rays * DOWN,
        layers * (1 - DOWN),
        clouds(random, random.integers(3, 10)),
        clouds(random, 48) / 2,
    )
    echo = np.tensordot(random.uniform(0, 0.6, 4), patterns, 1)
    return fan * random.uniform(50, 150) * np.exp(echo - random.uniform(-0.3, 2.5) * (depth - apex))


def no_anatomy(random: np.random.Generator) -> np.ndarray:
    """Clouds, noise and plain shapes."""
    image = random.uniform(40, 200) + random.uniform(0, 60) * (DOWN - 0.5) * random.integers(-1, 2)
    for _ in range(random.integers(1, 3)):
        image = image + random.uniform(2, 45) * clouds(random, int(2 ** random.uniform(1.6, 6.5)))
    for _ in range(random.choice([0, 0, 1, 3])):
        shape = ellipse(*random.uniform(0.1, 0.9, 2), *random.uniform(0.04, 0.3, 2))
        image = image + random.uniform(-90, 120) * (shape < 1)
    return image
