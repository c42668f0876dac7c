"""Invariants of the parsers on made-up text, and what longer fuzzing once found."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from hilum.cohort.guess import guess_column
from hilum.cohort.headers import reason_to_ignore
from hilum.cohort.load import read_new
from hilum.cohort.paths import Finder, Places
from hilum.cohort.records import read_records
from hilum.cohort.schema import Column, Role, Schema
from hilum.errors import HilumError
from hilum.tables.cells import fold, from_texts
from hilum.tables.dates import read_times
from hilum.tables.decimal_marks import Marks
from hilum.tables.formulas import escape
from hilum.tables.headers import match_header
from hilum.tables.numbers import parse_number, read_numbers
from hilum.tables.options import FileOptions
from hilum.tables.table import Table
from hilum.tables.timestamps import parse_timestamps
from hilum.tables.units import read_unit
from hilum.tasks.classes import Classes
from hilum.tasks.label_cells import label_cells

QUICK = settings(max_examples=60, derandomize=True, deadline=None, database=None)


def column(*cells, decimal=None):
    return Table("t", Path(), np.arange(len(cells)), {"x": from_texts(cells)}, Marks(decimal))


def joined(*pieces, most=6):
    return st.lists(st.sampled_from(pieces), min_size=1, max_size=most).map("".join)


@QUICK
@given(joined("1", "23", "0", ",", ".", "-", "+", "e", " ", "nan"), st.sampled_from([None, *".,"]))
@example("11,", ",")
@example("-nan", ".")
def test_the_fast_path_reads_a_cell_as_the_parser_does(cell, decimal):
    number, read = parse_number(cell), read_numbers(column(cell, decimal=decimal), "x")
    assert len(read.unread) == (number is None)
    if number and not number.doubt:
        np.testing.assert_equal(read.values, [number.value])


@QUICK
@given(joined("m", "g", "µ", "L", "/", "10^9", "x", "°", "C", " H", "(", ")", "IU", "min", "↑"))
def test_a_units_spelling_is_its_own(suffix):
    if (unit := read_unit(suffix)) not in (None, "L"):  # "L" alone is a flag
        assert read_unit(unit) == unit


def test_a_letter_is_a_unit_beside_the_one_learned():
    columns = (Column(name="x", role=Role.NUMBER, unit="mL"),)
    schema = Schema(columns=columns, task=Classes(label="y", classes=("a", "b")))
    table = read_new(pd.DataFrame({"x": ["2 L"]}), schema, FileOptions()).cohort
    for cohort in (table, read_records([{"x": "2 L"}], schema)):
        assert cohort.numbers["x"].tolist() == [2000]


@QUICK
@given(
    st.datetimes(datetime(1950, 1, 1), datetime(2049, 1, 1)),
    st.sampled_from(["%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%b %d, %Y %I:%M %p", "%Y%m%d%H%M00"]),
)
def test_a_written_date_is_read_back(date, form):
    found = parse_timestamps(from_texts([date.strftime(form)]), day_first=True)
    assert found.local.astype("M8[us]")[0] == date.replace(second=0, microsecond=0)


@QUICK
@given(
    joined("25/03/2020", "2020-13-01", "Mar ", " 10:30", " 25:61", "pm", "+61:00", "Z", "9", ",")
)
@example("25/03/2020 10:30 pm +61:00")
def test_a_time_is_finite_or_refused(cell):
    with suppress(HilumError):
        assert np.isfinite(read_times(column(cell), "x")).all()


@QUICK
@given(st.lists(joined("a", "A", " ", "1", ".0", "-", "+", "?", "\u200b", most=3), min_size=1))
def test_labels_that_fold_alike_are_one_class(cells):
    labels = label_cells(column(*cells), "x", ["?"], {}, [])
    assert len(set(zip(map(fold, cells), labels, strict=True))) == len(set(map(fold, cells)))
    assert all(fold(label) in ("", fold(cell)) for cell, label in zip(cells, labels, strict=True))


@QUICK
@given(joined("patient", "id", " ", "_", "(", ")", "é", "患者", "#", "date"))
def test_a_header_means_the_same_in_capitals(header):
    assert match_header(header.upper().replace(" ", "_"), [header]) == header
    assert reason_to_ignore(header.upper()) == reason_to_ignore(header)


@QUICK
@given(joined("a", "A", "/", "\\", "..", "1", ".png", "C:", '"', "\0", "x" * 300))
def test_a_path_that_is_found_exists(tmp_path_factory, cell):
    folder = tmp_path_factory.getbasetemp() / "fuzzed"
    (folder / "a").mkdir(parents=True, exist_ok=True)
    (folder / "a/1.png").touch()
    finder = Finder(folder, (".png",), rebase=True)
    assert all(path.exists() for path in finder.locate([cell], finder.places([cell])).values())


@pytest.mark.parametrize("run", ["1", "*", ".a@", "patient", "(", "\u0301\u0316", "/a"])
def test_a_long_cell_is_no_slower_than_its_length(run, tmp_path):
    """In quadratic time, each of these takes minutes."""
    cell = f"-{run * (300_000 // len(run))} !x"
    assert escape(cell) == f"'{cell}"
    assert read_unit(cell) is None
    assert reason_to_ignore(cell) == ""
    assert fold(cell) == cell
    assert guess_column(column(cell, "a"), "x", [cell], False)[0].role == Role.CATEGORY
    assert not Finder(tmp_path, (".png",), rebase=True).locate([f"C:/{cell}"], Places())
