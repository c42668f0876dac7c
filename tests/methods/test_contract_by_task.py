"""What every method promises for each kind of task, checked through the public commands."""

import html
import json

import httpx
import numpy as np
import pandas as pd
import pytest
from methods.quick_settings import QUICK_SETTINGS
from scipy.stats import spearmanr
from support import cases

import hilum
from hilum import HilumError
from hilum.methods.registry import METHODS, method_named
from hilum.server.run import serving
from hilum.stats import resampling

GRADES = "mild", "moderate", "severe"
KINDS = {
    "multilabel": ({"label": "y"}, ["prediction", "p_Edema", "p_Mass", "prediction_set"]),
    "ordinal": ({"label": "y", "order": GRADES}, ["prediction", *(f"p_{g}" for g in GRADES)]),
    "regression": ({"label": "y"}, ["prediction", "low", "high"]),
    "survival": ({"label": "y", "follow_up": "days", "horizon": (5, 20)}, ["risk", "risk_5"]),
}
READ_IMAGES = "pcn2", "hofn", "kg-attention", "marpda"
RISING = {"multilabel": "p_Edema", "ordinal": "p_severe", "regression": "prediction"}


def outcome_table(kind, folder, patients=160, seed=0):
    """The outcome follows `crp`, the notes and the image."""
    table, random = cases(folder, patients=patients, seed=seed), np.random.default_rng(seed)
    truth = (table.pop("label") == "sick") + (table["crp"] - 25) / 30
    severity = (truth + random.normal(0, 0.8, patients)).to_numpy()
    if kind == "multilabel":
        present = np.column_stack(
            [severity > 0.5, table["age"] + random.normal(0, 12, patients) > 78]
        )
        table["y"] = ["|".join(np.array(["Edema", "Mass"])[row]) or "No Finding" for row in present]
    elif kind == "ordinal":
        table["y"] = np.array(GRADES)[np.digitize(severity, [-0.2, 1.1])]
    elif kind == "regression":
        table["y"] = (50 + 10 * severity).round(1)
    else:
        death, leaving = (
            random.exponential(30 * np.exp(-1.5 * severity)),
            random.uniform(0, 90, patients),
        )
        table["y"], table["days"] = (
            (death <= leaving).astype(int),
            np.minimum(death, leaving).round(2),
        )
    return table, truth


@pytest.fixture(scope="module", autouse=True)
def few_resamples():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resampling, "MOST_RESAMPLES", 100)
        yield


@pytest.fixture(scope="module", params=KINDS)
def kind(request):
    return request.param


@pytest.fixture(scope="module")
def tables(kind, tmp_path_factory):
    folder = tmp_path_factory.mktemp(kind)
    return outcome_table(kind, folder)[0], *outcome_table(kind, folder, 100, seed=1)


@pytest.fixture(scope="module", params=["auto", "logistic"])
def trained(request, kind, tables, tiny_encoder, tmp_path_factory):
    table = tables[0].assign(copy=tables[0]["y"], site=["North", "South"] * 40 + ["East"] * 80)
    table["seen"] = pd.date_range("2021-01-01", periods=len(table)).astype(str)
    options = {"settings": {"image_encoder": tiny_encoder, "trees": 20}}
    if request.param == "logistic":  # It reads no images, and auditing them takes longest.
        table, options = table.drop(columns="image"), {}
    folder = tmp_path_factory.mktemp("trained") / "model"
    options |= {"method": request.param, "folds": 3, "time": "seen", **KINDS[kind][0]}
    return hilum.train(table, out=folder, **options), folder


def test_it_learns_and_answers_alike_from_its_folder(kind, tables, trained):
    (training, folder), (_, new, truth) = trained, tables
    answers = hilum.predict(folder, new)
    assert training["task"] == kind
    assert set(KINDS[kind][1]) <= set(answers)
    assert spearmanr(answers[RISING.get(kind, "risk")], truth).statistic > 0.6
    pd.testing.assert_frame_equal(answers, training.predict(new))
    pd.testing.assert_frame_equal(answers[:1], hilum.predict(folder, new[:1]), atol=1e-4)


