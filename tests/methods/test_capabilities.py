"""A predictor that hilum has never seen gains a feature by declaring the capability."""

import numpy as np
import pandas as pd
import pytest
from attribution.planted_cases import fitted, inputs_of

from hilum.adaptation.shares import with_offset
from hilum.attribution.case import explain_case
from hilum.methods.capabilities import Attention
from hilum.methods.protocol import Predictor


class Product(Predictor):
    """Its log-odds are crp x age, and 0 if either is missing."""

    def logits(self, inputs):
        numbers = inputs.cohort.numbers
        return np.outer(np.nan_to_num(numbers["crp"] * numbers["age"]), [1, 0])

    def columns(self):
        return ["crp", "age"]


class Declaring(Product):
    offset: tuple[float, float] = (0, 0)

    def interaction_order(self):
        return 2

    def attention(self, inputs):
        return [Attention({"T-T": 1.0}, {}, [])] * len(inputs)

    def with_offset(self, offset, inputs):
        return Declaring(offset=tuple(offset))


@pytest.fixture(scope="module")
def table():
    crp, age = np.random.default_rng(0).uniform(1, 2, (2, 60))
    return pd.DataFrame({"crp": crp, "age": age, "label": ["sick", "well"] * 30})


@pytest.fixture(scope="module")
def model_with(table):
    model = fitted(table, "logistic")
    identity = {"weights": np.ones(1), "offset": np.zeros(2)}
    calibration = model.scorer.calibration.model_copy(update=identity)

    def build(predictor):
        changes = {"predictor": predictor, "calibration": calibration}
        return model.model_copy(update={"scorer": model.scorer.model_copy(update=changes)})

    return build


def test_explain_shows_what_is_declared(model_with, table):
    plain, declaring = (
        explain_case(model, inputs_of(model, table[:1]), towards=model.classes[0])
        for model in map(model_with, (Product(), Declaring()))
    )
    assert plain["fields"] == declaring["fields"]
    assert plain["interactions"] is None
    assert plain["attention"] is None
    (interaction,) = declaring["interactions"]
    assert interaction["evidence"] == pytest.approx(table["crp"][0] * table["age"][0], abs=1e-4)
    assert declaring["attention"]["meta_paths"] == {"T-T": 1.0}


def test_adapt_gives_its_offset_to_a_predictor_that_takes_it(model_with):
    plain, declaring = (
        with_offset(model_with(predictor).scorer, np.array([1.0, -1.0]), [["crp"]])
        for predictor in (Product(), Declaring())
    )
    assert plain.calibration.offset.tolist() == [1, -1]
    assert declaring.calibration.offset.tolist() == [0, 0]
    assert declaring.predictor.offset == (1, -1)
