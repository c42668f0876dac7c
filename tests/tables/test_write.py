import csv

import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hilum.errors import HilumError
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table
from hilum.tables.write import write_table

CELLS = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", "'=1", "-3.5", "007", "1e5", "O'Neil"]
FRAME = pd.DataFrame({"=id": CELLS, "p": -0.25})


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx", ".parquet", ".jsonl", ".out"])
def test_cells_come_back_as_they_went_in(tmp_path, suffix):
    path = tmp_path / f"t{suffix}"
    write_table(FRAME, path)
    cells = read_table(path, FileOptions()).cells
    assert cells.to_dict("list") == {"=id": CELLS, "p": ["-0.25"] * len(CELLS)}
    assert list(tmp_path.iterdir()) == [path]


def test_no_cell_is_a_formula(tmp_path):
    write_table(FRAME, tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(newline="") as file:
        first = [row[0] for row in csv.reader(file)]
    assert first == ["'=id", *(f"'{cell}" for cell in CELLS[:6]), *CELLS[6:]]
    write_table(FRAME, tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("'=+-@1a ,;\"\r\n\t", max_size=5), min_size=1, max_size=5))
def test_escaping_is_undone_exactly(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "escaped.csv"
    write_table(pd.DataFrame({"n": 1, "cell": cells}), path)
    found = read_table(path, FileOptions()).cells["cell"]
    assert [cell.lstrip(" ") for cell in found] == [cell.lstrip(" ") for cell in cells]


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "t.xlsx"
    path.write_text("old")
    with pytest.raises(HilumError, match="too large for Excel"):
        write_table(pd.DataFrame({"note": ["x" * 40_000]}), path)
    assert path.read_text() == "old"
    with pytest.raises(HilumError, match="cannot be written"):
        write_table(FRAME, path / "t.csv")
