from types import SimpleNamespace

import numpy as np
import pytest
from scipy.special import expit
from support import cases

import hilum
from hilum.evaluation.paired import Answers, difference
from hilum.tasks.classes import Classes

LABELS = np.arange(300) % 2
COHORT = SimpleNamespace(
    labels=LABELS[:, None], groups=np.arange(300), task=Classes(label="y", classes=("a", "b"))
)


def called_different(seeds, gain):
    """Of simulated networks whose strength varies with the seed."""
    random, called = np.random.default_rng(0), []
    for _ in range(40):
        noise = random.normal(size=300)
        strengths = random.normal([[1 + gain], [1]], 0.15, (2, seeds))
        runs = [
            [Answers.likeliest(expit(np.outer(noise + k * LABELS, [-1, 1]))) for k in run]
            for run in strengths
        ]
        found = difference(*runs, COHORT, ["auroc"], 0)["auroc"]
        called.append(not found["low"] <= 0 <= found["high"])
    return np.mean(called)


def test_seeds_of_one_network_are_not_called_different(monkeypatch):
    monkeypatch.setattr("hilum.stats.resampling.MOST_RESAMPLES", 200)
    assert called_different(seeds=1, gain=0) > 0.6
    assert called_different(seeds=3, gain=0) <= 0.1
    assert called_different(seeds=3, gain=0.7) > 0.8


def test_a_network_gets_three_seeds_and_shows_their_mean(tmp_path):
    table = cases(tmp_path, patients=60, seed=3).drop(columns=["image", "notes"])
    options = {"methods": "mlp:epochs=2,logistic", "folds": 2, "first_folds": 1}
    comparison = hilum.compare(table, "label", **options)
    runs = {run["name"]: run for run in comparison["runs"]}
    assert [run["seeds"] for run in runs.values()] == [3, 1]
    best = runs[comparison["best"]]
    assert best["difference"]["auroc"] == {"value": 0, "low": 0, "high": 0}
    for run in runs.values():
        gap = run["auroc"]["value"] - best["auroc"]["value"]
        assert run["difference"]["auroc"]["value"] == pytest.approx(gap)
    once = hilum.compare(table, "label", seeds=1, **options)["runs"][0]
    assert once["seeds"] == 1
    assert once["auroc"] != runs["mlp:epochs=2"]["auroc"]
