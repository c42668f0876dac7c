"""What is particular to each kind of task once it is fitted. All tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics as reference
from sklearn.model_selection import cross_val_score

import hilum
from hilum.stats.resampling import Sample
from hilum.tasks.multilabel import Multilabel
from hilum.tasks.ordinal import Ordinal
from hilum.tasks.regression import Regression

QUICK = {"folds": 3, "settings": {"trees": 0}}


def fields(rows, seed=0):
    random = np.random.default_rng(seed)
    return pd.DataFrame(random.normal(size=(rows, 3)).round(2), columns=list("abc")), random


def test_a_rare_class_is_answered_and_the_threshold_moves_no_probability():
    table, random = fields(1500)
    table["y"] = np.where(table["a"] + random.normal(size=1500) > 2.7, "ill", "well")
    training = hilum.train(table, "y", **QUICK)
    prevalence = (table["y"] == "ill").mean()
    assert training["sensitivity"]["value"] > 0.7
    assert training["decision"]["threshold"] == pytest.approx(prevalence, abs=1e-3)
    assert f"Threshold: {training['decision']['threshold']:g}" in repr(training)
    for threshold, cut in [
        (None, training.model.decision.prior[0]),
        (0.3, 0.3),
        ("likeliest", 0.5),
    ]:
        answers = training.predict(table, threshold=threshold)
        assert answers["p_ill"].mean() == pytest.approx(prevalence, abs=0.005)
        assert ((answers["prediction"] == "ill") == (answers["p_ill"] >= cut)).all()
    assert hilum.train(table, "y", threshold=0.5, **QUICK)["sensitivity"]["value"] < 0.4


@pytest.mark.parametrize("method", ["auto", "logistic"])
def test_unknown_labels_do_not_bias_a_finding(method):
    table, random = fields(1500)
    truth = table["a"] + random.normal(size=1500) > 0
    # Unknown mostly where it is present, so that taking unknown for absent would reverse it.
    table["first"] = np.where(random.random(1500) < 0.9 * (table["a"] > 0), np.nan, truth)
    table["second"] = (table["b"] + random.normal(size=1500) > 1).astype(int)
    training = hilum.train(table, ["first", "second"], method=method, folds=3)
    chance = training.predict(table)["p_first"]
    assert training["cases"] == 1500
    assert chance.mean() == pytest.approx(truth.mean(), abs=0.06)
    assert reference.roc_auc_score(truth, chance) > 0.8


def test_the_order_of_grades_is_used():
    table, random = fields(90)
    grades = list("pqrstu")
    severity = table["a"] + random.normal(0, 0.7, 90)
    table["y"] = pd.qcut(severity, 6, grades).astype(str)
    chances = {
        task: hilum.train(table, "y", order=grades, task=task, **QUICK).out_of_fold.filter(
            like="p_"
        )
        for task in ("ordinal", "classes")
    }
    losses = {task: reference.log_loss(table["y"], each) for task, each in chances.items()}
    assert losses["ordinal"] < losses["classes"] - 0.01


def test_intervals_cover_new_cases():
    table, random = fields(3400)
    table["y"] = (20 + 5 * table["a"] + 3 * random.standard_t(4, 3400)).round(2)
    model, new = hilum.train(table[:400], "y", **QUICK).model, table[400:]
    for coverage in (0.7, 0.9):
        answers = model.predict(new, coverage=coverage)
        assert new["y"].between(answers["low"], answers["high"]).mean() == pytest.approx(
            coverage, abs=0.04
        )


@pytest.mark.parametrize("method", ["auto", "logistic"])
def test_risks_are_calibrated_under_censoring(method):
    table, random = fields(2500)
    rate = np.exp(table["a"]) / 100
    death, leaving = random.exponential(1 / rate), random.uniform(0, 200, 2500)
    table["died"], table["days"] = death <= leaving, np.minimum(death, leaving).round(1)
    training = hilum.train(
        table, "died", follow_up="days", horizon=[30, 120], method=method, folds=2
    )
    answers = training.predict(table)
    for horizon in (30, 120):
        error = answers[f"risk_{horizon}"] - (1 - np.exp(-rate * horizon))
        assert abs(error.mean()) < 0.025
        assert error.abs().mean() < 0.05


def test_the_metrics_are_those_of_scikit_learn():
    random, sample = np.random.default_rng(0), Sample(np.arange(200))
    truth, chances = random.random((200, 3)) < 0.3, random.random((200, 3))
    labels = np.where(np.arange(200)[:, None] < [0, 0, 50], np.nan, truth)
    found = Multilabel(label="y", findings=tuple("abc")).metrics(
        labels, chances, chances > 0.5, sample
    )
    for name, score in [
        ("auroc", reference.roc_auc_score),
        ("auprc", reference.average_precision_score),
    ]:
        each = [score(truth[start:, k], chances[start:, k]) for k, start in enumerate([0, 0, 50])]
        assert [row[name].value for row in found["per_class"].values()] == pytest.approx(each)
        assert found[name].value == pytest.approx(np.mean(each))

    values, predicted = random.normal(size=(2, 200))
    answers = predicted[:, None] + [0, -1, 1]
    found = Regression(label="y").metrics(values[:, None], predicted[:, None], answers, sample)
    assert found["mae"].value == pytest.approx(reference.mean_absolute_error(values, predicted))
    assert found["rmse"].value == pytest.approx(
        reference.root_mean_squared_error(values, predicted)
    )
    assert found["r2"].value == pytest.approx(reference.r2_score(values, predicted))
    assert found["coverage"].value == pytest.approx(np.mean(abs(values - predicted) <= 1))

    grades, called = random.integers(0, 3, (2, 200))
    chances /= chances.sum(axis=1, keepdims=True)
    found = Ordinal(label="y", classes=tuple("abc")).metrics(
        grades[:, None], chances, called, sample
    )
    expected, worse = chances @ np.arange(3), grades[:, None] > grades
    assert found["grade_error"].value == pytest.approx(
        reference.mean_absolute_error(grades, called)
    )
    assert found["ordinal_c"].value == pytest.approx((expected[:, None] > expected)[worse].mean())


def test_the_estimators_follow_scikit_learn_for_numbers_and_findings():
    table, random = fields(200)
    noisy = table.to_numpy() + random.normal(0, 0.6, (200, 3))
    regressor, classifier = hilum.HilumRegressor("logistic"), hilum.HilumClassifier("logistic")
    assert cross_val_score(regressor, table, noisy[:, 0], cv=2).min() > 0.6
    assert cross_val_score(classifier, table, (noisy > 0) * 1, cv=2, scoring="roc_auc").min() > 0.8
    assert classifier.fit(table, noisy > 0).predict(table).shape == (200, 3)
