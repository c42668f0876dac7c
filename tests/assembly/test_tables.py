import pandas as pd
import pytest
from assembly.making import column, statuses, table

import hilum
from hilum import HilumError

STAYS = table("""
    patient_id,admitted
    A,2020-03-10 12:00
    B,2020-03-10 12:00
""")


def join(text, stays=STAYS, **options):
    return hilum.assemble(table=[stays, table(text)], **{"at": "admitted"} | options)


@pytest.mark.parametrize(
    "header",
    [
        "patient,time,test,value,unit",
        "subject_id,charttime,label,valuenum,valueuom",
        "MRN,Collection Date,Component Name,Result Value,Units",
        "住院号,采样时间,检验项目,结果,单位",
        "who,when,what,number,unit",
    ],
)
def test_a_long_table_gives_each_test_its_latest_value(header):
    made = join(f"""
        {header}
        A,2020-03-10 12:00,CRP,<5,mg/L
        A,2020-03-09 08:00,CRP,9,mg/L
        A,2020-03-10 12:01,CRP,99,mg/L
        A,2020-03-03 12:00,Na,140,mmol/L
        B,2020-03-03 11:59,Na,120,mmol/L
        B,2020-03-09 08:00,CRP,12.5 H,MG/L
        B,2020-03-10 08:00,CRP,haemolysed,mg/L
        B,soon,CRP,1,mg/L
        C,2020-03-09 08:00,CRP,1,mg/L
    """)
    assert list(made.cases) == ["patient_id", "index_time", "CRP", "Na"]
    assert (column(made, "CRP"), column(made, "Na")) == ([5, 12.5], [140, None])
    assert statuses(made) == [
        *("used", "used", "too late", "used", "too early", "used"),
        *("unreadable", "unreadable", "unmatched"),
    ]


def test_options_override_the_inferred_columns():
    text = """
        a,b,c,d,e
        A,2020-03-20,2020-03-09,CRP,7
        A,2020-03-09,2020-03-20,CRP,8
    """
    made = join(text, patient="a", time="c", test="d", value="e")
    assert column(made, "CRP") == [7, None]
    with pytest.raises(HilumError, match="--unit names 'f'"):
        join(text, patient="a", time="c", test="d", value="e", unit="f")


def test_an_id_on_first_rows_is_filled_down_and_statistics_add_suffixes():
    text = """
        id,time,crp,culture
        A,2020-03-09 10:00,5,negative
        ,2020-03-08 10:00,7,
        ,2020-03-08 11:00,2,
        ,2020-03-08 12:00,9,
        B,2020-03-11 10:00,1,
        ,2020-03-09 10:00,,positive
    """
    made = join(text, also=["first", "lowest", "highest", "count"])
    names = ["crp", "crp_first", "crp_lowest", "crp_highest", "crp_count"]
    assert [column(made, name) for name in names] == [
        [5, None],
        [7, None],
        [2, None],
        [9, None],
        [4, 0],
    ]
    assert column(made, "culture") == ["negative", "positive"]


def test_a_lost_id_is_not_filled_in():
    made = join("""
        id,time,crp
        A,2020-03-08 10:00,1
        ,2020-03-09 10:00,2
        A,2020-03-07 10:00,3
    """)
    assert column(made, "crp") == [1, None]
    assert statuses(made) == ["used", "unmatched", "used"]


def test_two_units_are_never_mixed():
    made = join("""
        id,time,test,value,unit
        A,2020-03-08 10:00,glucose,5.5,mmol/L
        A,2020-03-09 10:00,glucose,110,mg/dL
        B,2020-03-09 10:00,glucose,6.1 mmol/l,
    """)
    assert column(made, "glucose") == [5.5, 6.1]
    assert column(made, "glucose (mg/dL)") == [110, None]
    assert "several units" in str(made)


def test_a_wide_table_s_units_are_kept_apart_too():
    made = join("id,time,crp,unit\nA,2020-03-09,5,mg/L\nA,2020-03-08,6,mg/L\nB,2020-03-09,7,mg/dL")
    assert (column(made, "crp"), column(made, "crp (mg/dL)")) == ([5, None], [None, 7])


