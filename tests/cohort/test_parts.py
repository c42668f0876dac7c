"""A table read in parts of any size is the table read whole."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hilum.cohort import paths
from hilum.cohort.new_cases import NewCases
from hilum.cohort.schema import Column, Role, Schema
from hilum.errors import HilumError
from hilum.tables import limits, sources
from hilum.tables import table as tables
from hilum.tables.options import FileOptions
from hilum.tasks.classes import Classes

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)
SCHEMA = Schema(
    columns=(
        Column(name="x", role=Role.NUMBER),
        Column(name="volume", role=Role.NUMBER, unit="mL"),
        Column(name="note", role=Role.TEXT),
        Column(name="image", role=Role.IMAGE),
    ),
    task=Classes(label="label", classes=("a", "b")),
)
NUMBERS = st.sampled_from(
    ["", "7", "987", "1.234", "1,234", "1.5", "2,5", "1e3", "NA", "lost", "500 mL", "2 L", "3 h"]
)
NOTES = st.sampled_from(["", "Cough.", "two\nlines", 'a "b"', "a.txt", "see gone.txt", " fièvre"])
IMAGES = st.sampled_from(["", "1.png", "2.png", "3.png", "4.png", "gone.png"])
SIZES = st.sampled_from([1, 30, 100])


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parts")
    for name in ("1.png", "a/2.png", "a/3.png", "b/4.png", "notes/a.txt"):
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text("A note.")
    return folder


def in_parts(path, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "PART_SIZE", size)
        return list(tables.read_in_parts(path, FileOptions()))


def cells_of(parts):
    cells = pd.concat([part.cells for part in parts]).to_dict("list")
    lines = np.concatenate([part.lines for part in parts]).tolist()
    return cells, lines, parts[0].marks, parts[0].typed


def cases_of(parts, whole):
    cases = NewCases(parts, SCHEMA, FileOptions(), whole=whole)
    cohorts = [cases.read(part) for part in parts]
    columns = [
        {**cohort.numbers, **cohort.texts, **cohort.images, "": cohort.errors} for cohort in cohorts
    ]
    joined = {name: np.concatenate([part[name] for part in columns]) for name in columns[0]}
    return joined, cases.notices


def outcome(read):
    try:
        return read()
    except HilumError as error:
        return str(error)


def assert_same_in_parts(path, size):
    whole, parts = [tables.read_table(path, FileOptions())], in_parts(path, size)
    assert cells_of(parts) == cells_of(whole)
    np.testing.assert_equal(
        outcome(lambda: cases_of(parts, False)), outcome(lambda: cases_of(whole, True))
    )


@QUICK
@given(
    st.lists(st.tuples(NUMBERS, NUMBERS, NOTES, IMAGES), max_size=8),
    st.sampled_from(",;\t"),
    SIZES,
)
def test_delimited_cases(folder, rows, separator, size):
    text = io.StringIO()
    headers = [column.name for column in SCHEMA.columns]
    csv.writer(text, delimiter=separator).writerows([["Title"], headers, *rows, ["1", "", "", ""]])
    (folder / "t.csv").write_bytes(text.getvalue().encode())
    assert_same_in_parts(folder / "t.csv", size)


@QUICK
@given(st.text("aa11,,,\n\n\r\" \0\ufeff'=", max_size=30), SIZES)
def test_any_text_gives_the_same_cells_or_the_same_message(folder, text, size):
    path = folder / "t.csv"
    path.write_bytes(f"a,b\n{text}".encode())
    whole = outcome(lambda: cells_of([tables.read_table(path, FileOptions())]))
    assert outcome(lambda: cells_of(in_parts(path, size))) == whole


@QUICK
@given(
    st.lists(
        st.dictionaries(
            st.sampled_from(["x", "volume", "other"]), NUMBERS | st.sampled_from([2, 1.234, None])
        ),
        max_size=6,
    ),
    SIZES,
)
def test_json_lines_whose_keys_and_types_come_late(folder, records, size):
    (folder / "t.jsonl").write_text("\n".join(map(json.dumps, [*records, {"note": "Last."}])))
    assert_same_in_parts(folder / "t.jsonl", size)


@pytest.mark.parametrize("size", [1, 600])
def test_parquet_with_long_ids_and_a_counting_index(folder, size):
    frame = pd.DataFrame(
        {
            "x": np.array([0.1, 2, np.nan, 3e12, 1e-7], "f4"),
            "volume": pd.array([1, None, 3, 4, 5], "Int64"),
            "note": [None, None, "a", "b", None],
        },
        index=pd.RangeIndex(11, 16, name="patient"),
    )
    frame.to_parquet(folder / "t.parquet", row_group_size=3)
    assert_same_in_parts(folder / "t.parquet", size)
    cells = cells_of(in_parts(folder / "t.parquet", size))[0]
    assert cells["patient"] == ["11", "12", "13", "14", "15"]
    assert cells["x"][:2] == ["0.1", "2"]


def test_a_last_row_settles_the_first_and_notices_hold_totals(folder):
    rows = ['"1,234",2 L', "lost,", *["7,"] * 2500, "lost,", "2.5,500 mL"]
    (folder / "t.csv").write_text("\n".join(["x,volume", *rows]))
    values, notices = cases_of(in_parts(folder / "t.csv", 2000), False)
    assert values["volume"][0] == 2000
    assert values["x"][0] == 1234
    assert notices[1:] == [
        "'x' has no number in 2 cells, taken as missing: 'lost' (first in row 3).",
        "Converted 'volume' from L to mL.",
    ]


@pytest.mark.parametrize("size", [1, 50])
def test_a_folder_that_the_sample_of_names_misses_is_still_searched(
    touch, tmp_path, monkeypatch, size
):
    monkeypatch.setattr(paths, "_MOST_NAMES", 3)
    files = touch(*(f"part{number % 7}/{number}.png" for number in range(21)))
    (tmp_path / "t.csv").write_text("\n".join(["image", *(file.name for file in files)]))
    assert_same_in_parts(tmp_path / "t.csv", size)
    assert cases_of(in_parts(tmp_path / "t.csv", size), False)[0]["image"].tolist() == files


def test_the_limits_on_a_whole_table_do_not_hold_for_parts(folder, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    monkeypatch.setattr(sources, "MAX_BYTES", 100)
    (folder / "t.csv").write_text("a,b\n" + "1,2\n" * 100)
    assert sum(map(len, in_parts(folder / "t.csv", 30))) == 100
    with pytest.raises(HilumError, match="the limit is"):
        tables.read_table(folder / "t.csv", FileOptions())
