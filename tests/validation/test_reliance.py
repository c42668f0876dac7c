"""The score is that of the saved model, and the verdict says what it rests on."""

import numpy as np
import pandas as pd
import pytest
from checks.planted import cohort_of, objects
from sklearn.linear_model import Ridge
from sklearn.metrics import roc_auc_score

import hilum
from hilum.validation.reliance import _out_of_fold_ridge, find_reliance

QUICK = {"settings": {"trees": 10}, "folds": 3}


def near_the_bar(wrong):
    random = np.random.default_rng(0)
    y = random.integers(2, size=200)
    ward = np.where((y == 1) ^ (np.arange(200) < wrong), "A", "B")
    site = random.choice(["north", "south"], 200)
    return pd.DataFrame({"noise": random.normal(size=200), "ward": ward, "site": site, "y": y})


def test_a_dropped_column_is_in_no_fold():
    table = near_the_bar(wrong=9)
    whole, without = (
        hilum.train(each, "y", **QUICK) for each in (table, table.drop(columns="ward"))
    )
    assert whole.metrics["inputs"] == ["noise"]
    assert whole.metrics["splits"] == without.metrics["splits"]


def test_a_column_that_stays_is_in_every_fold_and_the_verdict_asks_about_it():
    training = hilum.train(near_the_bar(wrong=11), "y", **QUICK)
    for _, fold in training.out_of_fold.groupby("fold"):
        assert roc_auc_score(fold["label"], fold["p_1"]) > 0.85
    assert training.metrics["reliance"]["without"]["auroc"]["value"] < 0.6
    assert any("“ward”" in said and "known at the time" in said for said in training["verdict"])


@pytest.mark.parametrize(("cases", "noise"), [(1000, 5), (400, 300)])
def test_inputs_that_tell_the_same_thing_do_not_hide_each_other(cases, noise):
    random = np.random.default_rng(0)
    labels = random.integers(2, size=cases)
    later = 2.5 * labels + random.normal(size=cases)
    leaks = {f"leak{k}": later + random.normal(0, 0.3 * k, cases) for k in range(5)}
    leaks["either end"] = later * random.choice([-1, 1], cases)
    leaks["measured"] = np.where(later > 1.2, random.normal(size=cases), np.nan)
    honest = {"age": 0.5 * labels + random.normal(size=cases)}
    numbers = {f"c{k}": random.normal(size=cases) for k in range(noise)} | honest | leaks
    ward = {"ward": objects(np.where(later > 1, "a", "b"))}
    cohort = cohort_of(labels, numbers=numbers, categories=ward)
    reliance = find_reliance(cohort, [*numbers, *ward], {}, np.arange(cases) % 5)
    assert set(reliance.inputs) == {*leaks, *ward}
    assert (
        roc_auc_score(labels, reliance.without[:, 1]) < roc_auc_score(labels, honest["age"]) + 0.02
    )


def test_notes_count_by_what_the_method_made_of_them():
    random = np.random.default_rng(0)
    labels = random.integers(2, size=1000)
    told = 1 / (1 + np.exp(0.3 - 0.6 * labels - random.normal(size=1000)))
    numbers = {"later": 3 * labels + random.normal(size=1000), "c1": random.normal(size=1000)}
    cohort = cohort_of(labels, numbers=numbers, texts={"notes": objects(["."] * 1000)})
    alone = {"notes": np.stack([1 - told, told], axis=1)}
    reliance = find_reliance(cohort, [*numbers, "notes"], alone, np.arange(1000) % 5)
    assert reliance.inputs == ["later"]
    left = roc_auc_score(labels, reliance.without[:, 1])
    assert left == pytest.approx(roc_auc_score(labels, told), abs=0.02)


@pytest.mark.parametrize("width", [4, 90])
def test_the_ridge_is_that_of_scikit_learn_fitted_without_each_fold(width):
    random = np.random.default_rng(0)
    design, targets = random.normal(size=(60, width)).astype("f4"), random.normal(size=(60, 2))
    weights, folds = random.uniform(0.5, 1.5, 60), np.arange(60) % 3
    fitted = _out_of_fold_ridge(design, targets, weights, folds, 7.0)
    seen = folds > 0
    centred = targets[seen] - np.average(targets[seen], 0, weights[seen])
    ridge = Ridge(7.0, fit_intercept=False).fit(
        design[seen], centred, (weights / weights.mean())[seen]
    )
    assert fitted[~seen] == pytest.approx(ridge.predict(design[~seen]), abs=1e-4)
