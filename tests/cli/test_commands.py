import io
import json
import subprocess
import sys

import pandas as pd
import pytest
from support import cases, run


@pytest.fixture
def table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases(tmp_path / "films").drop(columns="image").to_csv("cases.csv", index=False)
    cases(tmp_path / "films", seed=1).drop(columns="image").to_csv("new.csv", index=False)
    return "cases.csv"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "hilum", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"torch", "pandas", "sklearn"}


def test_train_predict_and_evaluate(table, capsys):
    trained = run(
        capsys, "train", table, "--label", "label", "--out", "m", "--ignore", "age,sex", "--json"
    )
    assert json.loads(trained.out)["inputs"] == ["notes", "crp"]
    assert "patient_id" in trained.err
    printed = pd.read_csv(io.StringIO(run(capsys, "predict", "m", "new.csv").out))
    assert run(capsys, "predict", "m", "new.csv", "--out", "p.csv").status == 0
    assert printed.equals(pd.read_csv("p.csv"))
    assert len(json.loads(run(capsys, "predict", "m", "new.csv", "--json").out)) == 80
    figures = json.loads(run(capsys, "evaluate", "m", "new.csv", "--json", "--out", "r.html").out)
    assert 0.7 < figures["auroc"]["low"] < figures["auroc"]["value"] < figures["auroc"]["high"]


def test_options_come_from_a_toml_file_and_the_command_wins(table, tmp_path, capsys):
    (tmp_path / "h.toml").write_text(
        'label = "label"\nfolds = 3\nignore = "age"\n[settings]\ntrees = 7'
    )
    metrics = json.loads(
        run(capsys, "train", table, "--config", "h.toml", "--folds", 2, "--json").out
    )
    assert (metrics["folds"], metrics["settings"]["trees"]) == (2, 7)
    assert "age" not in metrics["inputs"]


def test_audit_exits_one_on_an_error(table, capsys):
    assert run(capsys, "audit", table, "--label", "label").status == 0
    frame = pd.read_csv(table)
    frame.assign(ward=frame["label"].str[0]).to_csv(table, index=False)
    outcome = run(capsys, "audit", table, "--label", "label", "--json")
    finding = json.loads(outcome.out)["findings"][0]
    assert (outcome.status, finding["kind"], finding["columns"]) == (1, "label-in-column", ["ward"])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train cases.csv --label lable", "'label'"),
        ("train absent.csv --label label", "absent.csv"),
        ("train cases.csv --label patient_id", "two classes"),
        ("train cases.csv --label label --folds 1", "folds"),
        ("train cases.csv --label label --folds 500", "fewer folds"),
        ("train cases.csv --label label --set tres=3", "'trees'"),
        ("train cases.csv --label label --set trees", "key=value"),
        ("train cases.csv --label label --method magic", "auto"),
        ("train cases.csv --label label --sensitivity 0.9 --specificity 0.9", "not both"),
        ("train cases.csv --label label --prevalence 10", "between 0 and 1"),
        ("train cases.csv --label label --out cases.csv/model", "cannot be written"),
        ("train cases.csv --label label --config cases.csv", "TOML"),
        ("predict films new.csv", "not a model folder"),
    ],
)
def test_a_mistake_is_one_message_and_status_two(table, capsys, arguments, message):
    outcome = run(capsys, *arguments.split())
    assert (outcome.status, outcome.out) == (2, "")
    assert message in outcome.err.partition("Error: ")[2]


def test_the_demo_runs_and_says_that_it_is_simulated(tmp_path, capsys):
    outcome = run(capsys, "demo", "--out", tmp_path / "demo")
    assert "simulated" in outcome.err
    assert "simulated" in outcome.out
    assert "simulated" in (tmp_path / "demo" / "model" / "report.html").read_text("utf-8")
    assert str(tmp_path / "demo" / "model" / "report.html") in outcome.err
    assert (pd.read_csv(tmp_path / "demo" / "predictions.csv")["p_pneumonia"] > 0).all()


def test_clearing_the_cache_leaves_other_files(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path))
    (tmp_path / "features.sqlite").write_bytes(bytes(2_500_000))
    (tmp_path / "mine.txt").touch()
    assert "2.5 MB" in run(capsys, "cache").out
    run(capsys, "cache", "--clear")
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]
