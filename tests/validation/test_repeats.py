"""Repeats, the learning curve and the sample size, on simulated tables."""

import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import hilum
from hilum.evaluation.repeats import over_repeats
from hilum.stats.resampling import Interval
from hilum.validation.fitting import Fitter
from hilum.validation.learning_curve import drawn_by_default
from hilum.validation.repeats import MOST_REPEATS, default_repeats

QUICK = {"folds": 2, "settings": {"trees": 0}}


def table(patients=120, seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(10, 1, (patients, 3)).round(2), columns=["a", "b", "c"])
    score = frame["a"] - 10 + random.normal(size=patients)
    return frame.assign(
        ward=random.choice(list("xyz"), patients), y=np.where(score > 0.7, "yes", "no")
    )


def test_metrics_are_means_of_each_repeats_own(tmp_path):
    once = hilum.train(table(), "y", repeats=1, **QUICK)
    found = hilum.train(table(), "y", tmp_path / "model", repeats=3, **QUICK)
    rows = pd.read_csv(tmp_path / "model.private" / "out-of-fold-repeats.csv").groupby("repeat")
    each = [roc_auc_score(own["label"] == "yes", own["p_yes"]) for _, own in rows]
    assert len(set(each)) == 3 and found["by_repeat"] == pytest.approx(each)
    assert found["auroc"]["value"] == pytest.approx(np.mean(each))
    assert found["splits"]["patient"]["auroc"] == found["auroc"]
    assert found["per_class"]["yes"]["auroc"] == found["auroc"]
    assert "mean of 3 repeats" in " ".join(found["verdict"])
    assert found.out_of_fold.equals(once.out_of_fold)
    assert found.predict(table(seed=1)).equals(once.predict(table(seed=1)))


def test_the_interval_widens_with_the_variation_between_repeats():
    def pooled(*values):
        each = [Interval(value=v, low=v - 0.1, high=v + 0.05) for v in values]
        return over_repeats(each, "auroc")

    assert pooled(0.7, 0.7) == pytest.approx({"value": 0.7, "low": 0.6, "high": 0.75})
    between = 1.959964**2 * 0.05**2 * (1 + 1 / 3)
    assert pooled(0.65, 0.7, 0.75).low == pytest.approx(0.7 - np.sqrt(0.1**2 + between))
    assert pooled(0.75, 0.95).high == 1


@pytest.mark.parametrize(
    ("cases", "patients", "quick", "expected"),
    [(100, 100, True, 10), (500, 300, True, 3), (2600, 20, True, 1), (100, 100, False, 1)],
)
def test_only_cheap_folds_are_repeated_by_default(cases, patients, quick, expected, monkeypatch):
    monkeypatch.setattr("hilum.validation.repeats.MOST_REPEATS", MOST_REPEATS)
    cohort = SimpleNamespace(groups=np.arange(cases) % patients)
    fitter = SimpleNamespace(setup=SimpleNamespace(cohort=cohort), quick=quick)
    assert default_repeats(fitter, 5) == expected
    assert drawn_by_default(fitter) == quick


def test_a_learning_curve_never_learns_from_the_cases_it_scores(monkeypatch):
    learned, fit = [], Fitter.fit
    monkeypatch.setattr(
        Fitter, "fit", lambda self, cases: learned.append(cases) or fit(self, cases)
    )
    found = hilum.train(table(200), "y", repeats=1, learning_curve=True, **QUICK)
    points = found["plots"]["learning_curve"]["points"]
    assert [point["patients"] for point in points] == [25, 50, 75, 100]
    assert points[-1]["value"] == found["auroc"]["value"]
    _, one, other, *parts = learned
    assert len(parts) == 6 and all(not (p & one).any() or not (p & other).any() for p in parts)


def test_the_verdict_says_when_events_are_too_few(tmp_path):
    small = hilum.train(table(), "y", tmp_path / "model", repeats=1, **QUICK)
    size = small["sample_size"]
    assert size["parameters"] == 5
    assert size["development"]["events"] == (table()["y"] == "yes").sum()
    sent = json.loads((tmp_path / "model" / "metrics.json").read_text())
    assert "There are too few events: for 5 parameters" in " ".join(sent["verdict"])
    assert "Is the sample large enough?" in (tmp_path / "model" / "report.html").read_text()
    assert "too few" not in " ".join(hilum.train(table(600), "y", repeats=1, **QUICK)["verdict"])
    few, many = (hilum.evaluate(small.model, table(n, seed=1))["verdict"] for n in (100, 5000))
    assert "too few events: for a precise validation" in " ".join(few)
    assert "too few" not in " ".join(many)


@pytest.mark.parametrize("task", ["multilabel", "ordinal", "regression", "survival"])
def test_every_kind_of_task_is_repeated_and_sized(task):
    frame, random = table(), np.random.default_rng(1)
    number = (frame["a"] + random.normal(size=120)).round(2)
    columns, options = {
        "multilabel": ({"z": np.where(number > 10, "yes", "no")}, {"label": ["y", "z"]}),
        "ordinal": ({"y": np.digitize(number, [9.5, 10.5])}, {"order": [0, 1, 2]}),
        "regression": ({"y": number}, {}),
        "survival": ({"days": random.integers(1, 400, 120)}, {"follow_up": "days"}),
    }[task]
    options = {"label": "y", "repeats": 2, "learning_curve": True} | options | QUICK
    found = hilum.train(frame.assign(**columns), **options)
    score = found[found["compared"][0]]
    assert found["task"] == task and score["low"] < score["value"] < score["high"]
    assert score["value"] == pytest.approx(np.mean(found["by_repeat"]))
    assert all(found["sample_size"][key]["needed"] > 120 for key in ("development", "validation"))
    assert "Learning curve" in found.report()
