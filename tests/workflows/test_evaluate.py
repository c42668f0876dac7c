import shutil

import pandas as pd
import pytest
from PIL import Image
from sklearn.metrics import roc_auc_score
from support import cases

import hilum


@pytest.fixture
def external(tmp_path):
    return cases(tmp_path, patients=40, seed=1)


def test_figures_are_those_of_the_predictions(trained, external, tmp_path):
    figures = hilum.evaluate(trained[1], external.rename(columns={"label": "truth"}), label="truth")
    answers = hilum.predict(trained[1], external)
    expected = roc_auc_score(external["label"] == "sick", answers["p_sick"])
    assert figures["auroc"]["value"] == pytest.approx(expected, abs=1e-4)
    right = (answers["prediction"] == external["label"]).mean()
    assert figures["accuracy"]["value"] == pytest.approx(right, abs=1e-4)


def test_patients_seen_in_training_are_left_out(trained, external, tmp_path):
    table, model = trained
    with Image.open(table["image"][0]) as picture:
        picture.resize((150, 150)).save(tmp_path / "copy.jpg", quality=85)
    external.loc[0, "image"] = str(tmp_path / "copy.jpg")
    record = ["notes", "crp", "age", "sex"]
    external.loc[1, record] = table.loc[5, record]
    external.loc[2, "patient_id"] = table["patient_id"][9]
    external = pd.concat(
        [external, external.iloc[[3]].assign(patient_id=external["patient_id"][0])]
    )

    figures = hilum.evaluate(model, external)
    assert figures["seen_in_training"] == {"patients_left_out": 2, "patients_kept_with_same_id": 1}
    assert figures["cases"] == 38
    assert hilum.evaluate(model, external, same_ids=True)["cases"] == 37
    sent = shutil.copytree(model, tmp_path / "sent")
    assert hilum.evaluate(sent, external)["cases"] == 41


def test_strangers_with_a_short_record_in_common_are_kept(tmp_path):
    columns = ["age", "sex", "label"]
    hilum.train(cases(tmp_path)[columns], "label", tmp_path / "model")
    assert hilum.evaluate(tmp_path / "model", cases(tmp_path, seed=1)[columns])["cases"] == 80


def test_the_training_table_cannot_be_its_own_test(trained):
    with pytest.raises(hilum.HilumError, match="not in training"):
        hilum.evaluate(trained[1], trained[0])
