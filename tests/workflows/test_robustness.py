import json
import sqlite3
from contextlib import closing

import pandas as pd
import pytest
from support import cases, run

import hilum
from hilum.cache.store import Cache
from hilum.workflows.evaluate import robustness


@pytest.fixture(scope="module")
def new(tmp_path_factory):
    table = cases(tmp_path_factory.mktemp("new"), patients=14, seed=5)
    table.loc[:1, "image"] = None
    return table


def cached_entries():
    with closing(sqlite3.connect(Cache().path)) as database:
        return database.execute("SELECT key, checksum FROM entries ORDER BY key").fetchall()


@pytest.fixture(scope="module")
def stressed(trained, new):
    """The plain evaluation, that with robustness, and the cache after each."""
    table, model = trained
    mixed = pd.concat([new, table.iloc[:6]], ignore_index=True)
    plain, before = hilum.evaluate(model, mixed), cached_entries()
    return plain, hilum.evaluate(model, mixed, robustness=True), before, cached_entries()


def test_new_patients_who_have_the_input_meet_every_change(stressed):
    plain, evaluation, *_ = stressed
    assert plain.metrics.items() < evaluation.metrics.items()
    corrupted, withheld = evaluation["robustness"].values()
    assert [(row["corruption"], row["step"], row["cases"]) for row in corrupted] == [
        (kind, step, 12) for kind in ("noise", "blur", "jpeg") for step in range(1, 6)
    ]
    assert {row["input"]: row["cases"] for row in withheld} == {
        "image": 12,
        "notes": 14,
        "fields": 14,
    }
    for text in (repr(evaluation), evaluation.report()):
        assert "Gaussian noise 50" in text
        assert "Without notes" in text
    assert "Accuracy by step" in evaluation.report()


def test_withholding_an_input_is_evaluating_without_it(stressed, trained, new):
    plain, evaluation, *_ = stressed
    without = hilum.evaluate(trained[1], new.drop(columns="notes"))
    row = evaluation["robustness"]["withheld"][1]
    for metric in ("accuracy", "auroc"):
        assert row[metric] == pytest.approx(without[metric])
        lost = plain[metric]["value"] - without[metric]["value"]
        assert row["lost"][metric]["value"] == pytest.approx(lost)


def test_corrupted_pixels_never_enter_the_cache(stressed):
    *_, before, after = stressed
    assert before == after


def test_the_model_sees_the_corrupted_pixels_whatever_the_chunks(trained, new, monkeypatch):
    wiped = robustness.Corruption("noise", "", (0, 255), lambda frame, level, _: frame.clip(level))
    drawn = []

    def record(frame, strength, random):
        drawn.append(random.random())
        return frame

    recorded = robustness.Corruption("blur", "", (1,), record)
    monkeypatch.setattr(robustness, "CORRUPTIONS", (wiped, recorded))
    images = new[["patient_id", "image", "label"]]
    for size in (5, 32):
        monkeypatch.setattr(robustness, "CASES_AT_ONCE", size)
        found = hilum.evaluate(trained[1], images, robustness=True)["robustness"]
        untouched, white, _ = found["corrupted"]
        assert untouched["lost"]["auroc"]["value"] == 0
        assert white["accuracy"]["value"] == 0.5 < untouched["accuracy"]["value"]
    assert drawn[:12] == drawn[12:]
    assert len(set(drawn)) == 12


def test_a_model_of_one_input_and_no_images(trained, new, tmp_path, capsys):
    fields = trained[0].drop(columns=["image", "notes"])
    hilum.train(fields, "label", tmp_path / "model", method="tree", folds=2)
    new.to_csv(tmp_path / "new.csv", index=False)
    page = tmp_path / "page.html"
    arguments = tmp_path / "model", tmp_path / "new.csv", "--robustness", "--json", "--out", page
    found = json.loads(run(capsys, "evaluate", *arguments).out)["robustness"]
    assert found["corrupted"] == []
    assert found["withheld"][0]["accuracy"]["value"] is None
    assert "Nothing was corrupted" in page.read_text()
    assert "Without fields no case can be scored" in page.read_text()
