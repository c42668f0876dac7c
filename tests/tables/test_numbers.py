import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hilum.errors import HilumError
from hilum.tables.numbers import parse_number, read_numbers
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table


@pytest.mark.parametrize(
    ("cell", "value", "unit"),
    [
        ("<0.13", 0.13, ""),
        (">1000", 1000, ""),
        ("&lt;5", 5, ""),
        ("35.80&#8595;", 35.8, ""),
        ("12.6 H", 12.6, ""),
        ("12,6 (L)", 12.6, ""),
        ("50+", 50, ""),
        ("−3.5", -3.5, ""),
        ("3,5-", -3.5, ""),
        ("1,203.5-", -1203.5, ""),
        ("1 234,5", 1234.5, ""),
        ("1,234.5", 1234.5, ""),
        ("1.234.567", 1234567, ""),
        ("1.2E3", 1200, ""),
        ("38.5 °C", 38.5, "°C"),
        ("38.5℃", 38.5, "°C"),
        ("95%", 95, "%"),
        ("045Y", 45, "years"),
        ("80 µmol/L H", 80, "umol/l"),
        ("4.5 x10^9/L", 4.5, "10^9/l"),
        ("4.5 ×10⁹/L", 4.5, "10^9/l"),
        ("60 mL/min/1.73m2", 60, "ml/min/1.73m2"),
    ],
)
def test_values_as_typed(cell, value, unit):
    assert parse_number(cell)[:2] == (value, unit)


@pytest.mark.parametrize(
    "cell", ["120/80", "20-29", "3a", "1.2.3", "2020-03-01", "3 days of fever", "(2.1)"]
)
def test_what_is_not_one_number(cell):
    assert parse_number(cell) is None


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(st.integers(-(10**9), 10**9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_any_grouping_of_a_two_decimal_number(cents, marks):
    cell = f"{cents / 100:,.2f}".translate(str.maketrans(",.", marks))
    assert parse_number(cell).value == cents / 100


@pytest.mark.parametrize(
    ("separator", "cells", "beside", "expected"),
    [
        (",", ["1.234", "2.500"], "7", 1.234),
        (",", ["1,234", "12.5"], "7", 1234),
        (",", ["1,234", "987"], "7.5", 1234),
        (",", ["1,234", "0,987"], "7.5", 1.234),
        (",", ["1.234", "987"], "7,5", 1234),
        (";", ["1,234", "2,500"], "7,5", 1.234),
        (";", ["1.234", "987"], "7,5", 1234),
        (";", ["1.234", "2.500"], "7.5", 1.234),
        (",", ["1,234", "987"], "7", None),
        (";", ["1.234", "2.500"], "7", None),
        ("\t", ["1.234", "987"], "7", None),
        (",", ["1,234", "1.5", "2,5"], "7", None),
    ],
)
def test_three_digits_after_a_mark_need_evidence(cases, read, separator, cells, beside, expected):
    table = cases(x=cells, **dict.fromkeys("abcde", (beside, "3")))
    if expected is not None:
        assert read(table, sep=separator).cohort.numbers["x"][0] == expected
        return
    with pytest.raises(HilumError, match=r"row 2, column 'x'.*thousands"):
        read(table, sep=separator)
    assert read(table, sep=separator, decimal=cells[0][1]).cohort.numbers["x"][0] == 1.234


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.from_regex(r"[<-]?[0-9]{1,2}(\.[0-9]{1,2})?[ .,e0-9H%g/-]{0,3}", fullmatch=True))
)
def test_a_column_is_read_as_its_cells_are(cells):
    table = read_table(pd.DataFrame({"x": [*cells, "1.5"]}), FileOptions())
    values = read_numbers(table, "x").values
    for value, number in zip(values, map(parse_number, cells), strict=False):
        if not (number and number.doubt):
            np.testing.assert_equal(value, number.value if number else np.nan)


def test_grouped_text_in_a_workbook_settles_its_column(tmp_path):
    pd.DataFrame({"x": ["1,350.8", "1,072", 986.1], "y": 1}).to_excel(tmp_path / "t.xlsx")
    table = read_table(tmp_path / "t.xlsx", FileOptions())
    assert read_numbers(table, "x").values.tolist() == [1350.8, 1072, 986.1]


def test_measurements_in_an_unread_form_are_not_called_ids(cases, read):
    cells = ["0.3", "2.2", *(f"({tenths / 10})" for tenths in range(11, 21))]
    reasons = {column.name: column.reason for column in read(cases(x=cells)).cohort.schema.columns}
    assert reasons["x"] == "numbers, most of them unreadable"


def test_missing_and_stray_cells(cases, read):
    cells = ["N/A", "-", "", "inf", "NA", "haemolysed", "1.5", "2.5", "<3", "4", "5", "6"]
    reading = read(cases(Na=cells, oxygen=["None", "Mask", "N/A"]))
    np.testing.assert_equal(reading.cohort.numbers["Na"], [np.nan] * 6 + [1.5, 2.5, 3, 4, 5, 6])
    assert reading.cohort.categories["oxygen"][:3].tolist() == ["none", "mask", ""]
    assert "'Na' has no number in 1 cell, taken as missing: 'haemolysed'" in reading.notices[-1]


@pytest.mark.parametrize(
    ("cells", "units"),
    [(["38.5 °C", "70 kg"], "°C and kg"), (["90 mg/dL", "5 mmol/L"], "mg/dL and mmol/L")],
)
def test_mixed_units_are_named(cases, read, cells, units):
    with pytest.raises(HilumError, match=f"column 'x' mixes units: {units}"):
        read(cases(x=cells))