def test_a_result_counts_from_when_it_was_reported():
    made = join("""
        id,collected,reported,test,value
        A,2020-03-09 10:00,2020-03-11 10:00,culture,positive
        B,2020-03-09 10:00,2020-03-10 10:00,culture,negative
    """)
    assert column(made, "culture") == [None, "negative"]


def test_a_column_may_have_a_date_of_its_own_and_a_time_may_stand_apart():
    made = join("""
        id,crp,crp_date,smoker
        A,1,2020-03-09,yes
        B,2,2020-03-12,no
    """)
    assert (column(made, "crp"), made.summary["unchecked"]) == ([1, None], ["smoker"])
    made = join("""
        id,date,time,crp
        A,2020-03-10,11:00,1
        B,2020-03-10,1:00 PM,2
    """)
    assert column(made, "crp") == [1, None]


def test_names_and_what_was_known_only_afterwards_are_not_written():
    made = join("""
        id,Patient Name,DOB,home address,电话,discharge date,length of stay,住院天数,ICU,died,smoker
        A,Secret One,1920-01-01,Secret Street,555,2020-03-20,10,10,yes,1,yes
        B,Secret Two,1980-03-11,Secret Road,556,2020-03-21,11,11,no,0,no
    """)
    assert list(made.cases) == ["patient_id", "index_time", "age", "smoker", "died"]
    assert column(made, "age") == [90, 39]


@pytest.mark.parametrize("header", ["name", "patient"])
def test_names_are_refused_as_ids(header):
    with pytest.raises(HilumError, match="names are never written"):
        hilum.assemble(table=table(f"{header},crp\nSecret One,1\nSecret Two,2"))


def test_undated_values_that_disagree_are_not_used():
    made = join("id,weight\nA,70\nA,80\nB,60\nB,60")
    assert column(made, "weight") == [None, 60]
    assert statuses(made) == ["unreadable", "unreadable", "used", "used"]


def test_rows_timed_by_something_other_than_dates_are_refused():
    with pytest.raises(HilumError, match="no column of dates"):
        join("id,day,crp\nA,1,5\nA,9,50")


def test_near_misses_are_reported_and_never_joined():
    stays = table("id,admitted\n007,2020-03-10\nAb1,2020-03-10")
    made = join("id,weight\n7,70\nAB1,80\n007,60", stays)
    assert column(made, "weight") == [60, None]
    assert made.summary["sources"][1]["near misses"] == {"7": "007", "AB1": "Ab1"}
    assert "'7' is not '007'" in str(made)


def test_each_stay_has_its_own_fields_and_outcome():
    stays = table("""
        id,admitted,age,died
        A,2020-03-10 12:00,88,0
        A,2023-03-10 12:00,91,1
    """)
    made = hilum.assemble(table=stays, at="admitted", label="died")
    assert (column(made, "age"), column(made, "died")) == ([88, 90], ["0", "1"])


def test_the_published_table_is_one_row_per_patient_in_both_languages(data):
    folder = data / "tongji"
    english = folder / "time_series_375_prerpocess_en.xlsx"
    made = hilum.assemble(table=english, at="Admission time", after="24h", label="outcome").cases
    chinese = hilum.assemble(
        table=folder / "time_series_375_prerpocess.xlsx", at="入院时间", after="24h"
    ).cases
    rows = pd.read_excel(english, engine="calamine")
    rows["PATIENT_ID"] = rows["PATIENT_ID"].ffill()
    early = rows[rows["RE_DATE"] <= rows["Admission time"] + pd.Timedelta("24h")]
    expected = early.groupby("PATIENT_ID")["Lactate dehydrogenase"].last().reindex(range(1, 376))
    for found in (made["Lactate dehydrogenase"], chinese["乳酸脱氢酶"]):
        assert found.astype(float).tolist() == pytest.approx(expected.tolist(), nan_ok=True)
    assert made.shape == chinese.shape
    assert made["outcome"].tolist() == chinese["出院方式"].tolist()
