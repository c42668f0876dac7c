"""Whether a model's parts fit each other. Checksums find damage; this finds a wrong edit."""

from collections.abc import Iterator

import numpy as np

from hilum.cohort.schema import Role
from hilum.model.familiarity import SKETCH_WIDTH
from hilum.model.model import Model
from hilum.parts import misshapen, parts_within
from hilum.prepare.fields import FieldScales

Shape = tuple[int, ...]


def misfits(model: Model) -> Iterator[str]:
    """A sentence on each. It runs no network."""
    yield from model.decision.misfits(model.task)
    for name, array, shape in _shapes(model, model.task.outputs):
        yield from misshapen(name, array, *shape)
    for part in parts_within(model):
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray) and np.isnan(value).any():
                yield f"{name} holds values that are not numbers."
    for name, roles in _columns(model):
        if name not in model.table_schema.names(*roles):
            yield f"it reads {name!r}, which is no such column of its table."


def _shapes(model: Model, outputs: int) -> Iterator[tuple[str, np.ndarray, Shape]]:
    yield (
        "calibration.weights",
        model.scorer.calibration.weights,
        (1, outputs) if model.task.independent else (1,),
    )
    yield "calibration.offset", model.scorer.calibration.offset, (outputs,)
    encoder = model.scorer.predictor.frozen_image_encoder()
    for usual in model.familiarity.images.values():
        for name in ("mean", "deviation"):
            yield name, getattr(usual, name), (encoder.width if encoder else SKETCH_WIDTH,)
    for part in parts_within(model):
        if isinstance(part, FieldScales):
            for name in ("knee", "mean", "deviation"):
                yield name, getattr(part, name), (len(part.numbers),)
    if (log_prior := model.scorer.predictor.added_prior()) is not None:
        yield "log_prior", log_prior, (outputs,)


def _columns(model: Model) -> Iterator[tuple[str, tuple[Role, ...]]]:
    known = model.familiarity
    by_role = {
        Role.IMAGE: list(known.images),
        Role.TEXT: list(known.words),
        Role.NUMBER: known.fields.numbers,
        Role.CATEGORY: list(known.fields.levels),
    }
    yield from ((name, (role,)) for role, names in by_role.items() for name in names)
    yield from ((name, tuple(by_role)) for name in model.columns)
