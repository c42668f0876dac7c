"""Which rows of a table count, and which outcome each case gets."""

import gzip

import numpy as np
import pandas as pd
import pytest
from assembly.making import column, dicom, statuses, table
from assembly.test_tables import STAYS, join
from PIL import Image

import hilum
from hilum import HilumError
from hilum.assembly import ledger, parts


@pytest.mark.parametrize("header", ["specimen,status", "c1,c2"])
def test_status_and_specimen_are_honoured(header):
    made = join(
        f"""
        id,time,test,value,{header}
        A,2020-03-10 07:00,CRP,130,Serum,corrected
        A,2020-03-10 07:00,CRP,120,Serum,final
        A,2020-03-10 07:00,CRP,900,Serum,preliminary
        A,2020-03-10 08:00,CRP,2,Serum,cancelled
        A,2020-03-10 07:00,Glucose,6.1,Blood,final
        A,2020-03-10 08:00,Glucose,0.2,Urine,final
        B,2020-03-10 06:00,CRP,4,Plasma,preliminary
        B,2020-03-10 08:00,CRP,9,Plasma,final
        B,2020-03-10 08:00,CRP,9,Plasma,entered in error
        """,
        also=["highest"],
    )
    assert column(made, "CRP") == column(made, "CRP_highest") == [130, 4]
    assert (column(made, "Glucose"), column(made, "Glucose (urine)")) == ([6.1, None], [0.2, None])
    used = [row for row, status in enumerate(statuses(made)) if status == "used"]
    assert used == [0, 4, 5, 6]


def test_an_unknown_status_is_not_used_unless_named():
    text = """
        id,time,test,value,status
        A,2020-03-09 07:00,CRP,1,F
        A,2020-03-09 08:00,CRP,2,held
        A,2020-03-09 09:00,CRP,3,X
    """
    assert column(join(text), "CRP")[0] == 1
    assert column(join(text, keep="held"), "CRP")[0] == 2


@pytest.mark.parametrize("header", ["charttime,storetime", "c1,c2"])
def test_naming_the_time_keeps_the_time_of_report(header):
    text = f"""
        id,{header},test,value
        A,2020-03-09 06:00,2020-03-09 07:00,urea,1
        A,2020-03-10 11:00,2020-03-10 13:00,urea,4
    """
    assert column(join(text, time=header.split(",")[0]), "urea") == [1, None]


def test_a_summary_of_the_stay_is_left_out_unless_named():
    text = "id,peak_crp,ldh_max,peak flow,resp rate (/min)\nA,200,900,400,20\nB,20,200,500,16"
    assert list(join(text).cases)[2:] == ["peak flow", "resp rate (/min)"]
    assert column(join(text, keep="peak_crp"), "peak_crp") == [200, 20]


def test_a_film_s_own_report_is_left_out_unless_named(tmp_path):
    Image.new("L", (8, 8)).save(tmp_path / "A_2020-03-10_1200.png")
    notes = table("id,time,report\nA,2020-03-10 12:00,Pneumonia.\nA,2020-03-09 12:00,Cough.")
    assert column(hilum.assemble(images=tmp_path, table=notes), "report") == ["Cough."]
    named = hilum.assemble(images=tmp_path, table=notes, keep="report")
    assert column(named, "report") == ["Cough.\n\nPneumonia."]


def test_missing_codes_are_no_results():
    random = np.random.default_rng(0)
    labs = pd.DataFrame(
        {"id": "A", "time": pd.date_range("2020-03-08 00:30", periods=41, freq="h")}
    )
    labs["crp"] = [*random.normal(50, 10, 40).round(1), -999]
    assert column(hilum.assemble(table=[STAYS, labs], at="admitted"), "crp")[0] == labs["crp"][39]


def test_only_those_lost_before_the_horizon_are_unlabelled():
    stays = table("""
        id,admitted,died,died_on,last_seen
        A,2020-03-01 12:00,yes,2020-03-04 12:00,2020-03-04 12:00
        B,2020-03-01 12:00,yes,2020-03-21 12:00,2020-03-21 12:00
        C,2020-03-01 12:00,no,,2020-03-11 12:00
        D,2020-03-01 12:00,no,,2020-03-03 12:00
    """)
    made = hilum.assemble(
        table=stays, at="admitted", label="died", label_at="died_on", horizon="7d"
    )
    assert column(made, "died") == ["yes", "no", "no", None]
    assert column(made, "follow_up_days") == [3, 20, 10, 2]
    assert column(made, "follow_up_event") == [1, 1, 0, 0]


