from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import hilum
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.methods.baselines.networks import DeepFm
from hilum.methods.inputs import Inputs
from hilum.methods.protocol import Run
from hilum.methods.registry import method_named

BASELINES = ("logistic", "svm", "tree", "forest", "mlp", "wide-deep", "deepfm")


def cohort_of(visits=1, patients=90, classes=3, columns=("crp", "age", "sex")):
    random = np.random.default_rng(0)
    patient = np.repeat(np.arange(patients), visits)
    table = pd.DataFrame(
        {
            "patient_id": patient,
            "crp": random.normal(patient % classes, 0.8),
            "age": random.normal(60, 10, patients)[patient],
            "sex": random.choice(["F", "M"], patients)[patient],
            "notes": [f"Cough and fever for {days} days, and tired at night." for days in patient],
            "label": np.array(["a", "b", "c"])[patient % classes],
        }
    )
    return read_training(
        table[["patient_id", *columns, "label"]], TableOptions(label="label")
    ).cohort


def fitted(name, cohort, preset="default", **changes):
    method = method_named(name)
    return method.fit(Inputs(cohort), cohort.labels, method.configure(preset, changes), Run())


def features_of(predictor, cohort):
    return predictor.scales.matrix(predictor.scales.apply(cohort))


@pytest.mark.parametrize("name", BASELINES)
def test_a_baseline_says_which_input_it_lacks(name):
    with pytest.raises(hilum.HilumError, match="needs number or category columns"):
        fitted(name, cohort_of(columns=["notes"]), "paper")


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_every_leaf_rests_on_five_patients_however_many_rows_each_has(name):
    cohort = cohort_of(visits=6)
    predictor = fitted(name, cohort, "paper").predictor
    leaves = predictor.head.forest.leaves(features_of(predictor, cohort))
    patients = pd.Series(np.repeat(cohort.groups, leaves.shape[1])).groupby(leaves.ravel())
    assert patients.ngroups > 3 * leaves.shape[1]
    assert patients.nunique().min() >= 5


def test_smaller_leaves_are_refused():
    with pytest.raises(hilum.HilumError, match="leaf_patients"):
        method_named("tree").configure("default", {"leaf_patients": 4})


@pytest.mark.parametrize("name", ["logistic", "svm", "tree", "forest"])
def test_held_out_logits_come_from_other_patients(name):
    cohort = cohort_of(visits=4, patients=200, classes=2, columns=["age"])
    held_out = fitted(name, cohort, "paper").held_out
    assert (held_out.argmax(axis=1) == cohort.strata).mean() < 0.6


@pytest.mark.parametrize(
    ("name", "reference"),
    [("logistic", LogisticRegression()), ("svm", LinearSVC(intercept_scaling=10))],
)
def test_linear_models_are_scikit_learns_up_to_their_scaling(name, reference):
    cohort = cohort_of(classes=2)
    predictor = fitted(name, cohort, "paper").predictor
    features = features_of(predictor, cohort)
    margins = reference.fit(features, cohort.strata).decision_function(features)
    assert np.corrcoef(np.diff(predictor.logits(Inputs(cohort))).ravel(), margins)[0, 1] > 0.9999


@pytest.mark.parametrize("kept", [[0, 2], [1]])
@pytest.mark.parametrize("name", ["logistic", "svm", "tree", "forest"])
def test_a_class_that_training_lacks_is_never_answered(name, kept):
    cohort = cohort_of()
    predictor = fitted(name, cohort.take(np.isin(cohort.strata, kept)), "paper").predictor
    logits = predictor.logits(Inputs(cohort))
    assert np.isfinite(logits).all()
    assert set(logits.argmax(axis=1)) == set(kept)


@pytest.mark.parametrize("columns", [["crp"], ["sex"]])
@pytest.mark.parametrize("name", ["wide-deep", "deepfm"])
def test_embedding_networks_take_numbers_or_categories_alone(name, columns):
    cohort = cohort_of(columns=columns)
    predictor = fitted(name, cohort, epochs=1, min_epoch_steps=1, first_width=8).predictor
    assert np.ptp(predictor.logits(Inputs(cohort)), axis=0).min() > 0


def test_deepfm_adds_the_products_of_every_pair_of_fields():
    torch.manual_seed(0)
    network = DeepFm(numbers=2, levels=[2, 3], classes=2, widths=[4], dropout=0, embedding_size=3)
    features = 10 * torch.randn(5, 9)
    embedded = network.embedded(features)
    pairs = sum(embedded[:, i] * embedded[:, j] for i, j in combinations(range(4), 2))
    others = network.wide(features) + network.deep(embedded.flatten(1))
    torch.testing.assert_close(network(features) - others, network.pairs(pairs))


@pytest.mark.parametrize("name", ["tree", "forest"])
def test_a_threshold_lies_on_a_fixed_grid_and_not_midway_between_two_patients(name):
    forest = fitted(name, cohort_of(), "paper").predictor.head.forest
    splits = forest.children[:, 0] != np.arange(len(forest.children))
    assert len(np.unique(forest.threshold[splits])) > 5
    np.testing.assert_array_equal(forest.threshold * 32 % 1, 0)
