import json

import pandas as pd
import pytest
from assembly.making import dicom, table

import hilum
from hilum import HilumError
from hilum.cli.app import main
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.schema import INPUT_ROLES

LABS = "labs, March.csv"


@pytest.fixture
def exports(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").mkdir()
    labs, outcomes = ["patient,time,test,value,unit"], ["patient,died,died_at,stay"]
    for number in range(12):
        id_ = f"ID{number:03}"
        facts = {"PatientAge": f"0{50 + number}Y", "InstitutionName": "NS"[number % 2]}
        dicom(tmp_path / f"pacs/{number}", id_, number, PatientBirthDate="19550505", **facts)
        (tmp_path / f"notes/{id_}_2020-03-09.txt").write_text(
            f"=A cough for {number} days, and a fever."
        )
        labs += [f"{id_},2020-03-{day} 10:00,crp,{day + number / 2},mg/L" for day in (10, 11)]
        outcomes.append(f"{id_},{number % 2},2020-03-{12 + number},{number}")
    (tmp_path / LABS).write_text("\n".join(labs))
    (tmp_path / "outcomes.csv").write_text("\n".join(outcomes))
    return tmp_path


def run(*more):
    sources = ["--dicom", "pacs", "--table", LABS, "--table", "outcomes.csv", "--notes", "notes"]
    with pytest.raises(SystemExit) as stop:
        main(["assemble", *sources, *more])
    return stop.value.code


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_output_trains_as_it_is_and_names_nobody(exports, capsys):
    before = contents(exports)
    assert run("--out", "out/cases.csv", "--json") == 0
    summary = json.loads(capsys.readouterr().out)
    assert [(s["used"], s["too late"]) for s in summary["sources"]] == [
        (12, 0),
        (12, 12),
        (12, 0),
        (12, 0),
    ]
    assert len(pd.read_csv("out/cases.records.csv")) == 60
    cohort = read_training("out/cases.csv", TableOptions(label="died")).cohort
    assert cohort.schema.names(*INPUT_ROLES) == ["age", "xray", "notes", "crp"]
    assert all(path.is_file() for path in cohort.images["xray"])
    assert set(cohort.sites) == {"N", "S"}
    assert cohort.texts["notes"][0].startswith("=A cough")
    written = b"".join(contents(exports / "out").values()).lower()
    assert b"secret" not in written
    assert b"1955" not in written
    assert before.items() <= contents(exports).items()


@pytest.mark.parametrize("out", ["outcomes.csv", "pacs/3", "notes/ID000_2020-03-09.txt", "pacs"])
def test_a_source_is_never_replaced(exports, out):
    before = contents(exports)
    assert run("--out", out) == 2
    assert contents(exports) == before


@pytest.mark.parametrize(
    "options",
    [
        ("--window", "7"),
        ("--timezone", "Mars"),
        ("--at", "x"),
        ("--label", "x"),
        ("--recipe", LABS),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(exports, capsys, options):
    before = contents(exports)
    assert run(*options) == 2
    assert options[1] in capsys.readouterr().err.split("Error")[1]
    assert contents(exports) == before


def test_pseudonyms_depend_on_a_key_that_is_kept_apart(exports, monkeypatch):
    monkeypatch.setattr("hilum.assembly.ids.user_config_path", lambda name: exports / "settings")

    def ids(*more):
        assert run("--pseudonymise", "--out", "out/cases.csv", *more) == 0
        return set(pd.read_csv("out/cases.csv")["patient_id"])

    first = ids()
    key = (exports / "settings/pseudonym.key").read_bytes().strip()
    assert key not in b"".join(contents(exports / "out").values())
    assert "ID0" not in (exports / "out/cases.csv").read_text()
    assert pd.read_csv("out/cases.records.csv")["patient"].isna().all()
    assert len(first) == 12
    assert ids() == first
    assert ids("--key", "other.key").isdisjoint(first)


def test_a_recipe_gives_the_next_export_the_same_columns(tmp_path):
    march = [
        table("id,admitted,died\nA,2020-03-10,1"),
        table(
            "id,time,test,value,unit\nA,2020-03-10 10:00,crp,1,mg/L\nA,2020-03-10 10:00,ldh,2,U/L"
        ),
    ]
    april = [
        table("id,admitted\nB,2020-04-10\nC,2020-04-10"),
        table("""
            id,time,test,value,unit
            B,2020-04-10 10:00,CRP,3,mg/l
            C,2020-04-10 10:00,crp,4,mg/dL
            C,2020-04-10 10:00,urea,5,mmol/L
        """),
    ]
    first = hilum.assemble(
        table=march, at="admitted", after="1d", also="count", out=tmp_path / "a.csv"
    )
    second = hilum.assemble(table=april, recipe=tmp_path / "a.recipe.json")
    assert list(second.cases) == list(first.cases)
    assert second.cases["crp_count"].tolist() == [1, 0]
    assert (second.summary["empty"], second.summary["new"]) == (["ldh", "ldh_count"], ["urea"])
    assert second.summary["sources"][1]["left out"] == 2
    with pytest.raises(HilumError, match="--also"):
        hilum.assemble(table=april, recipe=tmp_path / "a.recipe.json", also="first")
