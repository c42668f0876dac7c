import json
import time

import pandas as pd
import pytest
from support import cases, run

import hilum
from hilum.encoders.image import ImageEncoder
from hilum.methods.protocol import Method
from hilum.methods.registry import METHODS, method_named
from hilum.workflows.compare.options import CompareOptions
from hilum.workflows.compare.plan import planned


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return cases(tmp_path_factory.mktemp("cases"), patients=60, seed=3)


@pytest.fixture
def fields(table):
    return table.drop(columns=["image", "notes"])


@pytest.fixture(autouse=True)
def fits(monkeypatch, tmp_path):
    """Each fit's method and patients, under a cache of this test's own."""
    monkeypatch.setenv("HILUM_CACHE", str(tmp_path / "cache"))
    made, fit = [], Method.fit

    def recorded(method, inputs, *others):
        made.append((method.name, tuple(inputs.cohort.patients)))
        return fit(method, inputs, *others)

    monkeypatch.setattr(Method, "fit", recorded)
    return made


def plan(*methods, **options):
    recipes = planned(CompareOptions(methods=methods, **options))
    return {name: recipe.settings for name, recipe in recipes.items()}


def test_runs_share_the_folds_and_figures_of_train(fields, fits):
    comparison = hilum.compare(fields, "label", methods=["tree", "logistic"], folds=2)
    assert [patients for _, patients in fits[:2]] == [patients for _, patients in fits[2:]]
    runs = {run["name"]: run for run in comparison["runs"]}
    trained = hilum.train(fields, "label", method="tree", folds=2)
    assert runs["tree"]["auroc"] == pytest.approx(trained["auroc"])
    best = runs[comparison["best"]]["auroc"]["value"]
    assert best == max(run["auroc"]["value"] for run in runs.values())
    for each in runs.values():
        assert each["difference"]["auroc"]["value"] == pytest.approx(each["auroc"]["value"] - best)


def test_only_the_same_fit_is_reused(fields, fits):
    def new_fits(table=fields, **options):
        fits.clear()
        return hilum.compare(table, "label", methods="tree", folds=3, **options), len(fits)

    partial, count = new_fits(first_folds=1)
    assert (count, partial["cases"], partial["folds_scored"]) == (1, 20, 1)
    assert "first 1 of 3 folds" in repr(partial)
    whole, count = new_fits()
    assert count == 2
    assert new_fits() == (whole, 0)
    assert new_fits(fresh=True)[1] == 3
    assert new_fits(settings={"depth": 1})[1] == 3
    assert new_fits(fields.assign(age=fields["age"] + 1))[1] == 3


def test_a_failing_run_spares_the_rest(fields, tmp_path, capsys):
    fields.rename(columns={"label": "<b>label"}).to_csv(tmp_path / "cases.csv", index=False)
    options = "--label", "<b>label", "--folds", 2, "--out", tmp_path / "out", "--json"
    outcome = run(capsys, "compare", tmp_path / "cases.csv", "--methods", "marpda,tree", *options)
    figures = json.loads(outcome.out)
    assert outcome.status == 1
    assert [run["name"] for run in figures["runs"]] == ["tree"]
    assert "needs images" in figures["failed"]["marpda"]
    assert json.loads((tmp_path / "out/comparison.json").read_text()) == figures
    page = (tmp_path / "out/comparison.html").read_text()
    assert "needs images" in page
    assert "<svg" in page
    assert "<b>label" not in page
    outcome = run(capsys, "compare", tmp_path / "cases.csv", "--methods", "marpda", *options)
    assert (outcome.status, outcome.out) == (2, "")


def test_an_interruption_keeps_the_finished_runs(fields, tmp_path, monkeypatch, fits):
    def interrupt(*_):
        raise KeyboardInterrupt

    options = {"methods": "tree,logistic", "folds": 2, "out": tmp_path}
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr("hilum.methods.baselines.linear.fit", interrupt)
        hilum.compare(fields, "label", **options)
    kept = json.loads((tmp_path / "comparison.json").read_text())
    assert (kept["best"], kept["unfinished"]) == ("tree", ["logistic"])
    fits.clear()
    hilum.compare(fields, "label", **options)
    assert [name for name, _ in fits] == ["logistic", "logistic"]


