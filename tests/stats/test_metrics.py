import json
import tracemalloc
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn import metrics as reference

from hilum.evaluation.paired import Answers
from hilum.stats.class_metrics import auroc
from hilum.stats.resampling import Sample, patient_weights
from hilum.tasks.classes import Classes

TWO = Classes(label="diagnosis", classes=("ill", "well"), positive="ill")
FOUR = Classes(label="grade", classes=("a", "b", "c", "d"), ordered=True)


def figures(labels, probabilities, groups, task, predictions=None, **sampling):
    return task.metrics(labels[:, None], probabilities, predictions, Sample(groups, **sampling))


def headline(labels, probabilities, groups, task):
    return task.headline(labels[:, None], probabilities, None, Sample(groups))


def answers(cases, classes, seed=0, strength=1.0):
    """Labels, probabilities with many ties, and patients with several cases."""
    random = np.random.default_rng(seed)
    labels = random.integers(classes, size=cases)
    odds = np.exp(
        np.round(random.normal(size=(cases, classes)) + strength * np.eye(classes)[labels])
    )
    probabilities = np.round(odds / odds.sum(axis=1, keepdims=True) * 256) / 256
    probabilities[:, -1] = 1 - probabilities[:, :-1].sum(axis=1)
    return labels, probabilities.clip(0), random.integers(cases // 2, size=cases)


@pytest.mark.parametrize("per_patient", [False, True])
def test_two_classes_match_scikit_learn(per_patient):
    labels, probabilities, groups = answers(200, 2)
    found = figures(labels, probabilities, groups, TWO, per_patient=per_patient)
    weight = {"sample_weight": patient_weights(groups) if per_patient else None}
    ill, called, chance = labels == 0, probabilities.argmax(axis=1) == 0, probabilities[:, 0]
    expected = {
        "auroc": reference.roc_auc_score(ill, chance, **weight),
        "auprc": reference.average_precision_score(ill, chance, **weight),
        "brier": reference.brier_score_loss(ill, chance, **weight),
        "accuracy": reference.accuracy_score(ill, called, **weight),
        "balanced_accuracy": reference.balanced_accuracy_score(ill, called, **weight),
        "precision": reference.precision_score(ill, called, **weight),
        "sensitivity": reference.recall_score(ill, called, **weight),
        "specificity": reference.recall_score(~ill, ~called, **weight),
        "npv": reference.precision_score(~ill, ~called, **weight),
        "f1": reference.f1_score(ill, called, **weight),
    }
    for name, value in expected.items():
        assert found[name]["value"] == pytest.approx(value), name
        assert found[name]["low"] < value < found[name]["high"], name
    assert found["per_class"]["well"]["sensitivity"] == pytest.approx(found["specificity"])


def test_ordered_classes_match_scikit_learn():
    labels, probabilities, groups = answers(300, 4)
    called = probabilities.argmax(axis=1).clip(max=2)
    found = figures(labels, probabilities, groups, FOUR, predictions=called)
    truth, macro = np.eye(4)[labels], {"average": "macro", "zero_division": 0}
    expected = {
        "auroc": reference.roc_auc_score(truth, probabilities),
        "auprc": reference.average_precision_score(truth, probabilities),
        "brier": ((truth - probabilities) ** 2).sum(axis=1).mean(),
        "balanced_accuracy": reference.balanced_accuracy_score(labels, called),
        "precision": reference.precision_score(labels, called, **macro),
        "sensitivity": reference.recall_score(labels, called, **macro),
        "f1": reference.f1_score(labels, called, **macro),
        "weighted_kappa": reference.cohen_kappa_score(labels, called, weights="quadratic"),
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected)
    assert auroc(labels, probabilities) == pytest.approx(expected["auroc"])
    assert found["confusion"] == reference.confusion_matrix(labels, called).tolist()
    assert found["per_class"]["d"]["precision"]["value"] is None
    worse = reference.roc_auc_score(labels >= 2, probabilities[:, 2:].sum(axis=1))
    assert found["this_or_worse"]["c"]["value"] == pytest.approx(worse)
    assert list(found["this_or_worse"]) == ["b", "c", "d"]


def test_auroc_leaves_out_an_absent_class():
    probabilities = np.array([[0.6, 0.1, 0.3], [0.3, 0.5, 0.2], [0.4, 0.1, 0.5]])
    assert auroc(np.array([0, 0, 2]), probabilities) == pytest.approx((0.5 + 1) / 2)


def test_calibration_error_of_a_known_table():
    chance = np.repeat([0.25, 0.85], 1000)
    labels = 1 - np.repeat([1, 0, 0, 0, 1, 1, 0, 0], 250)
    found = figures(labels, np.c_[chance, 1 - chance], np.arange(2000), TWO)
    assert found["calibration_error"]["value"] == pytest.approx(0.35 / 2, abs=0.01)


def test_copies_of_a_patient_do_not_narrow_the_interval():
    labels, probabilities, _ = answers(80, 2)
    copies = np.repeat(np.arange(80), 5)
    once = headline(labels, probabilities, np.arange(80), TWO)
    repeated = headline(labels[copies], probabilities[copies], copies, TWO)
    assert repeated["auroc"] == pytest.approx(once["auroc"])


def test_intervals_cover_the_true_auroc():
    true_auroc, covered = 0.7602, 0  # Unit normals one deviation apart.
    for seed in range(100):
        random = np.random.default_rng(seed)
        labels = random.integers(2, size=100)
        chance = 1 / (1 + np.exp(labels - random.normal(size=100)))
        found = headline(labels, np.c_[chance, 1 - chance], np.arange(100), TWO)["auroc"]
        covered += found["low"] <= true_auroc <= found["high"]
    assert 88 <= covered < 100


def test_a_perfect_score_on_few_patients_is_not_certain():
    labels = np.repeat([0, 1], [5, 40])
    found = figures(labels, np.eye(2)[labels], np.arange(45), TWO)
    assert found["sensitivity"] == pytest.approx({"value": 1, "low": 0.478, "high": 1}, abs=1e-3)
    assert found["specificity"]["low"] == pytest.approx(0.912, abs=1e-3)


@pytest.mark.parametrize("task", [TWO, FOUR])
@pytest.mark.parametrize("cases", [0, 1, 12])
def test_a_table_of_one_class_gives_none_and_never_nan(task, cases):
    probabilities = answers(12, len(task.classes))[1][:cases]
    found = figures(np.zeros(cases, int), probabilities, np.arange(cases), task)
    json.dumps(found, allow_nan=False)
    assert found["auroc"]["value"] is None
    assert found["specificity"]["value"] is None
    assert (found["accuracy"]["value"] is None) == (cases == 0)


def test_the_seed_decides_the_interval():
    case = (*answers(60, 2), TWO)
    assert figures(*case, seed=1) == figures(*case, seed=1) != figures(*case, seed=2)


def test_paired_difference():
    labels, weak, groups = answers(200, 2, strength=0.5)
    strong = answers(200, 2, strength=1.5)[1]
    cohort = SimpleNamespace(labels=labels[:, None], groups=groups, task=TWO)
    found = Answers.likeliest(strong).less(Answers.likeliest(weak), cohort, ["auroc"], 0)["auroc"]
    assert found["value"] == pytest.approx(auroc(labels, strong) - auroc(labels, weak))
    assert 0 < found["low"] < found["value"] < found["high"]
    same = Answers.likeliest(weak)
    assert same.less(same, cohort, ["auroc"], 0) == {"auroc": {"value": 0, "low": 0, "high": 0}}


def test_memory_is_bounded_on_a_large_table():
    case = answers(100_000, 2)
    tracemalloc.start()
    headline(*case, TWO)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
