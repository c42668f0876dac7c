"""New cases are held to the model's description of its inputs, on simulated records."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.cohort import new_cases
from hilum.cohort.records import read_records
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.tables import table as tables

P = "p_pneumonia"


def patients(count=300, seed=0):
    random = np.random.default_rng(seed)
    ill = random.random(count) < 0.4
    return pd.DataFrame(
        {
            "patient_id": [f"P{seed}-{number}" for number in range(count)],
            "age": (random.normal(55, 14, count) + 6 * ill).clip(19, 89).round(),
            "sex": np.where(random.random(count) < np.where(ill, 0.7, 0.35), "M", "F"),
            "CRP (mg/L)": np.exp(random.normal(2.6 + 1.3 * ill, 0.9)).round(1),
            "ldh": np.exp(random.normal(5.4 + 0.3 * ill, 0.4)).round(),
            "temp": random.normal(37.1 + 0.6 * ill, 0.6).round(1),
            "smoker": np.where(random.random(count) < 0.3, "palący", "niepalący"),
            "diabetes": (random.random(count) < 0.4).astype(int),
            "label": np.where(ill, "pneumonia", "normal"),
        }
    )


def trained(table, **options):
    return hilum.train(table, label="label", method="logistic", folds=2, **options)


@pytest.fixture(scope="module")
def training():
    return trained(patients())


@pytest.fixture(scope="module")
def model(training):
    return training.model


@pytest.fixture(scope="module")
def older(model):
    """As a folder from before inputs were described."""
    bare = model.table_schema.with_descriptions({}).model_copy(update={"usual_lack": None})
    return type(model)(**{**dict(model), "table_schema": bare})


@pytest.fixture
def new():
    return patients(100, 1)


def with_crp(table, header, cells):
    return table.drop(columns="CRP (mg/L)").assign(**{header: cells})


def test_each_input_is_described_without_anyone_s_extreme(training):
    table, description = patients(), training.model.table_schema.descriptions["ldh"]
    low, *_, high = description.percentiles
    assert (table["ldh"] <= low + 5).sum() >= 5 <= (table["ldh"] >= high - 10).sum()
    assert description.percentiles[3] == pytest.approx(table["ldh"].median(), rel=0.03)
    printed = repr(hilum.audit(table, label="label"))
    for text in (printed, training.report()):
        assert "mg/L" in text
        assert "niepalący, palący" in text


def test_a_column_that_is_not_read_is_neither_stored_nor_checked(new):
    table = patients()
    model = trained(table.assign(later=(table["label"] == "normal") * 50 + table["age"] / 9)).model
    assert "later" not in model.table_schema.descriptions
    assert not model.predict(new.assign(later=1e6))["unfamiliar"].any()


WRONG = {
    "ten times": (lambda t: t.assign(ldh=t["ldh"] * 10), "'ldh'.*too large.*factor of 10"),
    "a tenth": (
        lambda t: with_crp(t, "crp", t["CRP (mg/L)"] / 10),
        "'crp'.* to .* here, and .* in training.*too small.*factor of 10",
    ),
    "fahrenheit": (lambda t: t.assign(temp=t["temp"] * 1.8 + 32), "°F for °C"),
    "months": (lambda t: t.assign(age=t["age"] * 12), "'age'.*factor of 1[0-3]"),
    "standardised": (lambda t: t.assign(temp=(t["temp"] - 37.3) / 0.7), "standardised"),
    "1 and 2": (lambda t: t.assign(sex=t["sex"].map({"M": 1, "F": 2})), "'sex' holds"),
    "one of two": (
        lambda t: t.assign(smoker=t["smoker"].replace("palący", "pal¹cy")),
        "--encoding",
    ),
    "chemistry": (lambda t: with_crp(t, "CRP (nmol/L)", t["CRP (mg/L)"]), "nmol/L.*mg/L"),
    "words": (lambda t: t.assign(ldh="raised"), "'ldh' holds words"),
}


@pytest.mark.parametrize("folder", ["model", "older"])
@pytest.mark.parametrize("fault", WRONG)
def test_a_wrong_column_stops_the_run(request, new, fault, folder):
    change, message = WRONG[fault]
    with pytest.raises(HilumError, match=f"(?s){message}.*--accept"):
        request.getfixturevalue(folder).predict(change(new))


def test_other_codes_for_a_number_stop_the_run(model, new):
    with pytest.raises(HilumError, match="'diabetes' holds '2'"):
        model.predict(new.assign(diabetes=new["diabetes"] + 1))


@pytest.mark.parametrize("command", [hilum.evaluate, hilum.explain, hilum.adapt])
def test_every_command_stops(model, new, command):
    with pytest.raises(HilumError, match="another scale"):
        command(model, new.assign(ldh=new["ldh"] * 10))


def test_accepting_a_column_keeps_its_values_and_marks_its_rows(model, new):
    table = new.assign(age=(new["age"] * 12).mask(new.index < 3))
    answers = model.predict(table, accept="Age")
    assert answers["unfamiliar_inputs"].tolist() == [""] * 3 + ["age"] * 97
    assert not np.allclose(answers[P], model.predict(new.assign(age=np.nan))[P])
    with pytest.raises(HilumError, match="--accept names 'agee'"):
        model.predict(table, accept="agee")


@pytest.mark.parametrize("folder", ["model", "older"])
@pytest.mark.parametrize("rows", [1, 3, 10, 100])
def test_the_sickest_and_the_best_pass(request, rows, folder):
    table, model = patients(600, 2), request.getfixturevalue(folder)
    order = table.sort_values(["label", "temp"])
    for part in (order[:rows], order[-rows:]):
        assert model.predict(part)["unfamiliar"].mean() < 0.05


def test_a_lone_case_and_one_patient_s_visits_are_marked_and_not_stopped(model, new):
    for rows in (1, 30):
        answers = model.predict(new.iloc[[0] * rows].assign(ldh=2.5, sex="X"))
        assert set(answers["unfamiliar_inputs"]) == {"ldh|sex"}


SAME = {
    "header": lambda t: with_crp(t, "crp", t["CRP (mg/L)"]),
    "unit in the header": lambda t: with_crp(t, "crp_mg_dl", t["CRP (mg/L)"] / 10),
    "unit in the cells": lambda t: with_crp(
        t, "CRP", [f"{v / 10:.2f} mg/dL" for v in t["CRP (mg/L)"]]
    ),
    "both": lambda t: with_crp(
        t, "CRP [g/L]", [f"{v} mg/L" if v > 20 else f"{v / 1000:.4f}" for v in t["CRP (mg/L)"]]
    ),
    "fahrenheit": lambda t: t.assign(temp=[f"{v * 1.8 + 32:.2f} °F" for v in t["temp"]]),
    "months": lambda t: t.assign(age=t["age"] * 12).rename(columns={"age": "Age (months)"}),
    "sexes": lambda t: t.assign(sex=t["sex"].map({"M": "Male", "F": "FEMALE"})),
    "accents": lambda t: t.assign(smoker=t["smoker"].str.replace("ą", "a")),
    "yes and no": lambda t: t.assign(diabetes=t["diabetes"].map({0: "No", 1: "Yes"})),
}


@pytest.mark.parametrize("spelling", SAME)
def test_what_is_plainly_the_same_gives_the_same_answers(model, new, spelling):
    expected, table = model.predict(new), SAME[spelling](new)
    pd.testing.assert_frame_equal(model.predict(table), expected)
    records = table.astype(str).to_dict("records")
    served = model.answers(model.score(Inputs(read_records(records, model.table_schema))))
    np.testing.assert_allclose(served[P], expected[P])
    assert not served["unfamiliar"].any()


def test_a_unit_that_cannot_be_checked_is_said_or_marked(model, new, capsys):
    table = new.assign(ldh=new["ldh"].astype(str) + " U/L")
    assert not model.predict(table)["unfamiliar"].any()
    assert "'ldh' is in u/L here, and stated no unit in training" in capsys.readouterr().err
    assert set(model.predict(table[:3])["unfamiliar_inputs"]) == {"ldh"}
    assert read_records([{"ldh": "4 ukat/L"}], model.table_schema).unfamiliar["ldh"].all()


@pytest.mark.parametrize("header", ["age", "c1"])
def test_a_few_ages_in_months_leave_the_column_in_years(read, header):
    ages = patients(100)["age"].astype(str).mask(np.arange(100) < 4, "6 months")
    cohort = read(patients(100).drop(columns="age").assign(**{header: ages})).cohort
    assert next(c.unit for c in cohort.schema.columns if c.name == header) == "years"
    assert (cohort.numbers[header] == 0.5).sum() == 4


@pytest.mark.parametrize(
    ("column", "code"),
    [("ldh", -999), ("ldh", 9999), ("CRP (mg/L)", -9), ("CRP (mg/L)", -12.5), ("age", 450)],
)
def test_codes_are_missing_in_training_and_marked_in_new_cases(model, new, column, code, capsys):
    some = new.index % 5 == 0
    answers = model.predict(new.assign(**{column: new[column].mask(some, code)}))
    assert f"{code} (20 cells)" in capsys.readouterr().err
    np.testing.assert_allclose(
        answers[P], model.predict(new.assign(**{column: new[column].mask(some)}))[P]
    )
    assert answers["unfamiliar"].tolist() == some.tolist()

    table = patients()
    (finding,) = hilum.audit(
        table.assign(**{column: table[column].mask(table.index % 20 == 0, code)}), label="label"
    ).findings
    assert (finding.kind, finding.columns, finding.effect) == ("missing-codes", [column], 15)


def test_a_code_keeps_its_meaning_in_another_unit(model, new):
    table = with_crp(new, "crp (mg/dL)", (new["CRP (mg/L)"] / 10).mask(new.index < 5, 9999))
    expected = model.predict(new.assign(**{"CRP (mg/L)": new["CRP (mg/L)"].mask(new.index < 5)}))
    np.testing.assert_allclose(model.predict(table)[P], expected[P])


def test_declared_codes_are_stored_and_an_impossible_value_is_not(new, tmp_path):
    table = patients()
    table.loc[:9, "ldh"], table.loc[10:19, "sex"], table.loc[20, "age"] = 0, "U", 4517
    model = trained(table, missing=["ldh=0", "u"], out=tmp_path / "model").model
    assert model.table_schema.descriptions["sex"].values == ("f", "m")
    assert not any(
        "4517" in file.read_text("utf-8") for file in (tmp_path / "model").glob("*.html")
    )
    stored = json.dumps(model.table_schema.model_dump(mode="json"))
    assert "4517" not in stored
    coded, empty = (model.predict(new[:5].assign(ldh=cell)) for cell in (0, np.nan))
    np.testing.assert_allclose(coded[P], empty[P])


def test_absent_inputs_are_marked_and_said(model, new):
    labs = ["CRP (mg/L)", "temp", "ldh"]
    some = new.index < 30
    table = new.assign(**{name: new[name].mask(some) for name in labs})
    answers = model.predict(table)
    assert answers["incomplete"].tolist() == answers["unfamiliar"].tolist() == some.tolist()
    evaluation = hilum.evaluate(model, table)
    whole = hilum.evaluate(model, new[~some])["auroc"]["value"]
    said = next(sentence for sentence in evaluation["verdict"] if "absent" in sentence)
    assert "13% of the input values were absent, and 30% of the cases were unlike" in said
    assert f"complete cases (70 patients), the AUROC was {whole:.2f}" in said
    assert "3 of 7 inputs in every case" in " ".join(
        hilum.evaluate(model, new.drop(columns=labs))["verdict"]
    )


def test_the_audit_names_a_table_in_which_most_have_no_lab():
    table = patients()
    table.loc[table.index % 5 < 3, ["CRP (mg/L)", "temp", "ldh"]] = np.nan
    (finding,) = hilum.audit(table, label="label").findings
    assert (finding.kind, finding.severity, finding.effect) == ("mostly-missing", "warning", 180)


def test_a_table_in_parts_is_judged_and_answered_as_a_whole(model, tmp_path, monkeypatch, capsys):
    table, path = patients(400, 3), tmp_path / "new.csv"
    table.loc[table.index % 50 == 0, "ldh"] = -999
    monkeypatch.setattr(new_cases, "SAMPLE_ROWS", 64)

    def outcomes():
        table.to_csv(path, index=False)
        answers, said = model.predict(path), capsys.readouterr().err
        table.assign(temp=table["temp"] * 10).to_csv(path, index=False)
        with pytest.raises(HilumError) as stopped:
            model.predict_parts(path)
        return answers, said, str(stopped.value)

    whole = outcomes()
    monkeypatch.setattr(tables, "PART_SIZE", 1500)
    parts = outcomes()
    pd.testing.assert_frame_equal(parts[0], whole[0])
    assert parts[1:] == whole[1:]
    assert whole[1].count("-999 (8 cells)") == 1


def test_the_units_library_is_not_imported_for_units_that_agree():
    program = (
        "import sys, numpy, hilum.model.model; from hilum.tables.conversion import convert;"
        "convert(numpy.ones(1), 'mg/l', 'mg/l'); sys.exit('pint' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_ictcf_s_critically_ill_pass_and_their_d_dimer_in_another_unit_does_not(data):
    table = pd.read_csv(data / "ictcf/severity.csv", dtype=str)
    critical = table["Morbidity"] == "Critically ill"
    model = hilum.train(table[~critical], label="Morbidity", method="logistic", folds=2).model
    assert (model.predict(table[critical])["error"] == "").all()
    dimer = table["DD"].str.extract(r"([\d.]+)")[0].astype(float) * 1000
    with pytest.raises(HilumError, match="'DD' is on another scale"):
        model.predict(table.assign(DD=dimer)[critical])
