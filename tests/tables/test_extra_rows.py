import pandas as pd
import pytest

from hilum.tables.options import FileOptions
from hilum.tables.table import read_in_parts, read_table

HEADER, ROWS = "id,age,crp,sex\n", "a,61,1.5,M\nb,34,<0.1,F\nc,78,12,M\nd,45,3,F\n"


def read(tmp_path, text):
    (tmp_path / "t.csv").write_text(text, "utf-8")
    whole = read_table(tmp_path / "t.csv", FileOptions())
    parts = [part.cells for part in read_in_parts(tmp_path / "t.csv", FileOptions(), 1)]
    assert pd.concat(parts, ignore_index=True).equals(whole.cells)
    return whole


@pytest.mark.parametrize(
    ("above", "below"),
    [
        (",years,mg/L,\n", ""),
        (",-,(10^9/L),\n", ""),
        ("", "Total,218,16.6,\n"),
        ("", "\nMean:,54.5,4.1,#DIV/0!\nSD,19,5,\n,,,\n"),
        ("", "(4 rows)\n"),
        ("", "```\n"),
    ],
)
def test_units_and_totals_are_skipped_and_named(tmp_path, above, below):
    table = read(tmp_path, HEADER + above + ROWS + below)
    assert list(table.cells["id"]) == list("abcd")
    assert "is skipped" in table.notices[0]


@pytest.mark.parametrize(
    "rows",
    [
        ",,,M\n" + ROWS,
        ",,pending,\n" + ROWS,
        ",61 years,3 mg/L,\n" + ROWS,
        ",NA,-,\n" + ROWS,
        ROWS + "Total,1,2,M\n",
        "Total,1,2,\n" + ROWS + "Total,1,2,\n",
        "Slim,1,2,\nAverage,1,2,\n",
    ],
)
def test_a_case_that_looks_like_one_stays(tmp_path, rows):
    assert len(read(tmp_path, HEADER + rows)) == rows.count("\n")
