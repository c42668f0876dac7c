import json
import os
import shutil
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from PIL import Image
from support import cases

import hilum


def test_bad_rows_keep_their_place(trained, tmp_path, capsys):
    table, model = trained
    new = table.head(6).drop(columns=["label", "age"])
    clean = hilum.predict(model, new)
    (tmp_path / "broken.png").write_bytes(b"\x89PNG\r\n\x1a\n and no more")
    new.loc[1, "image"] = str(tmp_path / "broken.png")
    new.loc[2, "image"] = str(tmp_path / "absent.png")
    new.loc[3, ["image", "notes", "crp", "sex"]] = [None, None, None, "X"]
    new.loc[4, "sex"] = "X"
    answers = hilum.predict(model, new)
    assert answers["patient_id"].tolist() == new["patient_id"].tolist()
    assert answers["p_sick"].isna().tolist() == [False, True, True, True, False, False]
    assert answers["prediction"].isna().equals(answers["error"] != "")
    for row, cause in enumerate(["broken.png", "absent.png", "No usable input"], start=1):
        assert cause in answers["error"][row]
    np.testing.assert_allclose(answers["p_sick"][[0, 5]], clean["p_sick"][[0, 5]], atol=1e-6)
    said = capsys.readouterr().err
    assert "'age'" in said
    assert "unseen" in said


def test_a_missing_input_is_not_filled_from_another_row(trained):
    table, model = trained
    new = table.head(4).copy()
    new.loc[0, ["image", "crp"]] = None
    together, alone = hilum.predict(model, new), hilum.predict(model, new.head(1))
    assert together["p_sick"][0] == pytest.approx(alone["p_sick"][0])


def test_inputs_unlike_training_are_flagged(trained, tmp_path):
    new = cases(tmp_path, patients=40, seed=5)
    stripes = np.tile(np.repeat([0, 255], 8), (96, 6)).astype("u1")
    Image.fromarray(stripes).save(new["image"][0])
    new.loc[1, "age"] = 5400
    answers = hilum.predict(trained[1], new)
    assert answers["unfamiliar_inputs"][:2].tolist() == ["image", "age"]
    assert answers["unfamiliar"][2:].sum() <= 2


def test_coverage_and_prevalence_can_be_changed(trained):
    table, model = trained
    usual = hilum.predict(model, table)
    wide, rare = (
        hilum.predict(model, table, coverage=0.99),
        hilum.predict(model, table, prevalence=0.1),
    )
    assert wide["prediction_set"].str.len().sum() > usual["prediction_set"].str.len().sum()
    np.testing.assert_allclose(
        rare["p_sick"] / rare["p_well"], usual["p_sick"] / usual["p_well"] / 9
    )


def test_a_model_predicts_elsewhere_without_network_or_fitting_code(trained, tmp_path):
    table, model = trained
    shutil.copytree(model, tmp_path / "sent")
    table.head(5).to_csv(tmp_path / "new.csv", index=False)
    script = (
        "import hilum, sys; hilum.predict('sent', 'new.csv', 'out.csv');"
        "assert not {'sklearn', 'hilum.methods.auto.fit', 'hilum.checks.run'} & set(sys.modules)"
    )
    elsewhere = {"HILUM_CACHE": "cache", "HF_HOME": "hub", "HF_HUB_OFFLINE": "1"}
    subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=os.environ | elsewhere, check=True
    )
    expected = hilum.predict(model, table.head(5))["p_sick"]
    np.testing.assert_allclose(pd.read_csv(tmp_path / "out.csv")["p_sick"], expected, atol=1e-3)


def test_a_newer_or_damaged_folder_is_refused(trained, tmp_path):
    folder = shutil.copytree(trained[1], tmp_path / "model")
    manifest = json.loads((folder / "model.json").read_text())
    for change, message in [
        ({"format_version": 99}, "newer release.*Upgrade"),
        ({"content": manifest["content"] | {"coverage": 0.5}}, "damaged.*checksum"),
    ]:
        (folder / "model.json").write_text(json.dumps(manifest | change))
        with pytest.raises(hilum.HilumError, match=message):
            hilum.load(folder)
    (folder / "model.json").write_text(json.dumps(manifest))
    arrays = folder / "arrays.safetensors"
    arrays.write_bytes(arrays.read_bytes()[:-4] + b"oops")
    with pytest.raises(hilum.HilumError, match=r"arrays\.safetensors.*checksum"):
        hilum.load(folder)


def test_predictions_never_replace_their_table(trained, tmp_path):
    trained[0].to_csv(tmp_path / "new.csv", index=False)
    with pytest.raises(hilum.HilumError, match="replace the input"):
        hilum.predict(trained[1], tmp_path / "new.csv", tmp_path / "new.csv")