def test_absence_means_no_only_when_asked():
    text, options = "id,died,when\nA,1,2020-03-12", {"label": "died", "label_at": "when"}
    made = join(text, **options)
    assert column(made, "died") == ["1", None]
    assert "--absent-means-no" in str(made)
    assert column(join(text, absent_means_no=True, **options), "died") == ["1", "0"]


def test_the_event_is_not_guessed():
    text = "id,end,when\nA,left,2020-03-12\nB,right,2020-05-12"
    options = {"label": "end", "label_at": "when", "horizon": "7d"}
    with pytest.raises(HilumError, match="--positive"):
        join(text, **options)
    assert column(join(text, positive="right", **options), "end") == ["left", "left"]


def test_the_published_cohort_s_mortality_at_a_week(data):
    path = data / "tongji" / "time_series_375_prerpocess_en.xlsx"
    options = {"at": "Admission time", "after": "24h", "label_at": "Discharge time"}
    made = hilum.assemble(table=path, label="outcome", horizon="7d", **options)
    assert made.cases["outcome"].value_counts().to_dict() == {"0": 262, "1": 97}


def test_films_labels_and_coded_labs_in_the_layout_of_mimic(tmp_path):
    for place in ("p501/s51/aa-1", "p501/s51/aa-2", "p501/s52/bb-1", "p502/s53/cc-1"):
        (tmp_path / "files/p10" / place).parent.mkdir(parents=True, exist_ok=True)
        Image.new("L", (8, 8)).save(tmp_path / f"files/p10/{place}.jpg")
    films = table("""
        dicom_id,subject_id,study_id,ViewPosition,StudyDate,StudyTime
        aa-1,501,51,PA,21800506,80556.875
        aa-2,501,51,LATERAL,21800506,80556.875
        bb-1,501,52,AP,21800626,213014.531
        cc-1,502,53,AP,21800723,556.0
    """)
    labels = table("subject_id,study_id,Edema\n501,51,1.0\n501,52,0.0\n502,53,1.0")
    items = table("itemid,label,fluid\n50931,Glucose,Blood\n51478,Glucose,Urine")
    labs = table("""
        labevent_id,subject_id,itemid,charttime,storetime,value,valuenum,valueuom
        1,501,50931,2180-05-05 05:00,2180-05-05 06:00,90,90,mg/dL
        2,501,50931,2180-05-06 05:00,2180-05-06 06:00,___,305,mg/dL
        3,501,51478,2180-05-06 06:00,2180-05-06 07:00,30,30,mg/dL
        4,502,50931,2180-07-22 05:00,2180-07-22 06:00,,99,mg/dL
    """)
    (tmp_path / "labs.csv.gz").write_bytes(gzip.compress(labs.to_csv(index=False).encode()))
    tables = [labels, films, tmp_path / "labs.csv.gz", items]
    made = hilum.assemble(table=tables, images=tmp_path / "files", label="Edema")
    assert column(made, "index_time") == [
        *("2180-05-06 08:05:56", "2180-06-26 21:30:14", "2180-07-23 00:05:56")
    ]
    assert [path[-8:-4] for path in made.cases["image"]] == ["aa-1", "bb-1", "cc-1"]
    assert column(made, "Edema") == ["1", "0", "1"]
    assert column(made, "Glucose") == [305, None, 99]
    assert column(made, "Glucose (urine)") == [30, None, None]


