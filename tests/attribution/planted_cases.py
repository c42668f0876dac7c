"""Simulated cases with a lesion at a known place, and ways to ask what a map found."""

import numpy as np
import pandas as pd
from PIL import Image
from support import film

from hilum.cohort.load import read_new
from hilum.methods.inputs import Inputs
from hilum.tables.options import FileOptions

WIDTH, HEIGHT, RADIUS = 240, 144, 15
PLACES = [(0.22, 0.3), (0.78, 0.3), (0.22, 0.7), (0.78, 0.7)]
"""As shares of the width and the height. None is its own mirror image."""


def lesion_film(random, place=None):
    pixels = np.asarray(film(random, size=(WIDTH, HEIGHT))) + random.normal(0, 5, (HEIGHT, WIDTH))
    if place:
        x, y = round(place[0] * WIDTH), round(place[1] * HEIGHT)
        pixels[y - RADIUS : y + RADIUS, x - RADIUS : x + RADIUS] += 130
    return Image.fromarray(pixels.clip(0, 255).astype("u1"))


def lesion_table(folder, count, seed):
    """Even rows have a lesion, at each of `PLACES` in turn."""
    random = np.random.default_rng(seed)
    rows = []
    for case in range(count):
        path = folder / f"{random.integers(10**9)}.png"
        lesion_film(random, None if case % 2 else PLACES[case // 2 % len(PLACES)]).save(path)
        rows.append({"image": str(path), "label": "clear" if case % 2 else "lesion"})
    return pd.DataFrame(rows)


def fitted(table, method="auto", **options):
    from hilum import HilumClassifier

    classifier = HilumClassifier(method, **options)
    return classifier.fit(table.drop(columns="label"), table["label"]).model_


def inputs_of(model, table):
    return Inputs(read_new(table, model.table_schema, FileOptions()).cohort)


def first_map(explanation):
    return np.array(explanation["images"][0]["frames"][0]["map"])


def peaks_at(heat, place):
    """Whether the cell that is largest in size is positive, and touches the lesion."""
    down, across = np.unravel_index(np.abs(heat).argmax(), heat.shape)
    half = 0.5 / len(heat)
    x, y = (2 * across + 1) * half, (2 * down + 1) * half
    near = abs(x - place[0]) < half + RADIUS / WIDTH and abs(y - place[1]) < half + RADIUS / HEIGHT
    return bool(near and heat[down, across] > 0)
