"""Statuses, specimens, times and outcomes as other hospitals write them."""

import pytest
from assembly.making import column, table
from assembly.test_tables import join

import hilum
from hilum import HilumError


@pytest.mark.parametrize(
    "spelling",
    [
        "c5,F,X,P,C",
        "c5,,cancelled,preliminary,corrected",
        "etat,validé,annulé,provisoire,corrigé",
        "status,definitief,geannuleerd,voorlopig,gecorrigeerd",
        "rslt_sts,FIN,CANC,PREL,CORR",
        "verification,Released,Credited,Pending review,Amended",
    ],
)
def test_statuses(spelling):
    header, final, cancelled, preliminary, corrected = spelling.split(",")
    made = join(f"""
        id,time,test,value,{header}
        A,2020-03-10 08:00,crp,7,{final}
        A,2020-03-10 09:00,crp,99,{cancelled}
        B,2020-03-10 08:00,crp,3,{corrected}
        B,2020-03-10 08:00,crp,88,{final}
        B,2020-03-10 08:00,crp,77,{preliminary}
    """)
    assert column(made, "crp") == [7, 3]


def two_results(headers, first, second, **options):
    rows = f"A,2020-03-10 08:00,crp,7,{first}\nA,2020-03-10 09:00,crp,99,{second}"
    return column(join(f"id,time,test,value,{headers}\n{rows}", **options), "crp")[0]


@pytest.mark.parametrize(
    "cells",
    [
        ("remark", "", "CANCELLED"),
        ("is_valid", "1", "0"),
        ("order_status,result_status", "Completed,Final", "Canceled,Final"),
        ("spec_src", "SER", "UR"),
        ("system", "Ser/Plas", "Urine"),
        ("c5", "", "csf"),
        ("c5", "Sang", "LCR"),
        (
            "received,authorised",
            "2020-03-10 08:30,2020-03-10 09:00",
            "2020-03-10 09:30,2020-03-10 13:00",
        ),
    ],
)
def test_the_later_row_is_not_the_result(cells):
    assert two_results(*cells) == 7


@pytest.mark.parametrize("cells", [("c5", "F", "M"), ("status", "Normal", "High"), ("c5", "", "X")])
def test_other_columns_are_no_status(cells):
    assert two_results(*cells) == 99


def test_a_laboratory_s_own_codes_are_asked_for():
    with pytest.raises(HilumError, match=r"'3', '9'.*--keep"):
        two_results("result_status", "3", "9")
    assert two_results("result_status", "3", "9", keep="3") == 7
    assert two_results("result_status", "3", "9", ignore="result_status") == 99


def test_a_wide_row_must_have_been_reported():
    made = join("""
        id,collected,authorised,crp,wbc
        A,2020-03-10 08:00,2020-03-10 09:00,7,1
        A,2020-03-10 11:00,2020-03-10 13:00,99,2
    """)
    assert column(made, "crp") == [7, None]


FOLLOWED = table("""
    id,admitted,died,death_date,last_contact
    A,2021-03-01,1,2021-03-04,2021-03-04
    B,2021-03-01,1,2021-03-20,2021-03-20
    C,2021-03-01,0,,2021-03-30
    D,2021-03-01,0,,2021-03-03
""")


def test_a_date_of_death_is_an_outcome_with_its_time():
    made = hilum.assemble(table=FOLLOWED, at="admitted", label="death_date", horizon="7d")
    assert column(made, "death_date") == ["1", "0", "0", None]
    assert column(made, "follow_up_event") == [1, 1, 0, 0]
    assert str(made).count("unlabelled") == 1


def test_the_end_of_follow_up_does_not_time_an_event():
    with pytest.raises(HilumError, match="--label-at"):
        hilum.assemble(table=FOLLOWED, at="admitted", label="died", horizon="7d")


def test_negatives_with_no_follow_up_are_counted():
    stays = FOLLOWED.drop(columns="last_contact")
    made = hilum.assemble(table=stays, at="admitted", label="died", label_at="death_date")
    assert "2 cases negative with no follow-up time" in str(made)


def test_the_other_findings_of_a_report_are_no_inputs():
    text = "id,Edema,Atelectasis,No Finding,smoker\nA,-1.0,1.0,,1\nB,0.0,,1.0,0"
    made = join(text, label="Edema")
    assert list(made.cases)[2:] == ["smoker", "Edema"]
    assert column(made, "Edema") == ["-1", "0"]
    assert "Atelectasis" in join(text, label="Edema", keep="Atelectasis").cases


def test_unticked_boxes_on_another_form_s_rows_are_no_answers():
    rows = table("""
        record_id,admitted,sym___1,sym___2,lab_date,crp
        1,2020-03-10,1,0,,
        1,,0,0,2020-03-08,11
        2,2020-03-10,0,0,,
        2,,0,0,2020-03-09,21
    """)
    made = hilum.assemble(table=rows, at="admitted")
    assert (column(made, "sym___1"), column(made, "sym___2")) == ([1, 0], [0, 0])


def test_a_rare_cancellation_counts_under_any_header():
    rows = ["A,2020-03-10 08:00,crp,7,Final"] * 3000
    rows[1] = "A,2020-03-10 09:00,crp,99,Cancelled"
    assert column(join("\n".join(["id,time,test,value,c5", *rows])), "crp") == [7, None]


def test_a_cancellation_with_no_value_withdraws_a_preliminary_result():
    made = join("""
        id,time,test,value,status
        A,2020-03-10 08:00,crp,99,preliminary
        A,2020-03-10 08:00,crp,,cancelled
        B,2020-03-10 08:00,crp,3,final
        B,2020-03-10 08:00,crp,,cancelled
    """)
    assert column(made, "crp") == [None, 3]


def test_a_result_s_status_counts_in_a_row_for_each_patient():
    assert column(join("id,crp,result_status\nA,99,cancelled\nB,3,final"), "crp") == [None, 3]
    assert column(join("id,crp,status\nA,99,withdrawn\nB,3,active"), "crp") == [99, 3]
