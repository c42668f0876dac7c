import json
import random

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import hilum
from hilum.cli.app import app
from hilum.cohort.load import read_training
from hilum.cohort.options import TableOptions
from hilum.cohort.where import Where
from hilum.errors import HilumError
from hilum.tables.options import FileOptions
from hilum.tables.table import read_table

CELLS = pd.DataFrame(
    {
        "Age": ["17", "18", "6 months", "", ">89", "64", "-999", "40"],
        "CRP (mg/L)": ["<5", "5", "1.2 mg/dL", "80", "NA", "7,5", "30", "11"],
        "days in icu": ["0", "1", "2", "3", "4", "5", "6", "7"],
        "ward": ["A", "a ", "Head and neck", "B", "", "C", "B", "b"],
        "tubed": ["Y", "no", "1", "FALSE", "yes", "N", "", "0"],
        "seen": [f"{day} 14:30" for day in ("29/02/2020", "01/03/2020", "31/03/2020")]
        + ["01/04/2020 00:00", "", *["15/05/2021 08:00"] * 3],
    }
)


def where(text, frame=CELLS, missing=()):
    matches = Where(text, read_table(frame, FileOptions()), missing, []).matches()
    return "".join(np.where(matches.meets, "y", np.where(matches.fails, "n", "?")))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("age >= 18", "nyn?yy?y"),
        ("age>89", "nnn?yn?n"),
        ("age < 12 months", "nny?nn?n"),
        ("age is missing", "nnnynnyn"),
        ("CRP (mg/L) < 5", "ynnn?nnn"),
        ("(crp >= 1.2 mg/dL)", "nnyy?nyn"),
        ("crp == 7.5", "nnnn?ynn"),
        ("days in icu in (1, 2)", "nyynnnnn"),
        ("`days in icu` not between 2 and 6", "yynnnnny"),
        ("ward in [a, 'head and neck']", "yyyn?nnn"),
        ("ward != B", "yyyn?ynn"),
        ("not ward = B AND age ≥ 18", "nynn?ynn"),
        ("ward == B or age >= 18", "nynyyyyy"),
        ("ward == A or ward == B and age > 30", "yyn??n?y"),
        ("tubed == yes", "ynynyn?n"),
        ("seen <= 2020-03-31", "yyyn?nnn"),
        ("seen > 2020-03-01", "nnyy?yyy"),
        ("seen == 2020-03", "nyyn?nnn"),
        ("seen >= 2020-03-01 14:30", "nyyy?yyy"),
    ],
)
def test_a_condition_reads_cells_as_training_does(text, expected):
    assert where(text) == expected


def test_declared_codes_are_missing():
    assert where("days in icu > 1", missing=("days in icu=7",)) == "nnyyyyy?"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("agee > 3", "no column 'agee'"),
        ("age => 18", "needs a value"),
        ("age > 18 and", "a column and a comparison"),
        ("1 < age < 9", "no column"),
        ("age > 1 < 9", "'and', 'or' or the end"),
        ("age > old", "neither a number"),
        ("age > 1,234", "ambiguous"),
        ("ward > 3", "cannot be compared"),
        ("crp > 3 mmol/L", "it is in mg/L"),
        ("days in icu > 3 kg", "states no unit"),
        ("seen > 03/04/2020", "no sure date"),
        ("days in icu > 2020-01-01", "plain numbers"),
        ("ward == 'A", "closing quote"),
        ("ward == NA", "is missing"),
        ("ward == len('A')", "'and', 'or' or the end"),
        ("(" * 99 + "age > 1" + ")" * 99, "fewer brackets"),
    ],
)
def test_a_faulty_condition_names_its_fault(text, said):
    with pytest.raises(HilumError, match=said):
        where(text)


def test_random_conditions_agree_with_pandas_and_damaged_ones_never_crash():
    draw = random.Random(0)
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 5, (30, 3)), columns=list("abc"))

    def condition(depth):
        if not depth or draw.random() < 0.3:
            sign = draw.choice(["<", "<=", ">", ">=", "==", "!="])
            return f"{draw.choice('abc')} {sign} {draw.randrange(5)}"
        shape = draw.choice(["{} and {}", "{} or {}", "({} or {})", "not ({} and {})"])
        return shape.format(condition(depth - 1), condition(depth - 1))

    for _ in range(40):
        text = condition(3)
        assert where(text, frame) == "".join(np.where(frame.eval(text), "y", "n")), text
        cut = draw.randrange(len(text))
        try:
            assert len(where(text[:cut] + draw.choice("(),'= ") + text[cut + 1 :], frame)) == 30
        except HilumError as error:
            assert "--where" in str(error) or "no column" in str(error)


