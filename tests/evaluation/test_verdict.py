"""One verdict, worst news first, and the same wherever it is shown. All data is simulated."""

import html
import json
import shutil
from pathlib import Path

import docx
import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.checks.notes import quote
from hilum.evaluation.flow import completed_flow
from hilum.evaluation.verdict import SEVERITIES
from hilum.model.verdict import verdict_of

STORED = sorted((Path(__file__).parents[1] / "stored").glob("format-*/auto/metrics.json"))
QUICK = {"method": "logistic", "folds": 2}


def ward(cases=300, seed=0, shift=0.0, slope=2.0):
    random = np.random.default_rng(seed)
    crp, age = random.normal(size=(2, cases))
    ill = random.random(cases) < 1 / (1 + np.exp(-slope * crp))
    fields = {"crp": (20 + crp + shift).round(3), "age": (60 + 9 * age).round()}
    ids = [f"{seed}-{number}" for number in range(cases)]
    return pd.DataFrame({"patient_id": ids, **fields, "label": np.where(ill, "sick", "well")})


def said(result, topic):
    return [each for each in result["statements"] if each["topic"] == topic]


def assert_shown_whole(result):
    ranks = [SEVERITIES.index(each["severity"]) for each in result["statements"]]
    assert ranks == sorted(ranks)
    for shown in (" ".join(repr(result).split()), html.unescape(result.report())):
        assert [text for text in result["verdict"] if text not in shown] == []


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdict") / "model"
    return hilum.train(ward(1500), "label", folder, positive="sick", **QUICK), folder


def test_a_model_carries_the_verdict_of_its_report(trained, tmp_path):
    training, folder = trained
    assert_shown_whole(training)
    sent = json.loads((folder / "metrics.json").read_text())
    for model in (training.model, hilum.load(folder)):
        assert verdict_of(model).as_data()["statements"] == sent["statements"]
    bare = shutil.copytree(folder, tmp_path / "bare")
    (bare / "metrics.json").unlink()
    assert "accuracy is unknown" in verdict_of(hilum.load(bare)).statements[0].text


@pytest.mark.parametrize("metrics", STORED, ids=lambda path: path.parents[1].name)
def test_a_stored_model_gets_a_verdict_from_its_metrics(metrics):
    found, auroc = verdict_of(hilum.load(metrics.parent)), json.loads(metrics.read_text())["auroc"]
    assert found.scores["patient"]["auroc"] == auroc
    assert any(f"AUROC of {auroc['value']:.2f}" in each.text for each in found.statements)


def test_evaluate_measures_coverage_and_names_a_failed_calibration(trained):
    training, folder = trained
    alike = hilum.evaluate(folder, ward(600, seed=1))
    assert {each["severity"] for each in said(alike, "coverage") + said(alike, "training")} == {
        "note"
    }
    assert not said(alike, "calibration")

    table = ward(seed=1, slope=0)
    found, sets = hilum.evaluate(folder, table), training.predict(table)["prediction_set"]
    held = np.mean([truth in each for truth, each in zip(table["label"], sets, strict=True)])
    assert found["coverage"]["value"] == pytest.approx(held) and found["coverage"]["high"] < 0.9
    assert "does not hold" in said(found, "coverage")[0]["text"]
    assert "Calibration has failed" in said(found, "calibration")[0]["text"]
    assert f"against {training['auroc']['value']:.2f}" in said(found, "training")[0]["text"]
    assert "Training, by patient" in repr(found) and "Beside training" in found.report()
    assert_shown_whole(found)


def test_a_good_mean_does_not_hide_a_finding_at_chance():
    table = ward().assign(Mass=np.arange(300) % 2)
    table["Edema"] = (table.pop("label") == "sick").astype(int)
    found = hilum.train(table, ["Edema", "Mass"], **QUICK)
    assert "It is not shown to beat chance for “Mass”." in found["verdict"]


def test_adapt_opens_with_the_scores_and_stops_a_model_that_finds_no_case(trained, tmp_path):
    target = ward(seed=2, shift=-4)
    found = hilum.adapt(trained[1], target, out=tmp_path / "moved", accept="crp")
    assert found["after"]["sensitivity"]["value"] < 0.1
    assert found["verdict"][0].startswith("Do not use this model there. On the target's labels")
    assert found["shares"]["sick"]["target"] == round((target["label"] == "sick").mean(), 2)
    assert "To check the model, label" not in repr(found)
    assert_shown_whole(found)
    assert verdict_of(hilum.load(tmp_path / "moved")).statements[0].text == found["verdict"][0]


def test_compare_gives_the_audit_the_inputs_and_the_gap_in_words(tmp_path):
    table = ward()
    table["ward"] = table["label"].map({"sick": "ICU", "well": "home"})
    found = hilum.compare(table, "label", methods="logistic", inputs=["age", "age,crp"], folds=2)
    assert "'ward' can give the label away" in found["verdict"][0]
    assert "lead over “age” is beyond chance" in said(found, "gap")[0]["text"]
    assert "Set 2: logistic read “crp” and “age”." in found["verdict"]
    assert_shown_whole(found)
    manuscript = docx.Document(hilum.write_report(found, tmp_path).files[0])
    text = " ".join(paragraph.text for paragraph in manuscript.paragraphs)
    assert all(each in text for each in found["verdict"])


def test_cases_without_an_id_are_warned_of(trained):
    table = ward(seed=1)
    table.loc[table.index % 7 == 3, "patient_id"] = None
    assert any("no patient id" in each for each in hilum.evaluate(trained[1], table)["verdict"])
    assert not any("patient id" in each for each in trained[0]["verdict"])


def test_the_audit_counts_whole_patients():
    table = ward().assign(patient_id=np.arange(300) // 3)
    table["ward"] = table["label"].map({"sick": "ICU", "well": "home"})
    (leak,) = (each for each in hilum.audit(table, "label").findings if each.columns == ["ward"])
    sick = table.query("label == 'sick'")["patient_id"].nunique()
    assert {"sick": sick, "well": 0} in leak.evidence["values"].values()


def test_the_flow_ends_in_the_patients_that_were_scored():
    steps = [{"description": "Rows in the table", "cases": 491, "patients": 304}]
    assert completed_flow(steps, {"cases": 491, "patients": 304}) == steps
    assert completed_flow(steps, {"cases": 491, "patients": 298})[-1]["patients"] == 298


@pytest.mark.parametrize("pad", range(9))
def test_quotes_end_at_words(pad):
    text = f"{'bilateral ' * 9}{'a ' * pad}COVID-19{' a' * pad}{' opacities' * 9}"
    found = quote(text, "COVID-19").split()
    assert found[0] == found[-1] == "…"
    assert set(found[1:-1]) - {"a"} == {"bilateral", "COVID-19", "opacities"}
    assert quote("Has COVID-19.", "COVID-19") == "Has COVID-19."
