"""Columns that were known only afterwards go, and the real inputs that look like them stay."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from checks.planted import audit, cohort_of, objects, raised

import hilum
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.outcome_names import names_an_outcome
from hilum.prepare.preparation import Preparation, Rules

LABELS = (np.arange(300) % 3 == 0).astype(int)
LATER = LABELS.astype(bool) & (np.arange(300) < 75)


def dropped(labels=LABELS, keep=(), **changes):
    return set(Preparation.fit(cohort_of(labels, **changes), Rules(keep=keep)).dropped)


@pytest.mark.parametrize(
    "cells",
    [
        objects(np.where(LATER, "y", "n")),
        objects(np.where(LATER, "y", "")),
        objects(np.where(LATER, "c", np.array(["a", "b"])[np.arange(300) % 2])),
        objects(f"cause {case}" if later else "" for case, later in enumerate(LATER)),
        LATER * 1.0,
        LATER * np.arange(1.0, 301),
        np.where(LATER, np.arange(300.0), np.nan),
    ],
)
def test_a_value_that_is_positive_without_exception_drops_its_column(cells):
    field = {"categories" if cells.dtype == object else "numbers": {"c1": cells}}
    assert dropped(**field) == {"c1"}
    assert dropped(keep=("c1",), **field) == set()
    findings = raised(audit(cohort_of(LABELS, **field)))
    (finding,) = (each for each in findings if each.kind == "label-in-column")
    assert finding.severity == "warning"
    assert "25 patients" in finding.message
    assert "25 patients" not in finding.public_message


def test_exceptions_few_patients_and_protective_values_stay():
    numbers = {
        "one exception": LATER + (np.arange(300) == 1) * 1.0,
        "five patients": (LATER & (np.arange(300) < 15)) * 1.0,
        "never positive": ((LABELS == 0) & (np.arange(300) < 90)) * 1.0,
    }
    assert dropped(numbers=numbers) == set()
    groups = np.where(LATER, np.arange(300) % 2, np.arange(300) + 2)
    assert dropped(numbers={"two patients": LATER * 1.0}, groups=groups) == set()


def test_the_rare_class_counts_whichever_is_called_positive():
    assert dropped(1 - LABELS, numbers={"c1": LATER * 1.0}) == {"c1"}


@pytest.mark.parametrize("cases", [200, 1000, 5000])
@pytest.mark.parametrize("step", [0.1, 0.25, 0.5])
def test_the_top_grades_of_a_strong_predictor_may_have_no_exception(cases, step):
    for seed in range(5):
        random = np.random.default_rng(seed)
        labels = random.integers(2, size=cases)
        score = np.round((1.8 * labels + random.normal(size=cases)) / step)
        assert dropped(labels, numbers={"score": score}) == set()


def test_first_films_lose_what_came_later(data):
    table = pd.read_csv(data / "cohen/metadata.csv").dropna(subset="went_icu")
    first = table.sort_values("offset", kind="stable").groupby("patientid").head(1)
    first = first[["age", "sex", "view", "pO2_saturation", "in_icu", "intubated", "went_icu"]]
    cohort = read_training(first, TableOptions(label="went_icu")).cohort
    assert set(Preparation.fit(cohort, Rules()).dropped) == {"in_icu", "intubated"}


@pytest.mark.parametrize(
    ("table", "label"), [("survival/support.csv", "death"), ("aiforcovid/cases.csv", "Prognosis")]
)
def test_no_real_predictor_leaves(data, table, label):
    cohort = read_training(data / table, TableOptions(label=label)).cohort
    assert Preparation.fit(cohort, Rules()).dropped == {}


@pytest.mark.parametrize(
    "header",
    """LOS;LoS;L.O.S.;icu_los;LOS (days);hospital_los_days;LengthOfStay;length of ICU stay;
    Hospital stay (d);ICU days;days_in_hospital;ventilator-free days;Verweildauer;住院天数;death28;
    hospital_expire_flag;30d mortality;Discharge status;discharged;CRP at discharge;ICU discharge;
    died before discharge;death before day 28;follow_up_days""".replace("\n    ", "").split(";"),
)
def test_names_of_outcomes(header):
    assert names_an_outcome(header)


@pytest.mark.parametrize(
    "header",
    """sputum discharge;urethral_discharge;Ocular discharge;discharge colour;dead space;
    expired CO2;edad de los hijos;Los Angeles grade;weight loss;pre_icu_los_days;hospital day;
    family history of sudden death;previous ICU stay;days of fever;Follow-up #;
    time of ICU admission""".replace("\n    ", "").split(";"),
)
def test_names_of_real_inputs(header):
    assert not names_an_outcome(header)


def test_a_measurement_at_discharge_is_told_from_a_symptom_by_its_cells():
    random = np.random.default_rng(0)
    numbers = {"crp_discharge": random.random(300), "skin_discharge": np.arange(300.0) % 2}
    assert dropped(numbers=numbers) == {"crp_discharge"}


def visits(turning_on, seed=0):
    random = np.random.default_rng(seed)
    groups, day = np.repeat(np.arange(60), 4), np.tile(np.arange(4.0), 60)
    labels = day >= random.integers(1, 7, 60)[groups] if turning_on else random.random(240) < 0.3
    return replace(cohort_of(labels.astype(int)), groups=groups), day


def severity_of_changes(cohort):
    return [each.severity for each in audit(cohort).findings if each.kind == "label-changes"]


@pytest.mark.parametrize(("turning_on", "severity"), [(True, "warning"), (False, "note")])
def test_a_label_that_only_turns_on_is_a_warning(turning_on, severity):
    cohort, day = visits(turning_on)
    order, rows = np.random.default_rng(1).permutation(240), np.arange(240)
    for each in (
        cohort,
        replace(cohort.take(rows[::-1]), rows=rows),
        replace(cohort.take(order), rows=rows, times=day[order]),
        replace(cohort.take(order), rows=rows, numbers={"visit day": day[order]}),
    ):
        assert severity_of_changes(each) == [severity]


def test_dates_under_any_header_order_the_visits():
    cohort, day = visits(turning_on=True)
    dates = {"c1": "1950-01-25", "c2": [f"2020-03-{20 + each:.0f}" for each in day]}
    table = pd.DataFrame({"patient": cohort.groups, **dates, "y": cohort.class_indices})
    findings = hilum.audit(table.sample(frac=1, random_state=0), "y").findings
    assert [each.severity for each in findings if each.kind == "label-changes"] == ["warning"]


def test_a_table_sorted_by_its_label_shows_no_order_of_visits():
    cohort, _ = visits(turning_on=False)
    by_label = cohort.take(np.argsort(cohort.class_indices, kind="stable"))
    assert severity_of_changes(replace(by_label, rows=np.arange(240))) == ["note"]
