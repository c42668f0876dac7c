"""Invented tables in the shapes of published collections, each with the first command to try."""

import hashlib

import pandas as pd
import pytest
from PIL import Image

import hilum
from hilum import HilumError
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.schema import INPUT_ROLES

PATIENTS = range(24)


def name(number):
    return hashlib.sha256(str(number).encode()).hexdigest()[:32]


def read(folder, rows, files, **options):
    for file in files:
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(folder / file, "PNG")
    pd.DataFrame(rows).to_csv(folder / "table.csv", index=False)
    return read_training(folder / "table.csv", TableOptions(**options)).cohort


def films(cohort, folder):
    (paths,) = cohort.images.values()
    return [path.relative_to(folder).as_posix() for path in paths]


def test_names_dealt_out_over_numbered_folders(tmp_path):
    files = [f"images_{p % 3:03}/images/{p:08}_000.png" for p in PATIENTS]
    findings = ["No Finding", "Effusion|Mass", "Mass", "Effusion"]
    rows = [
        {"Image Index": file[-16:], "Finding Labels": findings[p % 4], "Patient ID": p}
        for p, file in enumerate(files)
    ]
    assert films(read(tmp_path, rows, files, label="Finding Labels"), tmp_path) == files


@pytest.mark.parametrize("folder", ["Collection-small", "renamed"])
def test_paths_that_begin_above_the_table(tmp_path, folder):
    files = [f"train/patient{p:05}/study{s}/view1_frontal.jpg" for p in PATIENTS for s in (1, 2)]
    rows = [{"Path": f"Collection-small/{f}", "Edema": n // 2 % 2} for n, f in enumerate(files)]
    cohort = read(tmp_path / folder, rows, files, label="Edema")
    assert films(cohort, tmp_path / folder) == files
    assert len(set(cohort.groups)) == len(PATIENTS)


@pytest.mark.parametrize("options", [{}, {"image": "dicom_id"}])
def test_names_four_folders_down(tmp_path, options):
    files = [f"files/p10/p{10_000_500 + p}/s{50_000_700 + p}/{name(p)}.jpg" for p in PATIENTS]
    rows = [{"dicom_id": name(p), "subject_id": 10_000_500 + p, "Edema": p % 2} for p in PATIENTS]
    assert films(read(tmp_path, rows, files, label="Edema", **options), tmp_path) == files
    copies = [file.replace("files", "small") for file in files]
    with pytest.raises(HilumError, match="--image"):
        read(tmp_path, rows, copies, label="Edema", **options)


def test_a_folder_in_a_column_of_its_own(tmp_path):
    files = [f"{p % 5}/{name(p)}_ab.png" for p in PATIENTS]
    rows = [
        {"ImageID": file[2:], "ImageDir": p % 5, "PatientID": name(-p), "Labels": labels}
        for p, (file, labels) in enumerate(
            zip(files, ["['normal']", "['nodule', 'copd']"] * 12, strict=True)
        )
    ]
    assert films(read(tmp_path, rows, files, label="Labels"), tmp_path) == files


@pytest.mark.parametrize(
    "options", [{}, {"image": "patientId"}, {"image": "patientId", "patient": "patientId"}]
)
def test_a_row_for_each_box_and_an_id_that_names_the_film(tmp_path, options):
    files = [f"train_images/{name(p)}.png" for p in PATIENTS]
    rows = [
        {"patientId": name(p), "Target": p % 2}
        | dict.fromkeys(("x", "y", "width", "height"), 100 + p + box if p % 2 else None)
        for p in PATIENTS
        for box in range(1 + 2 * (p % 2))
    ]
    cohort = read(tmp_path, rows, files, label="Target", **options)
    assert films(cohort, tmp_path) == files
    assert cohort.schema.names(*INPUT_ROLES) == ["patientId"]
    assert list(cohort.patients) == [name(p) for p in PATIENTS]


def test_a_row_for_each_reader_and_finding(tmp_path):
    readings = [
        [["No finding"], ["No finding"], ["Nodule"]],
        [["Nodule", "Nodule", "Effusion"], ["Nodule"], ["Effusion"]],
        [["Nodule", "Effusion", "Effusion"], ["Nodule"], ["No finding"]],
    ]
    rows = [
        {"image_id": name(p), "class_name": finding, "class_id": len(finding), "rad_id": f"R{r}"}
        | dict.fromkeys(("x_min", "y_min", "x_max", "y_max"), None if " " in finding else p + r)
        for p in PATIENTS
        for r, findings in enumerate(readings[p % 3])
        for finding in findings
    ]
    files = [f"train/{name(p)}.png" for p in PATIENTS]
    assert films(read(tmp_path, rows, files, label="class_name"), tmp_path) == files
    table = read_training(tmp_path / "table.csv", TableOptions(label="class_name")).table
    assert list(table.columns) == ["image_id", "class_name"]
    assert list(table.cells["class_name"][:3]) == ["No finding", "Effusion|Nodule", "Nodule"]


def test_visits_with_a_reader_each_are_not_merged(tmp_path):
    rows = [
        {"patient_id": p, "reader": f"R{v}", "crp": 3.5 * p + v, "died": p % 2}
        for p in PATIENTS
        for v in (1, 2)
    ]
    assert len(read(tmp_path, rows, [], label="died")) == len(rows)


def test_a_model_with_no_input_is_an_error():
    leak = [p + 0.5 if p % 2 else None for p in range(60)]
    with pytest.raises(HilumError, match="No input is left"):
        hilum.train(pd.DataFrame({"size": leak, "ill": [0, 1] * 30}), label="ill")
