import numpy as np
import pytest

from hilum.tables.conversion import convert
from hilum.tables.headers import match_headers, split_unit
from hilum.tables.units import read_unit


def converted(value, unit, wanted):
    result = convert(np.array([float(value)]), read_unit(unit), read_unit(wanted))
    return None if result is None else result[0]


@pytest.mark.parametrize(
    ("value", "unit", "wanted", "expected"),
    [
        (3.7, "mg/dL", "mg/L", 37),
        (212, "°F", "°C", 100),
        (18, "months", "years", 1.5),
        (1, "lb", "kg", 0.45359237),
        (760, "mmHg", "kPa", 101.325),
        (4500, "/mm3", "x10^9/L", 4.5),
        (4.5, "K/µL", "10^9/L", 4.5),
        (0.5, "µg/mL FEU", "ng/mL FEU", 500),
        (1, "ukat/L", "U/L", 60),
        (0.42, "L/L", "%", 42),
    ],
)
def test_known_conversions(value, unit, wanted, expected):
    assert converted(value, unit, wanted) == pytest.approx(expected, rel=1e-6)
    assert converted(expected, wanted, unit) == pytest.approx(value, rel=1e-6)


@pytest.mark.parametrize(
    ("unit", "wanted"),
    [
        ("mg/dL", "mmol/L"),
        ("mEq/L", "mmol/L"),
        ("%", "mmol/mol"),
        ("mg/L FEU", "ng/mL DDU"),
        ("G/L", "10^9/L"),
        ("HU", "kg"),
    ],
)
def test_what_needs_chemistry_is_not_converted(unit, wanted):
    assert converted(1, unit, wanted) is None


@pytest.mark.parametrize(
    "header", ["CRP (mg/L)", "CRP [mg/l]", "CRP, mg/L", "CRP mg/L", "crp_mg_l", "CRP in mg/L"]
)
def test_a_unit_in_a_header(header):
    assert split_unit(header)[1] == "mg/l"
    assert match_headers(["crp"], [header]) == {"crp": header}


@pytest.mark.parametrize(
    "header",
    ["Sex (M/F)", "CD4/CD8", "ratio AST/ALT", "Vitamin (D)", "Hepatitis C", "weight_6_months", "%"],
)
def test_no_unit_in_a_header(header):
    assert split_unit(header) == (header, "")


def test_headers_that_differ_only_in_their_unit_are_kept_apart():
    names = ["Lymphocytes (%)", "Lymphocytes (10^9/L)"]
    assert match_headers(names, ["lymphocytes [x10^9/l]"]) == {names[1]: "lymphocytes [x10^9/l]"}
    assert match_headers(names, ["lymphocytes"]) == {}
    assert match_headers(["crp"], ["CRP (mg/L)", "CRP (mg/dL)"]) == {}
