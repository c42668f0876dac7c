import pytest

from hilum.cohort.describe import describe_roles
from hilum.errors import HilumError

TWICE = ["007", "7.0", "8", "8", "a", "A", "b", "b", "c", "c", "d", "d"]
NAMES = [f"{first} {last}" for first in ("Ann", "Bo", "Cy") for last in ("Ek", "Li", "Ng", "Oz")]


def roles(reading):
    return {column.name: column.reason or column.role for column in reading.cohort.schema.columns}


@pytest.mark.parametrize(
    "header",
    [
        *("patient_id", "PatientID", "Patient", "Patient No.", "patient #", "pt_id", "PatNr"),
        *("Patienten-ID", "id_paciente", "to_patient_id", "Subject", "participant id", "MRN"),
        *("Medical Record Number", "Hospital number", "患者编号", "住院号", "ID", "case"),
    ],
)
def test_the_patient_is_found(cases, read, header):
    cohort = read(cases(**{header: TWICE})).cohort
    assert cohort.patients.tolist() == TWICE
    assert cohort.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]


def test_the_column_that_joins_rows_beats_a_counter(cases, read):
    found = roles(read(cases(id=range(12), patient_no=range(12), MRN=TWICE)))
    assert (found["id"], found["patient_no"], found["MRN"]) == ("an id", "an id", "patient")


def test_without_a_patient_column_each_row_is_one(cases, read):
    reading = read(cases(PT=[12.1, 13.4, 11.0, 14.2], case=["yes", "no", "no"]))
    assert len(set(reading.cohort.groups)) == 12
    assert "each row is taken as one patient" in reading.notices[0]


def test_an_id_on_first_rows_is_filled_down_and_a_stray_gap_is_not(cases, read):
    first = [cell for patient in "abcdef" for cell in (patient, "")]
    assert read(cases(patient=first)).cohort.patients.tolist() == list("aabbccddeeff")
    gaps = read(cases(patient=[*TWICE[:10], "", "N/A"]))
    assert sorted(gaps.cohort.groups[-3:]) == [4, 5, 6]
    assert "a patient of its own" in " ".join(gaps.notices)


@pytest.mark.parametrize(
    ("header", "cells", "expected"),
    [
        ("Hospital", ["north", "south", "south"], "site"),
        ("hospital_id", [1, 2, 2], "site"),
        ("hospital days", [3, 9, 4], "number"),
        ("n", range(1, 13), "a row counter"),
        ("", [5, 9, 4], "no header"),
        ("AccessionNumber", [51, 92, 43], "an id"),
        ("x", [f"AX{n}77" for n in range(12)], "an id"),
        ("x", [88120431 + 977 * n for n in range(12)], "an id"),
        ("x", ["https://example.org/a.png", "10.1000/xyz"], "links"),
        ("x", ["2020-03-04", "Mar 5, 2020", "2019"], "dates"),
        ("x", [20200304, 20191130], "dates"),
        ("admission time", [43894.5, 43915.2], "dates"),
        ("prothrombin time", [12.5, 13.2], "number"),
        ("x", ["a.pdf", "b.pdf"], "file names"),
        ("Surname", ["Ek", "Li"], "names or contact details"),
        ("x", NAMES, "names or contact details"),
        ("drug name", ["aspirin", "heparin"], "category"),
        ("x", ["same"], "constant"),
        ("x", [4], "constant"),
        ("x", ["", "N/A"], "empty"),
        ("ticked", ["Y", "", ""], "category"),
        ("stage", ["1", "2", "3a", "3b"], "category"),
        ("x", ["Cough and fever for three days.", "Well, with no complaint at all."], "text"),
        ("x", ["发热三天，伴有咳嗽和胸闷", "无明显不适，复查胸片正常"], "text"),
    ],
)
def test_roles_from_headers_and_cells(cases, read, header, cells, expected):
    assert list(roles(read(cases(**{header: cells}))).values())[-1] == expected


def test_a_list_of_diseases_is_text(read):
    diseases = ["gout", "asthma", "stroke", "anaemia", "angina", "eczema", "migraine"]
    lists = [f'"{a}, {b}"' for a in diseases for b in diseases] + ["No"] * 100
    table = "history,label\n" + "".join(f"{cell},{n % 2}\n" for n, cell in enumerate(lists))
    assert roles(read(table))["history"] == "text"


def test_options_set_roles_whatever_the_case_and_spaces(cases, read):
    table = cases(**{"Ward": TWICE, "Bed no": [1, 5, 3], "site": "abb", "Free words": "xyy"})
    reading = read(
        table, patient="ward", keep=("bed_no", "site"), text=("freewords",), ignore=("AGE",)
    )
    assert list(roles(reading).values()) == [
        *("--ignore", "label", "patient", "number", "site", "text")
    ]
    assert "--keep cannot make an input of 'site'" in reading.notices[-1]
    assert describe_roles(reading.cohort.schema).splitlines() == [
        "task      classes",
        "label     label",
        "classes   ill, well",
        "positive  ill",
        "patient   Ward",
        "site      site",
        "text      Free words",
        "number    Bed no",
        "ignored   age (--ignore)",
    ]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"label": "lable"}, "no column 'lable'. The nearest names are 'label'"),
        ({"label": None}, "--label"),
        ({"text": ("label",)}, "--label and by --text"),
        ({"ignore": ("age",)}, "no column to learn from"),
    ],
)
def test_bad_options(cases, read, options, cause):
    with pytest.raises(HilumError, match=cause):
        read(cases(), **options)