def visits(seed=0, patients=120):
    """Simulated, with the rows out of order."""
    draw = np.random.default_rng(seed)
    rows = []
    for patient in range(patients):
        onset, age = draw.integers(0, 6), draw.integers(10, 90)
        for day in range(draw.integers(1, 5)):
            state = "yes" if day >= onset else "no"
            crp = round(draw.normal(60 - 5 * onset, 9), 1)
            rows.append((f"S{seed}-{patient:03}", f"2021-03-{day + 1:02}", age, crp, state))
    frame = pd.DataFrame(rows, columns=["patient_id", "seen", "age", "crp", "icu"])
    return frame.sample(frac=1, random_state=0, ignore_index=True)


def labels(frame, **options):
    reading = read_training(frame, TableOptions(label="icu", **options))
    cohort = reading.cohort
    found = dict(zip(cohort.lines - 2, np.array(cohort.classes)[cohort.class_indices], strict=True))
    assert reading.flow[0].cases == len(frame) and reading.flow[-1].cases == len(found)
    return found


@pytest.mark.parametrize("visit", ["first", "last"])
@pytest.mark.parametrize("time", ["seen", None])
def test_one_visit_is_chosen_among_the_rows_that_meet_the_condition(visit, time):
    frame = visits() if time else visits().drop(columns="seen")
    left = frame[frame["crp"] > 40].sort_values(time or [], kind="stable")
    expected = left.drop_duplicates("patient_id", keep=visit)["icu"].to_dict()
    assert labels(frame, where="crp > 40", visit=visit, time=time) == expected


def test_the_files_order_is_refused_where_its_dates_contradict_it():
    frame = visits().sort_values("seen", ignore_index=True).assign(born="1950-02-13")
    assert labels(frame, visit="first") == labels(frame, visit="first", time="seen")
    with pytest.raises(HilumError, match='Give --time "seen"'):
        labels(frame[::-1], visit="first")


@pytest.mark.parametrize("followed", [False, True])
@pytest.mark.parametrize("condition", ["seen == 2021-03-01", "crp > 40"])
def test_ever_looks_at_every_later_row_of_the_patient(condition, followed):
    frame, expected = visits(), {}
    chosen = frame["seen"] == "2021-03-01" if "seen" in condition else frame["crp"] > 40
    for index, case in frame[chosen].iterrows():
        own = frame[frame["patient_id"] == case["patient_id"]]
        later = own[own["seen"] > case["seen"]]
        if "yes" not in set(own.drop(later.index)["icu"]) and (len(later) or not followed):
            expected[index] = "yes" if "yes" in set(later["icu"]) else "no"
    assert labels(frame, where=condition, ever=True, followed=followed, time="seen") == expected


def test_ever_is_refused_where_the_outcome_is_not_sure():
    frame = visits()
    named = frame.replace({"icu": {"yes": "upstairs", "no": "downstairs"}})
    with pytest.raises(HilumError, match="--positive"):
        labels(named, ever=True, time="seen")
    assert labels(named, ever=True, time="seen", positive="upstairs")
    with pytest.raises(HilumError, match="--ever does not apply"):
        labels(frame.assign(icu=frame["crp"]), ever=True, time="seen")
    with pytest.raises(HilumError, match="--patient"):
        labels(frame[["crp", "icu"]], visit="first")


def test_a_defined_cohort_from_training_to_evaluation(tmp_path):
    visits().to_csv(tmp_path / "visits.csv", index=False)
    conditions = ["--where", "age >= 18", "--where", "patient_id not in (S0-007, 'S0-008')"]
    command = ["train", str(tmp_path / "visits.csv"), "--label", "icu", "--time", "seen"]
    command += [*conditions, "--visit", "first", "--ever", "--folds", "2"]
    result = CliRunner().invoke(app, [*command, "--out", str(tmp_path / "model")])
    assert result.exit_code == 0, result.output
    flow = json.loads((tmp_path / "model" / "metrics.json").read_text())["flow"]
    steps = [step["description"] for step in flow]
    assert steps[1:3] == ["Where age >= 18", "Where patient_id not in (…)"] and len(steps) == 5
    assert not any(b"S0-007" in file.read_bytes() for file in (tmp_path / "model").iterdir())

    new = visits(1)
    plain = hilum.evaluate(tmp_path / "model", new)
    assert '--where "age >= 18"' in plain["actions"][0] and "--ever" in plain["actions"][0]
    defined = hilum.evaluate(tmp_path / "model", new, where="age>=18", visit="first", ever=True)
    first = new.sort_values("seen").drop_duplicates("patient_id")
    assert defined["cases"] == len(first.query("age >= 18 and icu == 'no'"))
    assert "--ever" not in " ".join(defined["actions"])
