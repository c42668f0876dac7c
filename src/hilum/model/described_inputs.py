"""The schema that a model stores: each input that it reads, described, with its reliance."""

from typing import Any

import numpy as np
import pandas as pd

from hilum.cohort.completeness import usual_lack
from hilum.cohort.description import described
from hilum.cohort.ranges import NORMAL
from hilum.cohort.schema import PERCENTILES, Description, Role, Schema
from hilum.methods.inputs import Inputs
from hilum.model.scorer import Scorer
from hilum.prepare.fields import FieldScales

_CASES_ALONE = 64
_CASES = 5000
_BINS = 4
_PATIENTS_IF_UNKNOWN = 50
"""Few enough that an older model's checks err towards going on."""


def stored_schema(scorer: Scorer, prepared: Inputs, held_out: np.ndarray) -> Schema:
    """`held_out` has out-of-fold estimates for the cases, with NaN rows where there is none."""
    cohort, read = prepared.cohort, scorer.predictor.columns()
    schema = described(cohort)
    descriptions = {name: each for name, each in schema.descriptions.items() if name in read}
    inputs = {
        name: own
        for name, columns in prepared.by_name().items()
        if (own := [column for column in columns if column in descriptions])
    }
    some = prepared.take(_spaced(len(cohort), _CASES_ALONE))
    alone = [
        scorer.probabilities(some.only(name)).var(axis=0).sum() if len(inputs) > 1 else 1
        for name in inputs
    ]
    scored = np.flatnonzero(~np.isnan(held_out).any(axis=1))
    scored = scored[_spaced(len(scored), _CASES)]
    fields = cohort.numbers | cohort.categories
    for share, columns in zip(_shares(alone), inputs.values(), strict=True):
        explained = [
            _explained(fields[name][scored], held_out[scored]) if name in fields else 1
            for name in columns
        ]
        for name, part in zip(columns, _shares(explained), strict=True):
            reliance = round(float(share * part), 4)
            descriptions[name] = descriptions[name].model_copy(update={"reliance": reliance})
    schema = schema.with_descriptions(descriptions)
    return schema.model_copy(update={"usual_lack": usual_lack(cohort, schema)})


def _spaced(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).astype(int)


def _shares(weights: list[float]) -> np.ndarray:
    positive = np.clip(weights, 1e-12, None)
    return positive / positive.sum()


def _explained(cells: np.ndarray, estimates: np.ndarray) -> float:
    """The part of the estimates' variance that a field's values explain alone, beyond chance."""
    filled = cells != "" if cells.dtype == object else ~np.isnan(cells)
    if filled.sum() < 2:
        return 0
    cells, centred = cells[filled], estimates[filled] - estimates[filled].mean(axis=0)
    if cells.dtype != object:
        edges = np.sort(cells)[len(cells) * np.arange(1, _BINS) // _BINS]
        cells = np.searchsorted(edges, cells) + np.searchsorted(edges, cells, "right")
    codes = pd.factorize(cells)[0]
    sums = np.array([np.bincount(codes, column) for column in centred.T])
    between = (sums**2 / np.bincount(codes)).sum()
    return float(between - codes.max() * centred.var(axis=0).sum())


def from_moments(schema: Schema, fields: FieldScales, read: list[str]) -> Schema:
    """What an older folder allows: it stored means, deviations and the common categories."""
    descriptions: dict[str, Any] = {name: {} for name in schema.names(Role.IMAGE, Role.TEXT)}
    descriptions |= {name: {"values": values} for name, values in fields.levels.items()}
    # Arrays of the wrong length are reported, by name, when the folder's shapes are checked.
    moments = zip(
        fields.knee.tolist(), fields.mean.tolist(), fields.deviation.tolist(), strict=False
    )
    descriptions |= {
        name: _of_moments(*each) for name, each in zip(fields.numbers, moments, strict=False)
    }
    own = [name for name in descriptions if name in read]
    # It does not say what it relies on, so each image, each note and the fields count alike.
    in_record = set(fields.columns) & set(own)
    weights = _shares([1 / len(in_record) if name in in_record else 1 for name in own])
    return schema.with_descriptions(
        {
            name: Description(reliance=weight, patients=_PATIENTS_IF_UNKNOWN, **descriptions[name])
            for name, weight in zip(own, weights.tolist(), strict=True)
        }
    )


def _of_moments(knee: float, mean: float, deviation: float) -> dict[str, Any]:
    scores = np.array([NORMAL.inv_cdf(percent / 100) for percent in PERCENTILES])
    if knee > 0:  # It is half the geometric mean of the absolute values other than 0.
        spread = min(deviation * 1.2 if mean > 1 else max(deviation, 1.5), 10)
        percentiles, signed = 2 * knee * np.exp(spread * scores), None
    else:
        percentiles, signed = mean + deviation * scores, mean < 3 * deviation
        spread = deviation if signed else deviation / mean
    return {"percentiles": percentiles.tolist(), "spread": spread, "signed": signed, "zeros": 0.01}