def test_a_copy_of_the_label_is_never_an_input(trained):
    assert not {"copy", "y", "days"} & set(trained[0].model.columns)


def test_it_is_scored_by_site_and_time_and_reported_without_small_counts(trained):
    training, folder = trained
    sent = json.loads((folder / "metrics.json").read_text())
    metric = sent["compared"][0]
    assert sent[metric] == training[metric]
    assert sent[metric]["low"] < sent[metric]["value"] < sent[metric]["high"]
    assert all(sent["splits"][name][metric]["value"] for name in ("site", "time"))
    assert "class_patients" not in json.dumps(sent)
    assert sent["verdict"][0][:40] in html.unescape((folder / "report.html").read_text())


def test_it_is_evaluated_on_new_patients(tables, trained):
    training, folder = trained
    found = hilum.evaluate(folder, tables[1])
    metric = found["compared"][0]
    assert found[metric]["value"] == pytest.approx(training[metric]["value"], rel=0.25)
    assert "Verdict" in found.report()


def test_the_planted_field_leads_its_explanation(kind, tables, trained):
    new, folder = tables[1], trained[1]
    towards = {"multilabel": "Edema", "ordinal": "severe", "survival": "20"}.get(kind)
    case = hilum.explain(folder, new, row=int(new["crp"].argmax()) + 1, towards=towards)
    assert case["fields"][0]["name"] == "crp"
    assert case["fields"][0]["evidence"] > 0
    assert "crp" in case.report() and "crp" in repr(case)
    assert "crp" in hilum.explain(folder, new, cases=3).report()


def test_it_is_served_and_exported(kind, tables, trained, tmp_path):
    folder, case = trained[1], tables[1][["crp", "age"]][:1]
    expected = hilum.predict(folder, case)[KINDS[kind][1]]
    with (
        serving(folder, port=0) as address,
        httpx.Client(base_url=address, trust_env=False) as client,
    ):
        form = case.astype(str).iloc[0].to_dict()
        answer = client.post("/predict", data=form).json()
        assert client.post("/explain", data=form).status_code == 200
        assert client.get("/card").json()["task"] == kind
        assert KINDS[kind][1][-1] in client.get("/openapi.json").text
    pd.testing.assert_frame_equal(pd.DataFrame([answer])[expected.columns], expected)
    if trained[0]["method"] == "logistic" or kind == "multilabel":
        hilum.export(folder, tmp_path / "export")
        exported = hilum.predict(tmp_path / "export", case)[expected.columns]
        pd.testing.assert_frame_equal(exported, expected, atol=1e-3)


@pytest.mark.parametrize("name", [name for name in METHODS if not method_named(name).any_task])
def test_another_method_takes_grades_and_refuses_the_rest_by_name(name, kind, tables, request):
    if kind == "ordinal":
        settings = dict(QUICK_SETTINGS.get(name, {}))
        if "image_encoder" in settings:
            settings["image_encoder"] = request.getfixturevalue(settings["image_encoder"])
        table = tables[0][:90] if name in READ_IMAGES else tables[0].drop(columns="image")
        training = hilum.train(table, method=name, settings=settings, folds=2, **KINDS[kind][0])
        assert training["ordinal_c"]["value"] > 0.55
        return
    with pytest.raises(HilumError, match=f"{name} learns classes and grades.*{kind}"):
        hilum.train(tables[0].drop(columns="image"), method=name, **KINDS[kind][0])


def test_adapt_learns_from_labels_and_without_them_takes_only_grades(kind, tables, trained):
    _, new, truth = tables
    new = new.assign(patient_id=[f"new-{each}" for each in range(len(new))])
    adapted = hilum.adapt(trained[1], new, use_labels=True, folds=2)
    assert spearmanr(adapted.predict(new)[RISING.get(kind, "risk")], truth).statistic > 0.6
    if kind == "ordinal":
        assert hilum.adapt(trained[1], new).model.classes == GRADES
        return
    with pytest.raises(HilumError, match=f"Without --use-labels, adapt needs.*{kind}"):
        hilum.adapt(trained[1], new)
