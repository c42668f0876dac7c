import numpy as np
import pandas as pd
import pytest
from assembly.making import column, statuses, table

import hilum
from hilum import HilumError

START = pd.Timestamp("2020-03-01")


def is_used(time, index="2020-03-25 12:00", **options):
    stays = table(f"id,admitted\nA,{index}")
    labs = pd.DataFrame({"id": "A", "time": [time], "test": "crp", "value": 1})
    return "crp" in hilum.assemble(table=[stays, labs], at="admitted", **options).cases


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%dT%H:%M:%S.%f", "%Y/%m/%d %H:%M", "%d.%m.%Y %H:%M", "%m/%d/%y %I:%M %p"),
        *("%Y%m%d%H%M%S", "%Y%m%d %H%M", "%d %b %Y %H:%M", "%B %d, %Y %I:%M %p"),
        *("%Y年%m月%d日 %H时%M分", "%Y年%m月%d日%H:%M"),
    ],
)
def test_the_index_time_itself_is_in_and_a_minute_later_is_out(form):
    index = pd.Timestamp("2020-03-25 12:00")
    assert is_used(index.strftime(form))
    assert not is_used((index + pd.Timedelta("1min")).strftime(form))


@pytest.mark.parametrize("day", ["2020-03-25", "25/03/2020", "2020-03-25 00:00:00", "43915"])
def test_a_day_counts_from_its_end(day):
    assert not is_used(day, "2020-03-25 23:59")
    assert is_used(day, "2020-03-26 00:00")


def test_an_index_day_counts_from_its_start():
    assert not is_used("2020-03-25 00:01", "2020-03-25")
    assert is_used("2020-03-25", "2020-03-25", after="24h")


def test_an_unclear_order_of_day_and_month_is_not_guessed():
    with pytest.raises(HilumError, match="--dates"):
        is_used("04/03/2020 10:00", "2020-03-05")
    assert is_used("04/03/2020 10:00", "2020-03-05", dates="day-first")
    assert not is_used("04/03/2020 10:00", "2020-03-05", dates="month-first")


def test_zones_are_honoured():
    assert is_used("2020-03-25T19:59+08:00", "2020-03-25T12:00Z")
    assert not is_used("2020-03-25T07:01-05:00", "2020-03-25T12:00Z")
    assert is_used("2020-03-25T04:00Z", timezone="Asia/Shanghai")
    assert not is_used("2020-03-25T04:01Z", timezone="+08:00")
    assert is_used("1585108800", timezone="Asia/Shanghai")
    assert is_used("2020-03-24", "2020-03-25T00:00+08:00")


@pytest.mark.parametrize(
    "times", [("2020-03-25T04:00Z",), ("2020-03-25 04:00", "2020-03-25T12:00Z")]
)
def test_mixing_zoned_and_unzoned_times_needs_a_zone(times):
    with pytest.raises(HilumError, match="--timezone"):
        is_used(*times)


def test_an_hour_that_came_twice_cannot_leak():
    assert not is_used("2020-10-25 02:10", "2020-10-25 02:30", timezone="Europe/Berlin")


def test_outcomes():
    stays = table("id,admitted\n" + "\n".join(f"{id_},2020-03-10 12:00" for id_ in "ABCDE"))
    outcomes = table("""
        id,icu,moved
        A,yes,2020-03-12 08:00
        B,yes,2020-03-10 11:00
        C,yes,2020-05-01 08:00
        D,no,
    """)
    options = {"table": [stays, outcomes], "at": "admitted", "label": "icu"}
    made = hilum.assemble(label_at="moved", horizon="28d", **options)
    assert list(made.cases) == [
        "patient_id",
        "index_time",
        "icu",
        "follow_up_days",
        "follow_up_event",
    ]
    assert column(made, "patient_id") == ["A", "C", "D", "E"]
    assert column(made, "icu") == ["yes", "no", "no", None]
    assert statuses(made) == ["used", "too early", "too late", "used"]
    with pytest.raises(HilumError, match="--label-at"):
        hilum.assemble(horizon="28d", **options)


def test_dated_records_need_an_index_time():
    with pytest.raises(HilumError, match="--at"):
        hilum.assemble(table=table("id,time,crp\nA,2020-03-10,1\nA,2020-03-11,2"))


def random_labs(random, count, first_hour, last_hour):
    times = START + pd.to_timedelta(random.integers(first_hour, last_hour, count), "h")
    by_day = random.random(count) < 0.2
    return pd.DataFrame(
        {
            "id": random.choice(list("ABCD"), count),
            "time": np.where(by_day, times.strftime("%Y-%m-%d"), times.strftime("%Y-%m-%d %H:%M")),
            "test": random.choice(["crp", "ldh", "urea"], count),
            "value": random.integers(1, 500, count).astype(str),
            "unit": "mg/L",
        }
    )


def counts_from(labs):
    ends = labs["time"].where(labs["time"].str.len() > 10, labs["time"] + " 23:59:59")
    return pd.to_datetime(ends, format="ISO8601")


@pytest.mark.parametrize("seed", range(8))
def test_later_records_never_change_a_case(seed):
    random = np.random.default_rng(seed)
    index = START + pd.to_timedelta(random.choice(np.arange(100, 400), 8, replace=False), "h")
    stays = pd.DataFrame({"id": list("ABCD") * 2, "admitted": index})
    labs = random_labs(random, 300, 0, 500)
    notes = random_labs(random, 40, 0, 500)[["id", "time", "value"]].rename(
        columns={"value": "note"}
    )
    notes["note"] = "Seen on round " + notes["note"]
    options = {"at": "admitted", "window": "3d", "also": ["first", "lowest", "highest", "count"]}

    def inputs(labs, notes):
        cases = hilum.assemble(table=[stays, labs, notes], **options).cases
        case = cases[cases["index_time"] == str(index[0])].iloc[0].dropna()
        return {name: cell for name, cell in case.items() if cell not in ("", 0)}

    before = inputs(labs, notes)
    times = counts_from(labs)
    own = labs[(labs["id"] == "A") & times.between(index[0] - pd.Timedelta(days=3), index[0])]
    in_order = own.loc[times[own.index].sort_values(kind="stable").index]
    for test, values in in_order["value"].astype(int).groupby(in_order["test"]):
        found = [before[test + suffix] for suffix in ("", "_lowest", "_highest")]
        assert found == [values.iloc[-1], values.min(), values.max()]
    assert len(own)

    labs = pd.concat([labs, random_labs(random, 200, 401, 900)], ignore_index=True)
    later = counts_from(labs) > index[0]
    labs.loc[later, "value"] = random.choice(["999", "0.1", "clotted", ""], later.sum())
    labs.loc[later, "test"] = random.choice(["crp", "CRP", "ferritin"], later.sum())
    labs.loc[counts_from(labs) > index.max(), "unit"] = "g/L"
    notes.loc[counts_from(notes) > index[0], "note"] = "Died."
    assert inputs(labs[~later | (random.random(len(labs)) < 0.8)], notes) == before
