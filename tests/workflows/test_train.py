import json
import re

import numpy as np
import pandas as pd
import pytest
from support import cases

import hilum
from hilum.workflows import results


def auroc(table, **options):
    return hilum.train(table, "label", **options)["auroc"]["value"]


@pytest.mark.parametrize("column", ["image", "notes", "crp"])
def test_each_kind_of_input_is_enough(column, tmp_path, tiny_encoder):
    table = cases(tmp_path)[[column, "label"]]
    training = hilum.train(table, "label", image_encoder=tiny_encoder)
    assert training["auroc"]["value"] > 0.75
    assert training["inputs"] == [column]


def test_several_image_and_text_columns_with_gaps_and_three_classes(tmp_path, tiny_encoder):
    table = cases(tmp_path, patients=120, classes=("a", "b", "c"))
    other = cases(tmp_path, signal=(), patients=120, seed=1)
    table = table.assign(lateral=other["image"], history=other["notes"])
    for offset, column in enumerate(["image", "lateral", "notes", "history", "crp"]):
        table.loc[offset::7, column] = None
    training = hilum.train(table, "label", image_encoder=tiny_encoder)
    assert {"image", "lateral", "notes", "history"} < set(training["inputs"])
    answers = training.predict(table)
    np.testing.assert_allclose(answers[["p_a", "p_b", "p_c"]].sum(axis=1), 1)
    assert (answers["prediction"] == "a")[table["label"] == "a"].mean() > 0.8


def test_folds_by_patient_are_not_fooled_where_folds_by_row_are():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.normal(size=(60, 30))).add_prefix("lab")
    table = table.assign(patient=range(60), label=random.permutation(["a", "b"] * 30))
    table = table.loc[table.index.repeat(8)]
    assert auroc(table) < 0.65
    by_row = hilum.train(table, "label", split="row")
    assert by_row["auroc"]["value"] > 0.95
    assert "unsafe" in by_row.report().lower()


def test_notes_that_name_the_disease_give_nothing_away(tmp_path):
    table = cases(tmp_path, signal=(), classes=("COVID-19", "other"))[["notes", "label"]]
    table["patient_id"] = range(len(table))  # Without ids, a stored word needs 20 rows.
    names = np.resize(["SARS-CoV-2", "coronavirus", "Covid"], len(table))
    table["notes"] = table["notes"].mask(table["label"] != "other", names + (" " + table["notes"]))
    assert auroc(table) < 0.65
    assert auroc(table, no_mask=True) > 0.95


def test_a_leaking_column_is_dropped_unless_kept(tmp_path):
    table = cases(tmp_path, signal=())[["age", "label"]]
    table["ward"] = table["label"].map({"sick": "isolation", "well": "general"})
    assert auroc(table) < 0.65
    assert auroc(table, keep="Ward") > 0.99


