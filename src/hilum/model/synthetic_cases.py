"""Synthetic cases with a model's columns, to warm it up or to check an export."""

import io

import numpy as np
from PIL import Image

from hilum.cohort.cases import Cohort
from hilum.cohort.records import read_records
from hilum.cohort.schema import Role
from hilum.model.model import Model

_PLAIN_WORDS = ["cough", "fever", "no", "pain", "chest", "clear", "since", "mild"]
_SHAPES = ((1, 1), (3, 6), (1, 3), (1, 60))
"""The frames of each case's images and the sentences of its notes, in turn."""


def synthetic_cases(model: Model, count: int) -> Cohort:
    """Cases with every input. The first has still images and short notes."""
    random = np.random.default_rng(0)
    schema, familiar = model.table_schema, model.familiarity
    fields = familiar.fields
    records = []
    for case in range(count):
        frames, sentences = _SHAPES[case % len(_SHAPES)]
        record: dict[str, str | bytes] = {}
        for name in schema.names(Role.IMAGE):
            record[name] = _image(random, frames)
        for name in schema.names(Role.TEXT):
            words = random.choice(familiar.words.get(name, _PLAIN_WORDS), (sentences, 6))
            record[name] = " ".join(" ".join(row).capitalize() + "." for row in words).encode()
        for name, levels in fields.levels.items():
            record[name] = str(random.choice(levels))
        raw = random.normal(fields.mean, fields.deviation)
        numbers = np.where(fields.knee > 0, fields.knee * np.sinh(raw * (fields.knee > 0)), raw)
        record |= {name: f"{n:.6f}" for name, n in zip(fields.numbers, numbers, strict=True)}
        records.append(record)
    return read_records(records, schema)


def _image(random: np.random.Generator, frames: int) -> bytes:
    """Smooth noise."""
    first, *others = (
        Image.fromarray(shades).resize((160, 128))
        for shades in random.integers(256, size=(frames, 12, 12), dtype=np.uint8)
    )
    file = io.BytesIO()
    first.save(file, "GIF" if others else "PNG", save_all=bool(others), append_images=others)
    return file.getvalue()