def test_repeating_forms_and_checkboxes_in_the_layout_of_redcap():
    rows = table("""
        record_id,redcap_repeat_instrument,redcap_repeat_instance,admitted,bmi,sym___1,sym___2,died,lab_date,crp,vitals_date,pulse,labs_complete
        1,,,2020-03-10,22,1,0,1,,,,,
        1,labs,1,,,,,,2020-03-08,11,,,2
        1,labs,2,,,,,,2020-03-12,12,,,2
        1,vitals,1,,,,,,,,2020-03-09,80,
        2,,,2020-03-10,31,0,1,0,,,,,
        2,labs,1,,,,,,2020-03-09,21,,,2
        2,vitals,1,,,,,,,,2020-03-11,130,
    """)
    made = hilum.assemble(table=rows, at="admitted", label="died")
    assert {name: column(made, name) for name in list(made.cases)[2:]} == {
        "bmi": [22, 31],
        "crp": [11, 21],
        "pulse": [80, None],
        "sym___1": [1, 0],
        "sym___2": [0, 1],
        "died": ["1", "0"],
    }


@pytest.mark.parametrize("own_index", [False, True])
def test_where_parts_end_changes_nothing(tmp_path, monkeypatch, own_index):
    random, count = np.random.default_rng(0), 600
    times = pd.Timestamp("2020-03-01") + pd.to_timedelta(random.integers(0, 300, count), "h")
    labs = pd.DataFrame(
        {
            "id": random.choice(list("ABC"), count),
            "time": times,
            "test": random.choice(["crp", "urea", "positive"], count),
            "value": random.choice(["1", "2.5", "3", "<4", "clotted"], count),
            "status": random.choice(["final", "cancelled", "corrected", "preliminary"], count),
        }
    )
    if own_index:
        labs["admitted"] = "2020-03-10 12:00"
    labs.to_csv(tmp_path / "labs.csv", index=False)
    tables = [tmp_path / "labs.csv"] + [STAYS] * (not own_index)
    options = {"table": tables, "at": "admitted", "label": "positive", "also": ["first", "count"]}
    whole = hilum.assemble(**options)
    monkeypatch.setattr(parts, "PART_SIZE", 4000)
    split = hilum.assemble(**options)
    assert len(split.sources[0].parts) > 3
    pd.testing.assert_frame_equal(split.cases, whole.cases)
    pd.testing.assert_frame_equal(split.records, whole.records)


def test_a_flag_is_no_status_and_a_cancellation_is_no_result():
    made = join("""
        id,time,test,value,status
        A,2020-03-08,culture,negative,N
        A,2020-03-09,culture,Cancelled,N
        B,2020-03-09,culture,positive,A
    """)
    assert column(made, "culture") == ["negative", "positive"]


def test_a_date_of_birth_under_any_header_dates_nothing():
    assert column(join("id,c5,smoker\nA,19590205,1\nB,19900101,0"), "smoker") == [1, 0]
    stays = table("id,admitted,c5,smoker\nA,2020-03-10,20010205,1")
    assert column(hilum.assemble(table=stays, at="admitted"), "smoker") == [1]


def test_a_percentile_for_age_is_no_age():
    name = "BMI [Percentile] Per age and sex"
    assert column(join(f"id,time,test,value\nA,2020-03-09,{name},97"), name) == [97, None]


def test_a_note_named_after_its_study_is_left_out_unless_named(tmp_path):
    dicom(tmp_path / "pacs" / "1", AccessionNumber="ACC77")
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "P1_ACC77.txt").write_text("Pneumonia.")
    sources = {"dicom": tmp_path / "pacs", "notes": tmp_path / "notes"}
    assert "undated_notes" not in hilum.assemble(**sources).cases
    assert column(hilum.assemble(keep="undated_notes", **sources), "undated_notes") == [
        "Pneumonia."
    ]


def test_a_very_long_list_of_records_is_parquet_and_replaces_the_csv(tmp_path, monkeypatch):
    labs = table("id,time,test,value\nA,2020-03-09,crp,7\n,2020-03-09,crp,1\n=Z,2020-03-09,crp,2")
    options = {"table": [STAYS, labs], "at": "admitted", "out": tmp_path / "cases.csv"}
    hilum.assemble(**options)
    listed = pd.read_csv(tmp_path / "cases.records.csv", dtype=str)
    monkeypatch.setattr(ledger, "MOST_IN_CSV", 2)
    hilum.assemble(**options)
    assert not (tmp_path / "cases.records.csv").exists()
    packed = pd.read_parquet(tmp_path / "cases.records.parquet")
    assert packed.fillna("").to_dict() == listed.fillna("").to_dict()
