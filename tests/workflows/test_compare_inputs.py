"""`compare --inputs`, on simulated tables."""

import json

import numpy as np
import pandas as pd
import pytest
from support import cases, run

import hilum
from hilum.errors import HilumError
from hilum.methods.protocol import Method

QUICK = {"methods": "logistic", "folds": 2}


@pytest.fixture
def table():
    random = np.random.default_rng(0)
    age, crp, noise = random.normal(size=(3, 240))
    severity = age / 2 + crp + noise / 2
    columns = {"age": age, "crp": np.where(np.arange(240) < 12, np.nan, crp), "severity": severity}
    return pd.DataFrame({"patient_id": [f"P{k}" for k in range(240)], **columns})


def labelled(table):
    return table.assign(label=(table.severity > 0).astype(int)).drop(columns="severity")


def test_sets_share_their_cases_and_folds_and_each_reads_its_own(table, monkeypatch):
    fits, fit = [], Method.fit

    def recorded(method, inputs, *others):
        fits.append((set(inputs.cohort.filled()), tuple(inputs.cohort.patients)))
        return fit(method, inputs, *others)

    monkeypatch.setattr(Method, "fit", recorded)
    sets = [["age"], "CRP", "age, crp"]
    result = hilum.compare(labelled(table), "label", inputs=sets, fresh=True, **QUICK)
    assert [columns for columns, _ in fits[::2]] == [{"age"}, {"crp"}, {"age", "crp"}]
    assert [patients for _, patients in fits] == [patients for _, patients in fits[:2]] * 3
    assert [each["inputs"] for each in result["runs"]] == [["age"], ["crp"], ["age", "crp"]]
    assert [each["cases"] for each in result["runs"]] == [240] * 3
    assert [each["cases_without_any"] for each in result["input_sets"]] == [0, 12, 0]
    assert [pair["sets"] for pair in result["added_value"]] == [[2, 1], [3, 1], [3, 2]]
    first, _, last = (each["auroc"]["value"] for each in result["runs"])
    gaps = result["added_value"][1]["metrics"]
    assert gaps["auroc"]["difference"]["value"] == pytest.approx(last - first)
    assert {gaps[key]["favours"] for key in ("auroc", "brier", "net_benefit@0.5")} == {"own"}
    for shown in (repr(result), result.report()):
        assert "in favour of set 3" in " ".join(shown.split())
        assert "12 cases had none" in shown


def test_a_column_that_cannot_be_read_is_said(table):
    table = labelled(table).assign(result=lambda each: each.label.map({0: "neg", 1: "pos"}))
    result = hilum.compare(table, "label", inputs=["age", "age,result,patient_id"], **QUICK)
    assert set(result["input_sets"][1]["left_out"]) == {"result", "patient_id"}
    assert "CAUTION: “result” was left out of set 2" in repr(result)
    assert "read the same inputs" in result["added_value"][0]["verdict"]
    for sets, message in [
        (["age", "result"], "Set 2 has no input left"),
        (["age", "age,crq"], "no column 'crq'"),
        (["age,crp", "crp,age"], "name the same columns"),
    ]:
        with pytest.raises(HilumError, match=message):
            hilum.compare(table, "label", inputs=sets, **QUICK)


@pytest.mark.parametrize("kind", ["classes", "ordinal", "multilabel", "regression", "survival"])
def test_every_kind_of_task_has_its_gaps(table, kind):
    severity = table.pop("severity")
    grades, options = np.digitize(severity, [-0.5, 0.5]), {"task": kind}
    table["label"] = {
        "multilabel": np.array(["none", "edema", "edema|effusion"])[grades],
        "regression": severity,
        "survival": (np.arange(240) % 4 > 0).astype(int),
    }.get(kind, grades)
    if kind == "survival":
        table["days"], options["follow_up"] = np.exp(3 - severity).round(1), "days"
    result = hilum.compare(table, "label", inputs=["age", "fields"], **options, **QUICK)
    [pair] = result["added_value"]
    lead = next(iter(pair["metrics"].values()))
    assert (lead["metric"], lead["favours"]) == (result["compared"][0], "own")
    assert lead["own"]["value"] == pytest.approx(result["runs"][1][lead["metric"]]["value"])
    metrics = {gap["metric"] for gap in pair["metrics"].values()}
    assert "calibration_slope" in metrics
    assert ("net_benefit" in metrics) == (kind != "regression")
    assert "What the inputs add" in result.report()


def test_the_command_crosses_methods_with_sets(tmp_path, capsys, tiny_encoder):
    cases(tmp_path, signal=("image",)).to_csv(tmp_path / "cases.csv", index=False)
    arguments = "--label label --folds 2 --inputs age,sex --inputs age,sex,image --json"
    arguments += " --methods auto:trees=0,logistic --benefit-at 0.1,0.3"
    done = run(
        capsys,
        "compare",
        tmp_path / "cases.csv",
        "--image-encoder",
        tiny_encoder,
        *arguments.split(),
    )
    pairs = json.loads(done.out)["added_value"]
    assert [(pair["run"], pair["reference"], pair["added"]) for pair in pairs] == [
        (f"{name}: age, sex, image", f"{name}: age, sex", added)
        for name, added in (("auto:trees=0", ["image"]), ("logistic", []))
    ]
    assert list(pairs[0]["metrics"])[-2:] == ["net_benefit@0.1", "net_benefit@0.3"]
