"""`adapt --prevalence` fits the probabilities, and moves the threshold only where it must."""

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.adaptation.shares import offset_for_mean
from hilum.probability import softmax


def labs(prevalence, shift, seed, patients=600):
    """Simulated. The classes overlap, so the scores show no groups."""
    random = np.random.default_rng(seed)
    sick = random.permutation(patients) < prevalence * patients
    values = random.normal(20 + 1.1 * sick[:, None] + shift, 1, (patients, 2)).round(3)
    table = pd.DataFrame(values, columns=["crp", "ldh"])
    return table.assign(label=np.where(sick, "sick", "well"))


def trained(**options):
    options |= {"method": "logistic", "folds": 2, "positive": "sick"}
    return hilum.train(labs(0.5, 0, 0, 300), "label", **options).model


@pytest.fixture(scope="module")
def model():
    return trained()


@pytest.mark.parametrize("shares", [[0.95, 0.05], [0.5, 0.1, 0.4]])
def test_the_offset_gives_each_class_its_mean_probability(shares):
    logits = np.random.default_rng(0).normal(size=(200, len(shares))) + 9 * np.arange(len(shares))
    fitted = softmax(logits + offset_for_mean(logits, np.array(shares)))
    assert fitted.mean(axis=0) == pytest.approx(shares, abs=1e-4)


@pytest.mark.parametrize(
    ("shift", "kept"), [((0, 0), True), ((1, -1), True), ((2, 2), False), ((-2, -2), False)]
)
def test_a_rare_class_gets_its_mean_and_is_still_answered(model, shift, kept, tmp_path):
    target = labs(0.05, np.array(shift), 1)
    result = hilum.adapt(model, target, out=tmp_path / "new", prevalence=0.05)
    answers = hilum.predict(tmp_path / "new", target)
    assert answers["p_sick"].mean() == pytest.approx(0.05, abs=0.01)
    assert answers["prediction"].equals(model.predict(target)["prediction"]) == kept
    assert result["after"]["balanced_accuracy"]["value"] > 0.72
    called = answers["p_sick"] > result["decision"]["threshold"]
    assert (called == (answers["prediction"] == "sick")).mean() > 0.99


@pytest.mark.parametrize(
    ("options", "shift"), [({"sensitivity": 0.85}, 0), ({"threshold": 0.5, "prevalence": 0.45}, 1)]
)
def test_a_chosen_threshold_that_still_fits_is_kept(options, shift):
    model, target = trained(**options), labs(0.3, np.array([shift, -shift]), 1)
    answers = hilum.adapt(model, target, prevalence=0.3).predict(target)
    assert answers["prediction"].equals(model.predict(target)["prediction"])
