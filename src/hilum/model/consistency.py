"""Whether a model's parts fit each other. Checksums find damage; this finds a wrong edit."""

from collections.abc import Iterator

import numpy as np

from hilum.cohort.schema import Role
from hilum.model.familiarity import SKETCH_WIDTH
from hilum.model.model import Model
from hilum.parts import parts_within
from hilum.prepare.fields import FieldScales
from hilum.tasks.conformal import COVERAGES

Shape = tuple[int, ...]


def misfits(model: Model) -> Iterator[str]:
    """A sentence on each. It runs no network."""
    task, point = model.table_schema.task, model.operating_point
    classes = len(task.classes)
    if len(set(task.classes)) < max(classes, 2) or task.positive not in (None, *task.classes):
        yield "its classes are not valid."
    if point and point.positive not in range(classes):
        yield "its operating point names no class."
    for name, array, shape in _shapes(model, classes):
        if array.shape != shape:
            yield f"{name} has the shape {array.shape}, not {shape}."
    for part in parts_within(model):
        for name, value in vars(part).items():
            if isinstance(value, np.ndarray) and np.isnan(value).any():
                yield f"{name} holds values that are not numbers."
    for name, roles in _columns(model):
        if name not in model.table_schema.names(*roles):
            yield f"it reads {name!r}, which is no such column of its table."


def _shapes(model: Model, classes: int) -> Iterator[tuple[str, np.ndarray, Shape]]:
    yield "trained_shares", model.trained_shares, (classes,)
    if model.expected_shares is not None:
        yield "expected_shares", model.expected_shares, (classes,)
    yield "conformal.thresholds", model.conformal.thresholds, (len(COVERAGES), classes)
    yield "calibration.weights", model.scorer.calibration.weights, (1,)
    yield "calibration.offset", model.scorer.calibration.offset, (classes,)
    encoder = model.scorer.predictor.frozen_image_encoder()
    for usual in model.familiarity.images.values():
        for name in ("mean", "deviation"):
            yield name, getattr(usual, name), (encoder.width if encoder else SKETCH_WIDTH,)
    for part in parts_within(model):
        if isinstance(part, FieldScales):
            for name in ("knee", "mean", "deviation"):
                yield name, getattr(part, name), (len(part.numbers),)
        if (log_prior := getattr(part, "log_prior", None)) is not None:
            yield "log_prior", log_prior, (classes,)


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
