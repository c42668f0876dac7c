"""Joined exports, units written in other ways, and gaps that were usual, on simulated records."""

import numpy as np
import pandas as pd
import pytest

import hilum
from hilum.cohort.records import read_records
from hilum.cohort.scales import other_scales
from hilum.cohort.schema import Description
from hilum.errors import HilumError
from hilum.tables.missing_codes import find_codes
from tests.workflows.test_inputs import P, patients, trained

CRP = "CRP (mg/L)"
LABS = [CRP, "temp", "ldh"]


@pytest.fixture(scope="module")
def model():
    return trained(patients().assign(hospital="North"), site="hospital").model


@pytest.fixture
def new():
    return patients(200, 1)


def test_adjacent_rows_on_another_scale_stop_the_run(model, new):
    new.loc[60:139, "ldh"] /= 60
    with pytest.raises(HilumError, match="'ldh' in about rows 62 to 141 is on another scale"):
        model.predict(new)


def test_one_site_on_another_scale_stops_the_run(model, new):
    south = new.index % 3 == 0
    new = new.assign(
        hospital=np.where(south, "South", "North"), ldh=new["ldh"].mask(south, new["ldh"] * 10)
    )
    with pytest.raises(HilumError, match="'ldh' at 'South' is on another scale"):
        model.predict(new)


@pytest.mark.parametrize("by", [[CRP], ["label"], ["label", CRP], ["temp", "ldh"]])
def test_a_sorted_table_is_not_two_scales(model, by):
    assert model.predict(patients(600, 2).sort_values(by))["unfamiliar"].mean() < 0.02


@pytest.mark.parametrize("log", [np.log, np.log10])
def test_logarithms_stop_the_run(model, new, log):
    with pytest.raises(HilumError, match="It looks like logarithms"):
        model.predict(new.assign(**{CRP: log(new[CRP])}))


def test_1_and_2_for_a_rare_0_and_1_stop_the_run(model, new):
    with pytest.raises(HilumError, match="'diabetes' holds '2'"):
        model.predict(new.assign(diabetes=1 + (new.index % 6 == 0)))


def test_a_cohort_on_the_rare_one_of_two_scales_is_stopped_and_a_few_patients_are_not():
    mixed = {
        "x": Description(
            percentiles=(0.05, 0.15, 130, 190, 270, 390, 450), spread=2.4, patients=100
        )
    }
    small = np.exp(np.random.default_rng(0).normal(-2, 1, 70))
    assert other_scales({"x": small}, mixed, 70) == ["x"]
    assert other_scales({"x": small[:15]}, mixed, 70) == []


def test_the_only_value_of_a_narrow_column_stops_a_cohort_but_not_a_few_cases(model, new):
    new["temp"] = [370.5] + [np.nan] * 199
    assert model.predict(new[:5])["unfamiliar"][0]
    with pytest.raises(HilumError, match="'temp' is on another scale"):
        model.predict(new)


@pytest.mark.parametrize("header", ["CRP (mg/100 mL)", "CRP..mg.dL.", "CRP (mg per dL)"])
def test_units_in_headers_as_other_programs_write_them(model, new, header):
    other = new.assign(**{header: new[CRP] / 10}).drop(columns=CRP)
    np.testing.assert_allclose(model.predict(other)[P], model.predict(new)[P])


def test_a_header_s_unknown_unit_or_remark_is_not_passed_over(model, new, capsys):
    with pytest.raises(HilumError, match="is in arb/L"):
        model.predict(new.rename(columns={CRP: "CRP (arb/L)"}))
    model.predict(new.rename(columns={CRP: "CRP (day 7)"}))
    assert "'CRP (day 7)' is not read" in capsys.readouterr().err


def test_a_row_of_units_counts_in_training_and_for_new_cases(model, new, tmp_path):
    def written(table, unit):
        units = pd.DataFrame({"crp": [unit]})
        table = table.rename(columns={CRP: "crp"})
        pd.concat([table[:0], units, table]).to_csv(path := tmp_path / "t.csv", index=False)
        return path

    answers = model.predict(written(new.assign(**{CRP: new[CRP] / 10}), "[mg/dL]"))
    np.testing.assert_allclose(answers[P], model.predict(new)[P])
    schema = trained(written(new, "mg/L")).model.table_schema
    assert {column.name: column.unit for column in schema.columns}["crp"] == "mg/l"


def test_ages_in_months_as_scanners_and_people_write_them(model, new):
    cells, years = ["018M", "18m", "1y 6m", "1 year, 6 months", "058Y"], [1.5] * 4 + [58]
    np.testing.assert_allclose(
        model.predict(new[:5].assign(age=cells))[P], model.predict(new[:5].assign(age=years))[P]
    )
    records = read_records([{"age": cell} for cell in cells], model.table_schema)
    assert records.numbers["age"].tolist() == years


def test_0_is_no_temperature_but_may_be_an_age(model, new):
    zero, empty = (model.predict(new[:1].assign(temp=cell)) for cell in (0, np.nan))
    assert zero[P][0] == empty[P][0]
    assert zero["unfamiliar"][0]
    assert read_records([{"age": "0"}], model.table_schema).numbers["age"][0] == 0


@pytest.mark.parametrize(
    ("column", "codes", "count"),
    [("ldh", [-1, -9], 120), ("temp", [-1, -9], 4), ("temp", [0], 60)],
)
def test_codes_are_found_in_training(new, column, codes, count):
    values = np.append(np.resize(codes, count), new[column][count:])
    assert find_codes(values).tolist() == (new.index < count).tolist()


def test_a_dose_of_0_is_no_code(new):
    assert not find_codes(np.where(new.index < 60, 0, new["age"] + 100)).any()


def test_gaps_that_were_usual_in_training_are_not_marked(new):
    table = patients()
    table.loc[table.index % 5 == 0, LABS] = np.nan
    new.loc[:9, LABS] = np.nan
    new.loc[:4, ["age", "sex"]] = np.nan
    answers = trained(table).model.predict(new)
    assert answers.index[answers["incomplete"]].tolist() == [0, 1, 2, 3, 4]


def test_tongji_s_test_file_is_marked(data):
    training, test = (next((data / "tongji").glob(f"*{n}*_en.xlsx")) for n in (375, 110))
    model = hilum.train(training, label="outcome", method="logistic", folds=2).model
    assert model.predict(test)[["unfamiliar", "incomplete"]].all(axis=None)
