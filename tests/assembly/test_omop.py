"""The OMOP Common Data Model."""

import re
from dataclasses import replace

import pandas as pd
import pytest
from assembly.making import column, table

import hilum
from hilum import HilumError

CDM = {
    "person": """
        person_id,gender_concept_id,year_of_birth,month_of_birth,person_source_value,gender_source_value
        1,8507,1950,6,M1,
        2,8532,1960,,M2,
        3,0,1970,1,M3,X""",
    "visit_occurrence": """
        visit_occurrence_id,person_id,visit_concept_id,visit_start_date,visit_start_datetime,visit_end_date
        10,1,9201,2020-03-10,2020-03-10 12:00:00,2020-03-20
        11,2,9201,2020-03-10,2020-03-10 12:00:00,2020-03-20
        12,3,9202,2020-03-10,2020-03-10 12:00:00,2020-03-10""",
    "measurement": """
        person_id,measurement_concept_id,measurement_date,measurement_datetime,measurement_time,value_as_number,value_as_concept_id,unit_concept_id,measurement_source_value,unit_source_value
        1,100,2020-03-10,2020-03-10 08:00:00,,5.5,0,900,GLU,mg%
        1,100,2020-03-10,2020-03-10 13:00:00,,99,0,900,GLU,mg%
        2,100,2020-03-10,2020-03-10 00:00:00,,98,0,900,GLU,
        2,100,2020-03-09,,,6.5,0,0,GLU,mg/dL
        3,100,2020-03-10,,09:30,7.5,0,900,GLU,
        1,101,2020-03-09,,,300,0,900,GLU,
        1,102,2020-03-09,,,,800,0,PCR,
        2,102,2020-03-09,,,,801,0,PCR,
        1,0,2020-03-09,,,2,0,0,local score,
        9,100,2020-03-09,,,97,0,900,GLU,""",
    "condition_occurrence": """
        person_id,condition_concept_id,condition_start_date,condition_status_concept_id,visit_occurrence_id,condition_source_value
        1,200,2020-03-08,0,,E11
        2,200,2020-03-08,32899,,E11
        3,201,2020-03-12,32899,,J80
        1,201,2020-03-12,0,10,J80
        2,202,2020-03-09,32896,11,A41""",
    "note": """
        person_id,note_date,note_datetime,note_text
        1,2020-03-09,,"Cough, fever."
        1,2020-03-10,2020-03-10 15:00:00,Worse.""",
    "death": "person_id,death_date\n1,2020-03-14",
    "observation_period": """
        person_id,observation_period_start_date,observation_period_end_date
        1,2019-01-01,2022-01-01
        2,2019-01-01,2022-01-01
        3,2019-01-01,2020-03-13""",
    "concept": """
        concept_id,concept_name,concept_code
        100,Glucose,2345-7
        101,Glucose,2350-7
        102,PCR,94500-6
        200,Diabetes,44054006
        201,ARDS,67782005
        202,Sepsis,91302008
        800,Detected,260373001
        900,milligram per deciliter,mg/dL""",
}
WRITERS = {
    "plain": lambda frame, path: frame.to_csv(f"{path}.csv", index=False),
    "capitals": lambda frame, path: frame.rename(columns=str.upper).to_csv(
        path.with_name(f"{path.name.upper()}.CSV"), index=False, sep="\t"
    ),
    "packed": lambda frame, path: frame.to_csv(f"{path}.csv.gz", index=False),
    "parquet": lambda frame, path: typed(frame).to_parquet(f"{path}.parquet"),
    "shards": lambda frame, path: [
        frame[part::2].to_csv(f"{path}_00{part}.csv", index=False) for part in (0, 1)
    ],
}


def typed(frame):
    def convert(cells):
        if cells.name.endswith(("_date", "_datetime")):
            return pd.to_datetime(cells)
        is_number = cells.name.endswith(("_id", "_number", "_of_birth"))
        return pd.to_numeric(cells) if is_number else cells

    return frame.replace("", None).apply(convert)


def cdm(folder, writer="plain", **changed):
    folder.mkdir(exist_ok=True)
    for name, text in (CDM | changed).items():
        if text:
            WRITERS[writer](table(text), folder / name)
    return folder


