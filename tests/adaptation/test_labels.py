"""`adapt --use-labels`, on simulated hospitals."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from methods.quick_settings import QUICK_SETTINGS
from scipy.stats import spearmanr
from support import cases

import hilum
from hilum import HilumError
from hilum.adaptation.labelled import next_to_label
from hilum.adaptation.refit import LocalData
from hilum.encoders.pretrained import image_encoder
from hilum.methods.auto import AutoSettings
from hilum.stats import resampling
from hilum.tasks.classes import Classes
from hilum.tasks.multilabel import Multilabel

KINDS = {
    "classes": ({"positive": "sick"}, "p_sick"),
    "multilabel": ({}, "p_Edema"),
    "regression": ({}, "prediction"),
    "survival": ({"follow_up": "days", "horizon": 20}, "risk"),
}


@pytest.fixture(scope="module", autouse=True)
def quick():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(resampling, "MOST_RESAMPLES", 50)
        patch.setattr("hilum.adaptation.refit.TREES", 10)
        yield


def hospital(kind, weights, seed, patients=200):
    """The outcome follows `weights` on two lab values. Also gives that truth."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(patients, 6))
    table = pd.DataFrame((values + 20).round(2), columns=["crp", "ldh", "na", "k", "urea", "alt"])
    truth = values[:, :2] @ weights
    severity = truth + random.normal(0, 0.7, patients)
    if kind == "classes":
        table["y"] = np.where(severity > 0, "sick", "well")
    elif kind == "multilabel":
        found = np.column_stack([severity > 0, random.random(patients) < 0.3])
        table["y"] = ["|".join(np.array(["Edema", "Mass"])[row]) or "No Finding" for row in found]
    elif kind == "regression":
        table["y"] = (50 + 10 * severity).round(1)
    else:
        death = random.exponential(30 * np.exp(-1.5 * severity))
        table["y"], table["days"] = (death <= 60).astype(int), death.clip(0.01, 60).round(2)
    return table.assign(patient_id=[f"h{seed}-{each}" for each in range(patients)]), truth


def with_labels(table, count):
    hidden = table.columns.intersection(["y", "days"])
    return table.assign(**{name: table[name].where(table.index < count) for name in hidden})


def sent(kind, folder, method="logistic"):
    table = hospital(kind, [1, 0], 0)[0]
    hilum.train(table, "y", folder, method=method, folds=2, keep="crp", **KINDS[kind][0])
    shutil.rmtree(folder.with_name(f"{folder.name}.private"))
    return folder


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return sent("classes", tmp_path_factory.mktemp("sent") / "model", "auto")


@pytest.mark.parametrize("kind", KINDS)
def test_it_learns_what_the_source_never_saw(kind, tmp_path):
    source, column = sent(kind, tmp_path / "model"), KINDS[kind][1]
    target, truth = hospital(kind, [0, 1], 1)
    result = hilum.adapt(
        source, with_labels(target, 60), out=tmp_path / "new", use_labels=True, folds=3
    )
    before, after = (
        spearmanr(hilum.predict(each, target[60:])[column], truth[60:]).statistic
        for each in (source, tmp_path / "new")
    )
    assert before < 0.3
    assert after > 0.75
    assert result["after"]["cases"] == 60
    assert result["source_share"] < 0.4
    assert "out of fold" in result.report()
    assert "Before" in str(result)
    if kind != "classes":
        with pytest.raises(HilumError, match=f"Without --use-labels, adapt needs.*{kind}"):
            hilum.adapt(source, target)


@pytest.mark.parametrize(("weights", "labels", "least"), [([1, 0], 20, 0.85), ([-1, 0], 40, 0.7)])
def test_a_sound_source_is_kept_and_a_reversed_one_is_outweighed(model, weights, labels, least):
    target, truth = hospital("classes", weights, 2)
    result = hilum.adapt(model, with_labels(target, labels), use_labels=True, folds=2)
    answers = result.predict(target[labels:])
    assert spearmanr(answers["p_sick"], truth[labels:]).statistic > least


