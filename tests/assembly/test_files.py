import shutil

import pandas as pd
import pytest
from assembly.making import CORONAL, column, ct_series, dicom, statuses, table
from PIL import Image
from pydicom import uid

import hilum
from hilum import HilumError
from hilum.imaging.read import read_picture


def test_a_study_is_a_case_with_its_frontal_film(tmp_path):
    facts = {"InstitutionName": "同济医院", "SpecificCharacterSet": "GB18030", "PatientSex": "F"}
    dicom(tmp_path / "a", ViewPosition="LL", **facts)
    dicom(tmp_path / "b", series=2, ViewPosition="AP", **facts)
    dicom(tmp_path / "deep/c.txt", series=3, ViewPosition="PA", PatientAge="093Y", **facts)
    shutil.copy(tmp_path / "deep/c.txt", tmp_path / "e")
    dicom(tmp_path / "f", study=2, StudyDate="20200311", PatientBirthDate="19800312")
    dicom(tmp_path / "g", "P2", study=3, SeriesDescription="Chest LAT", PatientAge="006M")
    dicom(tmp_path / "h", "", study=4)
    dicom(tmp_path / "i", Rows=None, Modality="SR", SOPClassUID=uid.BasicTextSRStorage)
    (tmp_path / "j").write_bytes((tmp_path / "a").read_bytes()[:400])
    (tmp_path / "k").write_text("not an image")
    made = hilum.assemble(dicom=tmp_path)
    assert made.cases.iloc[0].to_dict() == {
        "patient_id": "P1",
        "study_id": "1.2.1",
        "index_time": "2020-03-10 12:00:00",
        "age": 90,
        "sex": "F",
        "site": "同济医院",
        "view": "PA",
        "xray": str(tmp_path / "deep/c.txt"),
    }
    assert column(made, "age") == [90, 39, 0.5]
    assert column(made, "xray")[1:] == [str(tmp_path / "f"), None]
    assert statuses(made) == [
        *("left out", "left out", "used", "left out", "used", "used", "unmatched", "left out"),
        *("unreadable", "unreadable"),
    ]


@pytest.mark.parametrize(
    "syntax",
    [uid.ImplicitVRLittleEndian, uid.ExplicitVRBigEndian, uid.DeflatedExplicitVRLittleEndian],
)
def test_every_encoding_of_a_header_is_read(tmp_path, syntax):
    dicom(tmp_path / "a", syntax=syntax, ViewPosition="AP", TimezoneOffsetFromUTC="-0500")
    case = hilum.assemble(dicom=tmp_path).cases.iloc[0]
    assert (case["view"], case["index_time"]) == ("AP", "2020-03-10 12:00:00-05:00")


def test_the_axial_series_gets_a_folder_of_its_own(tmp_path):
    pacs = tmp_path / "pacs"
    ct_series(pacs, 1, 5, ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"])
    ct_series(pacs, 2, 6, CORONAL)
    ct_series(pacs, 3, 4)
    ct_series(pacs, 4, 2)
    ct_series(pacs / "alone", 1, 3, patient="P2", study=2)
    for _ in range(2):
        made = hilum.assemble(dicom=pacs, out=tmp_path / "out/cases.csv")
    linked, alone = pd.read_csv(tmp_path / "out/cases.csv")["ct"]
    assert alone == "../pacs/alone"
    files = sorted((tmp_path / "out" / linked).iterdir())
    assert [file.resolve().name for file in files] == ["3-0", "3-1", "3-2", "3-3"]
    read_picture(tmp_path / "out" / linked)
    assert made.summary["sources"][0]["used"] == 7


def test_with_at_an_image_is_a_dated_record(tmp_path):
    for study, day in enumerate(["08", "09", "11"]):
        dicom(tmp_path / day, study=study, StudyDate=f"202003{day}")
    made = hilum.assemble(dicom=tmp_path, table=table("id,admitted\nP1,2020-03-10"), at="admitted")
    assert column(made, "xray") == [str(tmp_path / "09")]
    assert statuses(made, 0) == ["left out", "used", "too late"]


def test_a_table_may_give_each_study_its_own_label(tmp_path):
    for study in (1, 2, 3):
        dicom(tmp_path / str(study), study=study, AccessionNumber=f"A{study}")
    labels = table("patient,accession,label\nP1,A2,ill\nP1,A1,well\nP1,A9,ill")
    made = hilum.assemble(dicom=tmp_path, table=labels, label="label")
    assert column(made, "label") == ["well", "ill", None]
    assert statuses(made) == ["used", "used", "unmatched"]
    assert "accession" not in made.cases


def test_notes_are_dated_by_their_names_or_first_lines(tmp_path):
    dicom(tmp_path / "pacs/a")
    notes = {
        "P1/2020-03-09.txt": "second",
        "P1/later.txt": "Date: 2020-03-10 12:30\nlate",
        "P1.txt": "undated",
        "P10_2020-03-09.txt": "another patient's",
        "P1_2020-03-10_0001.txt": "late by the end of the day",
        "P1_20200308_0900_nurse.txt": "first",
        "P1_20200310T1159.txt": "third",
        "P1_discharge.txt": "late",
        "P1_scan.pdf": "",
        "p1_2020-03-09.txt": "a near miss",
    }
    (tmp_path / "notes/P1").mkdir(parents=True)
    for name, text in notes.items():
        (tmp_path / "notes" / name).write_text(text)
    made = hilum.assemble(dicom=tmp_path / "pacs", notes=tmp_path / "notes")
    assert column(made, "notes") == ["first\n\nsecond\n\nthird"]
    assert made.summary["unchecked"] == ["undated_notes"]
    counts = made.summary["sources"][1]
    assert [counts[s] for s in ("used", "too late", "unmatched", "unreadable")] == [4, 2, 2, 1]
    assert counts["near misses"] == {"p1": "P1"}


def test_pictures_are_named_by_patient(tmp_path):
    for name in ("P_1.png", "P_1_2.png", "P_2 (copy).jpg", "P_3.png"):
        Image.new("L", (8, 8)).save(tmp_path / name)
    outcomes = table("id,label\nP_1,ill\nP_2,well")
    made = hilum.assemble(images=tmp_path, table=outcomes)
    assert column(made, "patient_id") == ["P_1", "P_1", "P_2", "P_3"]
    assert column(made, "label") == ["ill", "ill", "well", None]


def test_a_counter_in_a_patient_s_folder_is_not_another_patient(tmp_path):
    for name in ("1/1.txt", "2/1.txt", "3/1.txt", "99/1.txt"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).write_text(f"Of {name[0]}")
    made = hilum.assemble(
        table=table("id,admitted\n1,2020-03-10\n2,2020-03-10"), at="admitted", notes=tmp_path
    )
    assert column(made, "undated_notes") == ["Of 1", "Of 2"]


def test_a_dated_picture_gives_the_index_time(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "7_2020-03-10_1200.png")
    labs = table("id,time,crp\n7,2020-03-10 11:00,1\n7,2020-03-10 13:00,2")
    assert column(hilum.assemble(images=tmp_path, table=labs), "crp") == [1]


def test_a_folder_without_dicom_is_refused(tmp_path):
    (tmp_path / "a.png").write_text("")
    with pytest.raises(HilumError, match="--images"):
        hilum.assemble(dicom=tmp_path)