def test_shared_encoding_is_not_charged_to_the_first_run(table, tiny_encoder, monkeypatch):
    hour, encoded, encode = 3600, [], ImageEncoder.encode

    def counted(encoder, frames):
        encoded.extend(frames)
        return encode(encoder, frames)

    monkeypatch.setattr(ImageEncoder, "encode", counted)
    monkeypatch.setattr(
        "hilum.workflows.compare.fits.perf_counter",
        lambda: time.perf_counter() + hour * len(encoded),
    )
    options = {"image_encoder": tiny_encoder, "folds": 2, "first_folds": 1}
    first, second = hilum.compare(
        table, "label", methods="auto", sweep={"trees": [0, 5]}, **options
    )["runs"]
    assert [run["encoding_seconds"] // hour for run in (first, second)] == [60, 0]
    assert first["training_seconds"] < hour
    assert second["prediction_seconds_per_case"] // hour == 1


def test_a_targets_labels_only_score(fields, tmp_path, fits):
    new = cases(tmp_path, patients=60, seed=4)[fields.columns]
    moved = new.assign(crp=new["crp"] + 40)
    options = {"methods": "logistic", "prevalence": 0.5, "accept": "crp"}
    comparison = hilum.compare(fields, "label", pd.concat([moved, fields[:4]]), **options)
    run = comparison["runs"][0]
    assert comparison["patients"] == 60
    assert {patients for _, patients in fits} == {tuple(fields["patient_id"])}
    assert run["before_adapting"]["accuracy"]["value"] < 0.6 < 0.75 < run["accuracy"]["value"]
    assert "Before adapting" in repr(comparison)
    assert "Before adapting" in comparison.report()

    swapped = moved.assign(label=moved["label"].map({"sick": "well", "well": "sick"}))
    again = hilum.compare(fields, "label", pd.concat([swapped, fields[:4]]), fresh=True, **options)
    assert again["runs"][0]["accuracy"]["value"] == pytest.approx(1 - run["accuracy"]["value"])
    with pytest.raises(hilum.HilumError, match="no labelled patient outside the source"):
        hilum.compare(fields, "label", fields, **options)


def test_ablations_presets_and_settings_follow_the_colon():
    runs = plan("hofn:all", "hofn:no-ims:epochs=2", "mlp:paper", "auto:image_encoder=hf-hub:a/b")
    ablations = [f"hofn:{name}" for name in method_named("hofn").ablations]
    assert list(runs)[:-3] == ["hofn", *ablations]
    assert (runs["hofn:no-ims:epochs=2"].ims_weight, runs["hofn:no-ims:epochs=2"].epochs) == (0, 2)
    assert runs["mlp:paper"].first_width == 1024
    assert runs["auto:image_encoder=hf-hub:a/b"].image_encoder == "hf-hub:a/b"


def test_shared_options_go_to_the_methods_that_have_them():
    runs = plan("auto", "tree", "forest", "forest:trees=9", preset="paper", settings={"trees": 7})
    assert [runs[name].trees for name in ("auto", "forest", "forest:trees=9")] == [7, 7, 9]
    assert runs["tree"].depth == 0


def test_sweeps_change_one_setting_at_a_time():
    runs = plan("svm", "forest", sweep={"trees": "1, 2", "depth": [3]})
    assert list(runs) == ["svm", "forest:trees=1", "forest:trees=2", "forest:depth=3"]
    assert (runs["forest:trees=2"].trees, runs["forest:depth=3"].depth) == (2, 3)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Say what to compare"),
        (["--methods", "tree", "--prevalence", "0.5"], "no effect without --target"),
        (["--methods", "tree", "--target", "t.csv", "--folds", "3"], "no effect with --target"),
        (["--methods", "tree,hofm"], "no method 'hofm'"),
        (["--methods", "hofn:noims"], "no-ims"),
        (["--methods", "tree:trees=3"], "tree has no setting 'trees'"),
        (["--methods", "tree,svm", "--set", "dept=3"], "'depth'"),
        (["--methods", "tree", "--sweep", "depth=1,deep"], "depth"),
        (["--methods", "tree", "--sweep", "depth="], "at least 1"),
        (["--methods", "tree", "--preset", "papers"], "has a preset 'papers'"),
    ],
)
def test_a_mistake_is_told_before_the_table_is_read(arguments, message, capsys):
    outcome = run(capsys, "compare", "absent.csv", *arguments)
    assert outcome.status == 2
    assert message in outcome.err


def test_methods_lists_what_can_be_configured(capsys):
    listed = json.loads(run(capsys, "methods", "--json").out)["methods"]
    assert [entry["name"] for entry in listed] == list(METHODS)
    for entry in listed:
        method = method_named(entry["name"])
        assert "paper" in entry["presets"] or method.name == "auto"
        assert all(setting["description"] for setting in entry["settings"].values())
        defaults = {key: setting["default"] for key, setting in entry["settings"].items()}
        assert method.configure("default", defaults) == method.settings()
        assert f"{method.name}: " in run(capsys, "methods").out
    assert "no-ims: ims_weight=0" in run(capsys, "methods", "hofn").out
    assert run(capsys, "methods", "hofm").status == 2
