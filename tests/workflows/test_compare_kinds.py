import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.evaluation.wording import METRIC_NAMES

KINDS = {
    "multilabel": ({"label": "findings"}, "auroc"),
    "ordinal": ({"label": "grade", "order": ["low", "mid", "top"]}, "auroc"),
    "regression": ({"label": "extent"}, "mae"),
    "survival": ({"label": "died", "follow_up": "days"}, "c_index"),
}


def simulated(options, patients=150):
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(patients, 3)).round(2), columns=["a", "b", "c"])
    risk = table["a"] + random.normal(size=patients)
    outcomes = {
        "findings": np.array(["edema", "mass", "edema|mass"])[np.digitize(risk, [-0.5, 0.5])],
        "grade": np.array(["low", "mid", "top"])[np.digitize(risk, [-0.5, 0.5])],
        "extent": (10 + risk).round(2),
        "died": (random.random(patients) < 0.7).astype(int),
        "days": np.ceil(100 * np.exp(-risk)),
    }
    return table.assign(**{k: each for k, each in outcomes.items() if k in list(options.values())})


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_is_ranked_by_its_own_metric(kind):
    options, metric = KINDS[kind]
    comparison = hilum.compare(simulated(options), methods="auto,logistic", folds=2, **options)
    assert (comparison["task"], comparison["compared"][0]) == (kind, metric)
    assert not comparison["failed"]
    scores = {run["name"]: run[metric]["value"] for run in comparison["runs"]}
    best = (min if metric == "mae" else max)(scores.values())
    assert scores[comparison["best"]] == best
    assert best < 1 if metric == "mae" else best > 0.65
    for run in comparison["runs"]:
        assert run["difference"][metric]["value"] == pytest.approx(scores[run["name"]] - best)
    assert METRIC_NAMES[metric] in repr(comparison)
    assert METRIC_NAMES[metric] in comparison.report()


def test_what_serves_only_classes_is_refused_by_name():
    options = KINDS["regression"][0]
    table = simulated(options)
    with pytest.raises(hilum.HilumError, match=r"mlp.*regression"):
        hilum.compare(table, methods="auto,mlp", **options)
    with pytest.raises(hilum.HilumError, match=r"--target.*regression"):
        hilum.compare(table, target=table, methods="auto", **options)


def test_a_rare_class_is_answered_as_the_saved_model_would():
    table = simulated({"label": "extent"}, 300)
    table = table.assign(ill=(table.pop("extent") > 11.8).astype(int))
    (run,) = hilum.compare(table, "ill", methods="logistic", folds=2)["runs"]
    trained = hilum.train(table, "ill", method="logistic", folds=2)
    assert run["sensitivity"] == pytest.approx(trained["sensitivity"])
    assert run["sensitivity"]["value"] > 0.5
