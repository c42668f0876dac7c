"""Dates, ids and other findings are told from real inputs by their cells."""

import numpy as np
import pandas as pd
import pytest

from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.same_reading import same_reading
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table

N = 300
random = np.random.default_rng(0)
TIMES = pd.Series(pd.Timestamp("2020-02-01") + pd.to_timedelta(random.integers(0, 5e7, N), "s"))
SECONDS = (TIMES - pd.Timestamp(0)) // pd.Timedelta(seconds=1)
DAYS = SECONDS // 86_400


def reason(cells, header="c1"):
    table = pd.DataFrame({"id": np.arange(N), header: cells, "y": np.arange(N) % 2})
    schema = read_training(table, TableOptions(label="y"), strict=False).cohort.schema
    return next(column.reason for column in schema.columns if column.name == header)


DATES = {
    "Excel": DAYS + 25_569,
    "Excel with times": SECONDS / 86_400 + 25_569,
    "Excel with gaps": (DAYS + 25_569).where(np.arange(N) % 4 > 0),
    "Excel with zeros": (DAYS + 25_569) * (np.arange(N) % 4 > 0),
    "R": DAYS,
    "Stata": DAYS + 3_653,
    "seconds": SECONDS,
    "midnights": DAYS * 86_400,
    "milliseconds": SECONDS * 1000,
    "midnights in milliseconds": DAYS * 86_400_000,
    "nanoseconds": SECONDS * 10**9,
    "years": random.integers(2015, 2022, N),
    "two years": TIMES.dt.year,
    **{
        form: TIMES.dt.strftime(form).astype(int)
        for form in ("%Y%m%d", "%d%m%Y", "%y%m%d", "%Y%m", "%Y%m%d%H%M%S")
    },
}
MEASUREMENTS = {
    "red cells": random.normal(4.7e6, 5e5, N).astype(int),
    "platelets": random.normal(250_000, 60_000, N).astype(int),
    "white cells": random.normal(12_000, 2_500, N).astype(int),
    "lymphocytes per litre": random.normal(15, 1, N).round() * 1e8,
    "income": random.normal(42_000, 6_000, N).astype(int),
    "rounded income": random.integers(40, 48, N) * 1000,
    "calories": random.normal(2000, 300, N).astype(int),
    "year of birth": random.integers(1930, 2002, N),
    "millidegrees": random.integers(360, 410, N) * 100,
}


@pytest.mark.parametrize("name", DATES)
def test_dates_saved_as_numbers_are_no_inputs(name):
    assert reason(DATES[name]).startswith("dates")


@pytest.mark.parametrize("name", MEASUREMENTS)
def test_large_measurements_stay(name):
    assert reason(MEASUREMENTS[name]) == ""


def test_a_header_of_time_widens_only_the_range_of_excel_dates():
    assert reason(random.integers(33_000, 46_000, N), "admitted") == "dates"
    assert reason(random.integers(8_000, 24_000, N), "WBC at admission") == ""


def test_long_numbers_that_are_dealt_evenly_are_ids_unless_named_as_counts():
    even = random.integers(3_500_000, 6_000_000, N)
    assert reason(even) == reason(7_654_000 + 3 * random.permutation(N)) == "an id"
    assert reason(even, "RBC count") == ""
    assert reason(random.permutation(N)) == "a row counter"


def siblings(label, others, header="y"):
    table = read_table(pd.DataFrame({**others, header: label}), FileOptions())
    return same_reading(table, [header], list(others))


def answers(*values, p=None):
    return random.choice(values, N, p=p)


def flags(*names):
    return {name: answers("0", "1") for name in names}


@pytest.mark.parametrize(
    "coding", [("1.0", "0.0", "-1.0", ""), ("Present", "Absent", "Uncertain", "")]
)
@pytest.mark.parametrize("label_values", [2, 4])
def test_a_report_labellers_columns_go_under_any_header(coding, label_values):
    mined = {f"c{k}": answers(*coding, p=[0.2, 0.15, 0.05, 0.6]) for k in (3, 4, 6)}
    columns = {
        **flags("c0"),
        "c1": random.integers(20, 90, N),
        "c2": answers(coding[0], "", ""),
        "c3": mined["c3"],
        "c4": mined["c4"],
        "c5": answers(*coding[:2]),
        "c6": mined["c6"],
        **flags("c7"),
    }
    assert siblings(answers(*coding[:label_values]), columns) == ["c2", "c3", "c4", "c5", "c6"]
    assert siblings(answers("0", "1"), columns, "died") == []


def test_plain_findings_go_by_name_and_only_beside_a_finding():
    findings = ["Atelectasis", "Cardiomegaly", "Tortuous aorta", "Pleural_Thickening"]
    columns = flags("smoker", *findings, "history of pneumonia")
    assert siblings(answers("0", "1"), columns, "Effusion") == findings
    assert siblings(answers("0", "1"), columns, "went_icu") == []


@pytest.mark.parametrize("coding", [("0", "1"), ("0", "1", ""), ("0", "0", "1", "-1")])
@pytest.mark.parametrize("header", ["y", "pneumonia"])
def test_a_patients_history_stays(coding, header):
    names = "diabetes", "copd", "emphysema", "cancer", "leg edema", "heart failure"
    assert siblings(answers("0", "1"), {name: answers(*coding) for name in names}, header) == []
