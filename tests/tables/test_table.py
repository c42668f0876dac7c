import csv
import io
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hilum.errors import HilumError
from hilum.tables import limits
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table

CLEAN = "id,town,Na\n007,Zürich,140\n8,São Paulo – Sé,135\n"
CELLS = {"id": ["007", "8"], "town": ["Zürich", "São Paulo – Sé"], "Na": ["140", "135"]}


@pytest.fixture
def table(tmp_path):
    def run(content, name="t.csv", **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, FileOptions(**options))

    return run


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


@pytest.mark.parametrize(
    "content",
    [
        *(CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")),
        *(CLEAN.replace(",", separator) for separator in (";", "\t", "|")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", "\n\n", "\n,,\n", ",\n")),
        "Ward 4, March\n\n" + CLEAN,
        "Ward 4,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("id,town", " id , town"),
        CLEAN.replace("\n8", "\nid,town,Na\n8"),
        CLEAN.replace("Zürich", "Zürich\0"),
        CLEAN.replace(",Zürich", ', "Zürich"'),
    ],
)
def test_every_way_to_save_gives_the_same_cells(table, content):
    assert table(content).cells.to_dict("list") == CELLS


def test_rows_are_numbered_as_a_spreadsheet_shows_them(table):
    text = 'Title\n\na,b,c\n1,"two\nlines",3\n\n4,5,6\n'
    assert table(text).lines.tolist() == [4, 6]
    rows = [["Title"], [], ["a", "b", "c"], [1, 2, 3], [], [4, 5, 6]]
    assert table(workbook(one=rows), "t.xlsx").lines.tolist() == [4, 6]


@pytest.mark.parametrize(
    ("note", "encoding"),
    [("发热三天", "gbk"), ("男", "gbk"), ("発熱と咳", "shift_jis"), ("кашель", "cp1251")],
)
def test_another_encoding_is_read_once_it_is_named(table, note, encoding):
    content = f"id,note\n1,{note}\n".encode(encoding)
    assert table(content, encoding=encoding).cells["note"][0] == note
    assert "--encoding" in table(content).notices[0]


@pytest.mark.parametrize("note", ["80 µmol/L", "38.5 °C", "naïve", "Größe", "±2", "alterações"])
def test_a_western_reading_is_told(table, note):
    found = table(f"id,note\n1,{note}\n".encode("cp1252"))
    assert found.cells["note"][0] == note
    assert "--encoding" in found.notices[0]


def test_the_encoding_may_show_only_far_down(table):
    content = "id,note\n" + f"1,{'a' * 1000}\n" * 600 + "2,fièvre\n"
    assert table(content.encode("cp1252")).cells["note"][600] == "fièvre"
    with pytest.raises(HilumError, match="not all text in utf-8"):
        table("é,".encode() + content[3:].encode("cp1252"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("age,Age \n1,2\n", "'Age' is repeated, in columns 1 and 2"),
        ("a,b\n1,2\n1,2,3\n4,5\n", "row 3: there are 3 cells under 2 headers"),
        ("a,b,c\n1,2,\n1,2,5,\n4,5,6\n", "row 3: there are 4 cells"),
        ('a,b\n1,"open\n2,x\n3,y\n', "row 2: a quotation mark"),
        ('a,b\n1,"open\n2,"again\n3,y\n', "row 2: a quotation mark"),
        ('a,b\n1,x\n2,"cut sho', "row 3: a quotation mark"),
        ("a,b\n", "no rows"),
        ('{"a": "\\ud83d"}\n', "half a Unicode character"),
        ("", "no rows"),
        ('{"a": 1}\n[2]\n', "line 2 is not a JSON object"),
        (b"PK\x03\x04 broken", "cannot be opened as a workbook"),
        (b"PAR1 broken", "damaged Parquet"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
    ],
)
def test_bad_files_name_the_cause(table, content, cause):
    with pytest.raises(HilumError, match=cause):
        table(content)


def test_an_absent_file_is_a_users_mistake(tmp_path):
    with pytest.raises(HilumError, match="Check the path"):
        read_table(tmp_path / "none.csv", FileOptions())


def test_sheets(table):
    book = workbook(Cover=[["Export"], ["March"]], A=[["a", "b"], [1, 2]], B=[["c", "d"], [3, 4]])
    first = table(book, "t.xlsx")
    assert list(first.columns) == ["a", "b"]
    with pytest.raises(HilumError, match="--sheet picks another: 'Cover', 'B'"):
        first.require("c")
    assert list(table(book, "t.xlsx", sheet="b").columns) == ["c", "d"]
    with pytest.raises(HilumError, match=r"no sheet 'Covers'\. The nearest names are 'Cover'"):
        table(book, "t.xlsx", sheet="Covers")


def test_a_workbook_gives_percentages_and_padded_ids_as_shown(table):
    book = workbook(one=[["id", "spo2", "crp"], [7, 0.95, 0.5]])
    book["one"]["A2"].number_format = "000"
    book["one"]["B2"].number_format = "0%"
    assert table(book, "t.xlsx").cells.iloc[0].tolist() == ["007", "95%", "0.5"]


def test_a_dataframe_of_any_types_reads_as_text():
    frame = pd.DataFrame(
        {
            "id": [12345678901234.0, np.nan],
            "whole": [3.0, np.nan],
            "path": [Path("a.png"), None],
            "kind": pd.Categorical(["x", None]),
            "flag": [True, False],
            "count": pd.array([1, None], "Int64"),
            "small": np.array([0.1, 2], "float32"),
            "day": pd.to_datetime(["2020-03-01", None]),
            5: ["a", 1.5],
        },
        index=pd.Index(["p", "p"], name="patient"),
    )
    assert read_table(frame, FileOptions()).cells.to_numpy().tolist() == [
        ["p", "12345678901234", "3", "a.png", "x", "True", "1", "0.1", "2020-03-01", "a"],
        ["p", "", "", "", "", "False", "", "2", "", "1.5"],
    ]


def test_limits_refuse_before_reading(table, tmp_path, monkeypatch):
    with pytest.raises(HilumError, match="columns, and the limit"):
        table("a," * limits.MAX_COLUMNS + "z\n1\n")
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(limits.MAX_BYTES + 1)
    with pytest.raises(HilumError, match="bytes, and the limit"):
        read_table(tmp_path / "huge.csv", FileOptions())

    far = workbook(one=[["a", "b"], [1, 2]])
    far["one"]["XFD1048576"] = 1
    with pytest.raises(HilumError, match="cells, and the limit"):
        table(far, "t.xlsx")

    monkeypatch.setattr("hilum.tables.workbook.MAX_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "bomb.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 200_000)
    with pytest.raises(HilumError, match="once unpacked"):
        read_table(tmp_path / "bomb.xlsx", FileOptions())

    monkeypatch.setattr(limits, "MAX_ROWS", 10)
    with pytest.raises(HilumError, match="rows or more, and the limit is 10"):
        table("a,b\n" + "1,2\n" * 11)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.lists(st.text('ab1 ,;\t|"\né.', max_size=6), min_size=2, max_size=2), min_size=1),
    st.sampled_from(",;\t"),
)
def test_what_a_csv_writer_wrote_is_read_back(tmp_path_factory, rows, separator):
    rows = [[f"r{index}", *(cell.strip() for cell in row)] for index, row in enumerate(rows)]
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows([["id", "x", "y"], *rows])
    path = tmp_path_factory.getbasetemp() / "property.csv"
    path.write_bytes(text.getvalue().encode())
    assert read_table(path, FileOptions()).cells.to_numpy().tolist() == rows


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.binary(max_size=40) | st.text('a1,;"\n\r {}\0\ufeff', max_size=25).map(str.encode))
def test_any_bytes_give_a_table_or_a_message(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    path.write_bytes(content)
    try:
        assert len(read_table(path, FileOptions()).cells) > 0
    except HilumError as error:
        assert "any.csv" in str(error)