@pytest.mark.parametrize("writer", WRITERS)
def test_a_cdm_in_each_format(tmp_path, writer):
    made = hilum.assemble(omop=cdm(tmp_path, writer), label="death", horizon="7d")
    inputs = [name for name in made.cases.columns[2:] if not name.startswith("follow_up")]
    made = replace(made, cases=made.cases.sort_values("patient_id"))
    made.cases["sex"] = made.cases["sex"].str[0].str.upper()
    assert {name: column(made, name) for name in inputs} == {
        "age": [69, 60, 50],
        "sex": ["M", "F", "X"],
        "notes": ["Cough, fever.", None, None],
        "Diabetes": [1, None, None],
        "Glucose": [5.5, 6.5, 7.5],
        "Glucose [101]": [300, None, None],
        "local score": [2, None, None],
        "PCR": ["Detected", "code 801", None],
        "death": ["1", "0", None],
    }


@pytest.mark.parametrize("label", ["ARDS", "201", "67782005", "J80"])
def test_a_condition_may_be_the_outcome(tmp_path, label):
    made = hilum.assemble(omop=cdm(tmp_path), label=label)
    assert column(made, label) == ["1", "0", None]


def test_death_ends_follow_up_for_a_condition(tmp_path):
    made = hilum.assemble(omop=cdm(tmp_path), label="Sepsis", horizon="30d", after="0")
    assert column(made, "Sepsis")[0] is None


def test_a_discharge_diagnosis_is_known_at_the_end_of_its_visit(tmp_path):
    folder = cdm(tmp_path)
    assert "Sepsis" not in hilum.assemble(omop=folder, after="2d").cases
    assert column(hilum.assemble(omop=folder, after="11d", history="1y"), "Sepsis") == [
        None,
        1,
        None,
    ]


def test_one_kind_of_visit_may_be_chosen(tmp_path):
    made = hilum.assemble(omop=cdm(tmp_path), at="inpatient visit")
    assert column(made, "patient_id") == ["1", "2"]


def test_other_sources_meet_a_person_by_either_id(tmp_path):
    def glucose(ids, **options):
        stays = pd.DataFrame({"mrn": ids, "admitted": "2020-03-10 12:00"})
        return column(
            hilum.assemble(omop=tmp_path, table=stays, at="admitted", **options), "Glucose"
        )

    cdm(tmp_path)
    assert glucose(["M2", "M3"]) == glucose(["2", "3"]) == [6.5, 7.5]
    cdm(tmp_path, person="person_id,person_source_value\n1,2\n2,3\n3,1")
    with pytest.raises(HilumError, match="--id-system"):
        glucose(["2", "3"])
    assert glucose(["2", "3"], id_system="source_value") == [5.5, 6.5]


def test_two_databases_have_a_person_1_each(tmp_path):
    other = cdm(tmp_path / "b", person="person_id\n1", measurement="", condition_occurrence="")
    made = hilum.assemble(omop=[cdm(tmp_path / "a"), other])
    glucose = dict(zip(made.cases["patient_id"], column(made, "Glucose"), strict=True))
    assert glucose == {"a|1": 5.5, "2": 6.5, "3": 7.5, "b|1": None}


def test_without_concepts_the_source_names_the_tests(tmp_path):
    made = hilum.assemble(omop=cdm(tmp_path, concept=""))
    assert {"GLU [101]", "PCR", "E11"} < set(made.cases)


def test_a_folder_that_is_no_cdm_is_refused(tmp_path):
    with pytest.raises(HilumError, match="no PERSON table"):
        hilum.assemble(omop=cdm(tmp_path, person=""))
    with pytest.raises(HilumError, match="no column 'measurement_concept_id'"):
        hilum.assemble(omop=cdm(tmp_path, measurement="person_id,value\n1,2"))


def test_the_vocabulary_as_downloaded_quotes_nothing(tmp_path):
    rows = ["concept_id\tconcept_name", '6\t"Wry neck', "100\tGlucose", '7\tNeedle, 2"']
    (cdm(tmp_path) / "concept.csv").write_text("\n".join(rows))
    assert "Glucose" in hilum.assemble(omop=tmp_path).cases


@pytest.mark.parametrize("zone", ["Z", " UTC", "+00"])
def test_midnight_in_any_zone_is_a_day(tmp_path, zone):
    zoned = {name: re.sub(r"(:\d\d:\d\d)", rf"\1{zone}", text) for name, text in CDM.items()}
    zoned["measurement"] = zoned["measurement"].replace("09:30", "")
    assert column(hilum.assemble(omop=cdm(tmp_path, **zoned)), "Glucose") == [5.5, 6.5, None]