def test_training_stops_when_every_input_leaks(tmp_path):
    table = cases(tmp_path)[["label"]]
    table["ward"] = table["label"].map({"sick": "isolation", "well": "general"})
    with pytest.raises(hilum.HilumError, match="No input is left"):
        hilum.train(table, "label", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_patients_who_share_a_picture_share_a_fold(tmp_path, tiny_encoder):
    table = cases(tmp_path, patients=40)
    table.loc[20:, "image"] = table["image"][:20].to_numpy()
    folds = hilum.train(table, "label", image_encoder=tiny_encoder).out_of_fold["fold"]
    assert folds[:20].tolist() == folds[20:].tolist()


def test_the_same_seed_gives_the_same_figures(tmp_path):
    table = cases(tmp_path).drop(columns="image")
    first, again, other = (hilum.train(table, "label", seed=seed).metrics for seed in (1, 1, 2))
    assert first == again
    assert first["auroc"] != other["auroc"]


def test_sites_and_times_get_their_own_scores(tmp_path):
    table = cases(tmp_path)[["crp", "label"]]
    table = table.assign(
        hospital=np.resize(list("xyz"), 80), seen=pd.date_range("2020-01-01", periods=80)
    )
    splits = hilum.train(table, "label", time="seen")["splits"]
    assert (splits["site"]["cases"], splits["time"]["cases"]) == (80, 24)


def test_an_operating_point_changes_predictions_and_not_probabilities(tmp_path):
    table = cases(tmp_path)[["crp", "label"]]
    plain, keen = (hilum.train(table, "label", sensitivity=wanted) for wanted in (None, 0.98))
    assert keen["sensitivity"]["value"] > plain["sensitivity"]["value"]
    plain, keen = plain.predict(table), keen.predict(table)
    assert plain["p_sick"].equals(keen["p_sick"])
    assert (keen["prediction"] == "sick").sum() > (plain["prediction"] == "sick").sum()


def test_the_model_folder_holds_nothing_about_one_patient(tmp_path, tiny_encoder):
    table = cases(tmp_path)
    table["site"] = ["Quillon Clinic", *np.resize(["North", "South", "East"], 79)]
    table["ward"] = ["Wexcombe", *np.resize(["A", "B", "C"], 79)]
    table.loc[:3, "notes"] += " Mrs Zyxwright has xanthelasma."
    table.loc[0, "crp"] = 1234.5678
    table.loc[1, "image"] = table.loc[0, "image"]
    table.loc[79, "label"] = "Erdheim-Chester"
    hilum.train(table, "label", tmp_path / "model", image_encoder=tiny_encoder)

    files = list((tmp_path / "model").iterdir())
    assert {file.suffix for file in files} == {".json", ".safetensors", ".html"}
    content = b"".join(file.read_bytes() for file in files)
    secrets = ["Quillon", "Wexcombe", "Zyxwright", "xanthelasma", "Erdheim", "1234.56", "P0-0"]
    for secret in [*secrets, tmp_path.name, "data:image/png"]:
        assert secret.lower().encode() not in content.lower(), secret
    assert np.float64(1234.5678).tobytes() not in content
    metrics = (tmp_path / "model" / "metrics.json").read_text()
    assert not re.search(r'"(cases|patients)": [1-4]\b', metrics)
    assert "P0-000" in (tmp_path / "model.private" / "out-of-fold.csv").read_text()


def test_every_leaf_rests_on_five_patients(tmp_path):
    table = cases(tmp_path)[["patient_id", "crp", "age", "label"]]
    table = table.loc[table.index.repeat(np.resize([1, 9, 3], 80))]
    setup = hilum.validation.setup.Setup.of(
        table, hilum.workflows.options.TrainOptions(label="label")
    )
    (member,) = hilum.train(table, "label").model.scorer.predictor.members
    leaves = member.experts[1].head.leaves(member.source.features(setup.inputs)[0])
    patients = pd.Series(np.repeat(setup.cohort.groups, leaves.shape[1])).groupby(leaves.ravel())
    assert patients.nunique().min() >= 5


def test_a_model_is_never_overwritten_unasked_nor_left_half_written(tmp_path, monkeypatch):
    table, model = cases(tmp_path / "films")[["crp", "label"]], tmp_path / "model"
    hilum.train(table, "label", model)
    before = (model / "model.json").read_bytes()
    with pytest.raises(hilum.HilumError, match="--overwrite"):
        hilum.train(table, "label", model)
    with pytest.raises(hilum.HilumError, match="not a model's"):
        hilum.train(table, "label", tmp_path / "films", overwrite=True)

    def full_disk(*_):
        raise OSError(28, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(hilum.HilumError, match="No space"):
        patch.setattr(results, "write_table", full_disk)
        hilum.train(table, "label", model, overwrite=True, seed=1)
    assert (model / "model.json").read_bytes() == before
    assert {path.name for path in tmp_path.iterdir()} == {"films", "model", "model.private"}
    hilum.train(table, "label", model, overwrite=True, seed=1)
    assert json.loads((model / "model.json").read_bytes()) != json.loads(before)


def test_a_time_limit_still_gives_a_whole_model(tmp_path, tiny_encoder):
    table = cases(tmp_path).assign(site=np.resize(list("xyz"), 80))
    hurried = hilum.train(
        table, "label", tmp_path / "m", image_encoder=tiny_encoder, time_limit=0.01
    )
    assert (hurried["folds"], hurried["settings"]["image_size"]) == (2, 56)
    assert "--time-limit" in hurried["skipped_splits"]["site"]
    assert (hilum.predict(tmp_path / "m", table)["prediction"] == table["label"]).mean() > 0.8
    roomy = hilum.train(table, "label", image_encoder=tiny_encoder, time_limit=1e6)
    assert (roomy["folds"], roomy["settings"]["image_size"]) == (5, 224)


def test_a_network_stops_at_its_share_of_the_time_limit(tmp_path):
    endless = {"epochs": 10**6, "patience": 0}
    table = cases(tmp_path)[["crp", "label"]]
    training = hilum.train(table, "label", method="mlp", settings=endless, time_limit=1)
    assert training.predict(table)["p_sick"].notna().all()


def test_a_broken_image_is_named_by_row(tmp_path):
    table = cases(tmp_path, patients=20)
    (tmp_path / "broken.png").write_bytes(b"not a picture")
    table.loc[3, "image"] = str(tmp_path / "broken.png")
    with pytest.raises(hilum.HilumError, match=r"row \d, column 'image'.*broken.png"):
        hilum.train(table, "label")


def test_a_time_limit_gives_up_the_larger_encoder_before_its_pixels(
    tmp_path, tiny_encoder, tiny_resnet, monkeypatch
):
    monkeypatch.setattr("hilum.methods.auto.time_budget.LARGER_IMAGE_ENCODER", tiny_resnet)
    monkeypatch.setattr("hilum.methods.auto.time_budget.DEFAULT_IMAGE_ENCODER", tiny_encoder)
    table = cases(tmp_path, patients=30)
    hurried = hilum.train(table, "label", image_encoder=tiny_resnet, time_limit=0.01)
    assert hurried["settings"]["image_encoder"] == "tiny-vit"


def test_a_model_of_fields_opens_no_image(tmp_path, monkeypatch):
    table = cases(tmp_path, patients=30)
    model = hilum.train(table, "label", method="logistic").model
    monkeypatch.setattr("hilum.features.image_store.read_picture", pytest.fail)
    assert (model.predict(table)["error"] == "").all()
