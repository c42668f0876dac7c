"""Which DICOM image is chosen, whose it is, and from when."""

from pathlib import Path

import pytest
from assembly.making import column, dicom, table
from pydicom import Dataset, dcmread, uid

import hilum
from hilum.assembly.anatomy import body_part, is_wanted, view
from hilum.assembly.dicom_headers import earliest_time, read_header, study_time


def coded(value, scheme="SCT", meaning=""):
    item = Dataset()
    item.update({"CodeValue": value, "CodingSchemeDesignator": scheme, "CodeMeaning": meaning})
    return [item]


def header(folder, **fields):
    dicom(folder / "a", **fields)
    return read_header(str(folder / "a"))


def test_a_stated_part_must_include_the_chest():
    chests = "CHEST,chest,CHESTABDPELVIS,NECKCHEST,THORAX,LUNG,PORT CHEST,TÓRAX,WHOLEBODY,胸部,흉부"
    others = "SPINE,TSPINE,THORACIC SPINE,TIBIA,LIVER,HEADNECK,BREAST,ABDOMEN,SCAPULA,胸椎,GENOU"
    assert [part for part in chests.split(",") if not is_wanted(part)] == []
    assert [part for part in others.split(",") if is_wanted(part)] == []


def test_other_parts_are_left_out_and_an_unstated_one_is_kept_and_counted(tmp_path, capsys):
    fields = [
        {"BodyPartExamined": "CHEST"},
        {"BodyPartExamined": "UNKNOWN"},
        {"BodyPartExamined": "TIBIA"},
        {"AnatomicRegionSequence": coded("72696002")},
        {"AnatomicRegionSequence": coded("T-D3000", "SNM3", "Borstkas")},
    ]
    for number, own in enumerate(fields):
        dicom(tmp_path / str(number), f"P{number}", number, **own)
    assert list(map(bool, column(hilum.assemble(dicom=tmp_path), "xray"))) == [1, 1, 0, 0, 1]
    said = capsys.readouterr().err
    assert "1 image with no stated body part" in said
    assert "'TIBIA', 'Knee'" in said
    assert column(hilum.assemble(dicom=tmp_path, body_part="tibia"), "xray")[2]


@pytest.mark.parametrize(
    "syntax",
    [uid.ExplicitVRLittleEndian, uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian],
)
@pytest.mark.parametrize("undefined_length", [False, True])
def test_sequences_are_read_in_every_encoding(tmp_path, syntax, undefined_length):
    region = coded("L1", "99LOCAL", "胸部")
    fields = {"SpecificCharacterSet": "GB18030", "AnatomicRegionSequence": region}
    dicom(tmp_path / "a", syntax=syntax, ViewCodeSequence=coded("272479007"), **fields)
    image = dcmread(tmp_path / "a")
    for keyword in ("AnatomicRegionSequence", "ViewCodeSequence"):
        image[keyword].is_undefined_length = undefined_length
    image.save_as(tmp_path / "a")
    read = read_header(str(tmp_path / "a"))
    assert (body_part(read), view(read)) == ("胸部", "PA")


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (coded("399173006", meaning="seitlich"), None),
        (coded("R-10206", "SRT"), "AP"),
        (coded("R-10214", "SNM3"), "PA"),
        (coded("399059000"), None),
        (coded("399033003"), ""),
        (coded("7", "99LOCAL", "left lateral"), None),
    ],
)
def test_a_coded_view(tmp_path, code, expected):
    assert view(header(tmp_path, ViewCodeSequence=code)) == expected


def test_the_coded_frontal_film_is_chosen(tmp_path):
    dicom(tmp_path / "lateral", series=1, ViewCodeSequence=coded("399173006"))
    dicom(tmp_path / "frontal", series=2, ViewCodeSequence=coded("272479007"))
    assert Path(column(hilum.assemble(dicom=tmp_path), "xray")[0]).name == "frontal"


def test_an_offset_holds_for_its_own_time_alone():
    acquired = {"StudyDate": "20200310", "AcquisitionDateTime": "20200310020000+0000"}
    assert study_time(acquired | {"StudyTime": "100000"}) == "2020-03-10 10:00:00"
    zoned = acquired | {"TimezoneOffsetFromUTC": "+0800"}
    assert study_time(zoned) == "2020-03-10 02:00:00+0000"
    assert study_time(zoned | {"StudyTime": "09"}) == "2020-03-10 09:00:00+0800"
    assert earliest_time([zoned, zoned | {"StudyTime": "09"}]) == "2020-03-10 09:00:00+0800"


@pytest.mark.parametrize(
    ("north", "south"),
    [
        ({"IssuerOfPatientID": "North"}, {"IssuerOfPatientID": "SOUTH"}),
        (
            {"InstitutionName": "North", "PatientBirthDate": "19400101"},
            {"InstitutionName": "South", "PatientBirthDate": "19900101"},
        ),
    ],
)
def test_an_id_of_two_issuers_is_two_patients(tmp_path, north, south):
    dicom(tmp_path / "n/a", "100", 1, **north)
    dicom(tmp_path / "s/a", "100", 2, **south)
    dicom(tmp_path / "s/b", "200", 3, **south)
    dicom(tmp_path / "s/c", "200", 4)
    outcomes = table("patient_id,outcome\n100,died\n200,alive\nSOUTH|100,alive")
    made = hilum.assemble(dicom=[tmp_path / "n", tmp_path / "s"], table=outcomes)
    assert column(made, "patient_id") == ["NORTH|100", "SOUTH|100", "200", "200"]
    assert column(made, "outcome") == [None, "alive", "alive", "alive"]


def test_a_placeholder_is_no_age(tmp_path):
    stated = [
        ("000Y", "19500101"),
        ("999Y", "19500101"),
        ("045Y", "19000101"),
        ("000D", "19000101"),
    ]
    for number, (age, birth) in enumerate(stated):
        dicom(tmp_path / str(number), f"P{number}", number, PatientAge=age, PatientBirthDate=birth)
    assert column(hilum.assemble(dicom=tmp_path), "age") == [70, 70, 45, None]
