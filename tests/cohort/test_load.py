import numpy as np
import pandas as pd
import pytest

from hilum.cohort.load import read_new, read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.records import read_records
from hilum.cohort.schema import Role
from hilum.errors import HilumError
from hilum.tables.options import FileOptions
from hilum.tables.write import write_table
from hilum.tasks.protocol import UNLABELLED


@pytest.fixture
def schema(cases, read, touch):
    touch("a.png", "b.png")
    table = cases(
        patient=range(12),
        image=["a.png", "b.png"],
        notes=["Cough.", "Well."],
        temperature=["38.5 °C", "37 °C"],
        stage=["1", "2", "3a", "3b"],
    )
    return read(table).cohort.schema


@pytest.fixture
def new(schema, tmp_path):
    def run(text, **options):
        (tmp_path / "new.csv").write_text(text, encoding="utf-8")
        return read_new(tmp_path / "new.csv", schema, FileOptions(), **options)

    return run


@pytest.mark.parametrize("suffix", ["", ".tsv", ".xlsx", ".parquet", ".jsonl"])
def test_every_source_gives_the_csvs_cohort(cases, read, tmp_path, suffix):
    frame = cases(patient=[f"0{n}" for n in range(12)], sg=[1.025, None, 1.5], on=[True, False])
    source = frame.set_axis(list("zyxwvutsrqpo"))
    if suffix:
        source = tmp_path / f"cases{suffix}"
        write_table(frame, source)
    cohort = read_training(source, TableOptions(label="label")).cohort
    expected = read(frame).cohort
    assert cohort.schema == expected.schema
    for part in ("patients", "labels", "numbers", "categories"):
        np.testing.assert_equal(getattr(cohort, part), getattr(expected, part))


def test_one_new_row_is_read_as_in_training(new):
    reading = new("Stage;TEMPERATURE;notes;extra\n1,0;38,5;5;x\n")
    cohort = reading.cohort
    assert cohort.categories["stage"].tolist() == ["1"]
    assert cohort.numbers["temperature"].tolist() == [38.5]
    assert cohort.texts["notes"].tolist() == ["5"]
    assert np.isnan(cohort.numbers["age"][0])
    assert cohort.images["image"].tolist() == [None]
    assert "'age', 'image'" in reading.notices[0]


def test_a_bad_row_keeps_its_place(new):
    rows = ["a.png,37,ok", "gone.png,37,ok", "a.png,99 kg,ok", "a.png,37,gone.txt", "b.png,warm,ok"]
    reading = new("image,temperature,notes\n" + "\n".join(rows))
    errors = reading.cohort.errors
    assert [bool(error) for error in errors] == [False, True, True, True, False]
    assert "'gone.png'" in errors[1]
    assert "in kg, and the model learned from °C" in errors[2]
    assert "'warm'" in reading.notices[-1]


def test_labels_are_read_only_when_asked_for(new):
    text = "MRN,age,label\n1,50,WELL\n1,51,odd\n2,52,todo\n3,53,ill\n"
    assert set(new(text).cohort.class_indices) == {UNLABELLED}
    reading = new(text, labelled=True)
    assert reading.cohort.class_indices.tolist() == [1, UNLABELLED, UNLABELLED, 0]
    assert reading.cohort.groups.tolist() == [0, 0, 1, 2]
    assert "'odd'" in reading.notices[-1]
    with pytest.raises(HilumError, match="no column 'label'"):
        new("age\n50\n", labelled=True)


def test_a_table_with_none_of_the_inputs_is_refused(new):
    with pytest.raises(HilumError, match="none of the model's inputs"):
        new("patient,height\n1,180\n")


def test_an_empty_row_of_a_dataframe_keeps_its_place(schema):
    cohort = read_new(pd.DataFrame({"age": [50, None, 60]}), schema, FileOptions()).cohort
    np.testing.assert_equal(cohort.numbers["age"], [50, np.nan, 60])


def test_records_never_name_files(schema, tmp_path):
    note = tmp_path / "note.txt"
    note.write_text("secret")
    records = [
        {"image": b"pixels", "notes": str(note), "Temperature": "38,5 °C", "stage": "1.0"},
        {"image": str(tmp_path / "a.png")},
        {"age": "old"},
        {"age": "1,234"},
        {"temperature": "99 kg"},
        {"notes": "Fièvre".encode(), "age": "", "image": b""},
    ]
    cohort = read_records(records, schema)
    assert cohort.images["image"].tolist() == [b"pixels"] + [None] * 5
    assert cohort.texts["notes"][[0, 5]].tolist() == [str(note), "Fièvre"]
    assert cohort.numbers["temperature"][0] == 38.5
    assert cohort.categories["stage"][0] == "1"
    columns = [error.partition(":")[0].removeprefix("Column ") for error in cohort.errors]
    assert columns == ["", "'image'", "'age'", "'age'", "'temperature'", ""]


def test_published_tables_need_only_a_label(data):
    schema = read_training(data / "cohen/metadata.csv", TableOptions(label="finding")).cohort.schema
    assert schema.names(Role.PATIENT, Role.SITE, Role.IMAGE) == [
        "patientid",
        "location",
        "filename",
    ]
    assert {"date", "doi", "url", "folder"} <= set(schema.names(Role.IGNORED))

    reading = read_training(data / "ictcf/patients_wide_raw.csv", TableOptions(label="Morbidity"))
    for lab in list(reading.table.columns)[10:]:
        filled = reading.table.cells[lab] != ""
        filled &= ~reading.cohort.unfamiliar.get(lab, np.False_)  # an MPV of 100 is a typing error
        np.testing.assert_equal(~np.isnan(reading.cohort.numbers[lab]), filled.to_numpy())

    workbook = data / "tongji/time_series_375_prerpocess_en.xlsx"
    assert read_training(workbook, TableOptions(label="outcome")).flow[-1].patients == 375