def test_labels_that_are_noise_score_at_chance(model):
    target = hospital("classes", [0, 0], 3, patients=60)[0]
    result = hilum.adapt(model, target, use_labels=True, folds=5)
    fitted = spearmanr(result.predict(target)["p_sick"], target["y"] == "sick").statistic
    assert fitted > 0
    assert result["after"]["auroc"]["low"] < 0.5


def test_an_adapted_model_can_learn_again_and_be_explained(model, tmp_path):
    target = hospital("classes", [0, 1], 4)[0]
    options = {"use_labels": True, "folds": 2}
    first = hilum.adapt(model, with_labels(target, 30), out=tmp_path / "one", **options)
    second = hilum.adapt(first.model, with_labels(target, 70), out=tmp_path / "two", **options)
    assert second["after"]["cases"] == 40
    assert hilum.evaluate(tmp_path / "two", target)["cases"] == 130
    assert "ldh" in str(hilum.explain(tmp_path / "two", target, row=150))


def test_the_patients_to_label_are_named_in_private_alone(model, tmp_path):
    target = with_labels(hospital("classes", [1, 0], 5)[0], 30)
    result = hilum.adapt(model, target, out=tmp_path / "new", use_labels=True, folds=2)
    wanted = [each["patient"] for each in result["label_next"]]
    assert len(set(wanted)) >= 20
    assert set(wanted) <= set(target["patient_id"][30:])
    private = json.loads((tmp_path / "new.private" / "metrics.json").read_text())
    assert private["label_next"] == result["label_next"]
    assert wanted[0] in (tmp_path / "new.private" / "report.html").read_text()
    for path in (tmp_path / "new").iterdir():
        assert b"h5-" not in path.read_bytes()
        assert b"label_next" not in path.read_bytes()


def test_every_patient_has_the_same_chance_to_be_labelled():
    estimates, groups = np.arange(40.0)[:, None], np.repeat(np.arange(20), 2)
    drawn = [
        np.concatenate(next_to_label(estimates, groups, groups < 4, 4, seed)) for seed in range(400)
    ]
    chances = np.bincount(np.concatenate(drawn)) / 400
    assert chances == pytest.approx([0] * 8 + [0.25] * 32, abs=0.07)


def test_no_head_learns_an_outcome_of_a_few_patients():
    features, groups = np.zeros((14, 1)), np.arange(14)
    classes = Classes(label="y", classes=("a", "b", "c"))
    labels = np.repeat([0.0, 1, 2], [6, 6, 2])[:, None]
    assert LocalData(classes, features, labels, groups).learnable().tolist() == [1] * 12 + [0] * 2
    findings = Multilabel(label="y", findings=("common", "rare"))
    labels = np.column_stack([groups < 7, groups < 1]).astype(float)
    responses = LocalData(findings, features, labels, groups).responses
    assert responses.any(axis=0).tolist() == [True, False]


@pytest.mark.parametrize("method", ["auto", "marpda"])
def test_a_model_of_images_is_refitted_and_still_explained(method, request, tmp_path, monkeypatch):
    encoder = request.getfixturevalue("tiny_encoder")
    monkeypatch.setattr(AutoSettings, "load_image_encoder", lambda _: image_encoder(encoder, 224))
    settings = dict(QUICK_SETTINGS[method])
    settings["image_encoder"] = request.getfixturevalue(settings["image_encoder"])
    source, target = (
        cases(tmp_path, patients=40, seed=seed)[["image", "label"]] for seed in range(2)
    )
    options = {"method": method, "settings": settings, "use_labels": True, "no_blank": True}
    result = hilum.adapt(source, target, "label", tmp_path / "new", folds=2, **options)
    assert result["after"]["auroc"]["value"] > 0.7
    assert "image" in str(hilum.explain(tmp_path / "new", target, row=2))
