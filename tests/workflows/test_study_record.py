import hashlib
import shutil
import tomllib

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.errors import HilumError
from hilum.workflows.options import TrainOptions


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    ill = np.resize([0, 1], 60)
    pd.DataFrame(
        {
            "patient_id": [f"{n // 2:04}" for n in range(60)],
            "accession": [f"00{7000 + n}" for n in range(60)],
            'crp "mg/L"': (random.normal(size=60) + ill + 5).round(2),
            "age": random.integers(20, 90, 60),
            "label": np.where(ill, "ill", "well"),
        }
    ).to_csv(folder / "cases.csv", index=False)
    options = {"seed": 3, "folds": 2, "label_as": "ill=sick", "sensitivity": 0.8}
    return folder, hilum.train(folder / "cases.csv", "label", folder / "model", **options)


@pytest.fixture
def moved(trained, tmp_path):
    """A copy of the project, whose study no longer finds the first table."""
    folder = shutil.copytree(trained[0], tmp_path / "copy")
    study = folder / "model.private" / "study.toml"
    study.write_text(study.read_text().replace(trained[0].name, "gone"))
    return folder, study


def test_the_record_has_every_option_and_role(trained):
    folder, _ = trained
    text = (folder / "model.private" / "study.toml").read_text()
    saved = tomllib.loads(text)
    for name in TrainOptions.model_fields.keys() - {"overwrite", "ray"}:
        assert name in saved or f"# {name} is not set" in text
    study = saved["study"]
    checksum = hashlib.sha256((folder / "cases.csv").read_bytes()).hexdigest()
    assert study["table"]["sha256"] == checksum
    assert study["roles"]["patient_id"] == "patient"
    assert study["roles"]['crp "mg/L"'] == "number"
    assert study["versions"]["numpy"] == np.__version__
    assert not (folder / "model" / "study.toml").exists()


def test_a_moved_study_gives_the_same_metrics_in_its_own_place(trained, moved):
    folder, study = moved
    again = hilum.train(config=study, out=folder / "model", overwrite=True)
    assert again.metrics == trained[1].metrics
    assert again.study.record.changes == []


def test_a_rerun_says_what_has_changed(moved):
    folder, study = moved
    table = pd.read_csv(folder / "cases.csv", dtype=str)
    table.iloc[:50].drop(columns="age").to_csv(folder / "other.csv", index=False)
    study.write_text(study.read_text().replace(f'numpy = "{np.__version__}"', 'numpy = "1.0"'))
    said = " ".join(hilum.train(folder / "other.csv", config=study, seed=4).study.record.changes)
    for change in (
        "60 rows then, 50 now",
        "'age' was number, and is now absent",
        "seed was 3, and is now 4",
        "numpy was 1.0",
        "AUROC was",
    ):
        assert change in said


def test_predictions_keep_the_ids_as_typed(trained):
    folder, _ = trained
    ids = ["patient_id", "accession"]
    scored = pd.read_csv(folder / "model.private" / "out-of-fold.csv", dtype=str)
    assert scored[ids].equals(pd.read_csv(folder / "cases.csv", dtype=str)[ids])


def test_a_study_of_a_frame_needs_it_again_and_sees_one_changed_cell(trained, tmp_path):
    frame = pd.read_csv(trained[0] / "cases.csv")
    hilum.train(frame, "label", tmp_path / "model", folds=2)
    study = tmp_path / "model.private" / "study.toml"
    with pytest.raises(HilumError, match="was run on a DataFrame"):
        hilum.train(config=study)
    assert hilum.train(frame, config=study).study.record.changes == []
    frame.loc[0, "age"] += 1
    assert "table has changed" in hilum.train(frame, config=study).study.record.changes[0]


def test_a_table_is_needed_without_a_study():
    with pytest.raises(HilumError, match="Name the table"):
        hilum.train(label="label")
