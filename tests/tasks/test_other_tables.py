"""Outcomes as other people's tables hold them."""

import json

import numpy as np
import pandas as pd
import pytest
from support import run

import hilum
from hilum import HilumError
from hilum.cohort.load import read_new, read_training
from hilum.cohort.options import TableOptions
from hilum.evaluation.wording import with_interval
from hilum.stats.survival_metrics import SurvivalScorecard
from hilum.tables.table import read_table
from hilum.tasks import relatives
from hilum.tasks.options import LabelOptions
from hilum.workflows.evaluate.run import with_label

RANDOM, ROWS = np.random.default_rng(0), 200
INPUTS = pd.DataFrame({"age": RANDOM.normal(60, 12, ROWS), "crp": RANDOM.gamma(3, 10, ROWS)})
SEVERITY = ((INPUTS["crp"] - 30) / 17 + RANDOM.normal(size=ROWS)).to_numpy()
DEATH, LEAVING = RANDOM.exponential(100 * np.exp(-SEVERITY)), RANDOM.uniform(0, 300, ROWS)
FOLLOWED = INPUTS.assign(died=(DEATH <= LEAVING) * 1, days=np.minimum(DEATH, LEAVING).round())
FINDINGS = INPUTS.assign(Edema=(SEVERITY > 0) * 1, Mass=RANDOM.integers(2, size=ROWS), Hernia=0)
SOME = np.arange(ROWS) % 25 == 3
SURVIVAL = {"label": "died", "follow_up": "days"}


def read(table, **options):
    return read_training(table, TableOptions(**options)).cohort


def read_for(trained, table, **given):
    options = LabelOptions(**given)
    return read_new(table, with_label(trained.schema, options), options, labelled=True)


@pytest.fixture(scope="module")
def findings():
    return read(FINDINGS, label=["Edema", "Mass", "Hernia"])


def test_a_finding_without_a_column_is_unknown_and_the_rest_are_scored(findings):
    found = read_for(findings, FINDINGS.drop(columns=["Mass", "Hernia"]))
    np.testing.assert_array_equal(found.cohort.labels[:, 0], FINDINGS["Edema"])
    assert np.isnan(found.cohort.labels[:, 1]).all()
    assert "no column for 'Mass'." in " ".join(found.notices)
    with pytest.raises(HilumError, match="no column for 'Edema', 'Mass'"):
        read_for(findings, INPUTS)


def test_a_finding_under_another_header_needs_label_as(findings):
    renamed = FINDINGS.rename(columns={"Edema": "Fluid"})
    found = read_for(findings, renamed, label_as="Fluid=Edema")
    np.testing.assert_array_equal(found.cohort.labels, findings.labels)
    with pytest.raises(HilumError, match="--label-as 'Fluid=FINDING'"):
        read_for(findings, renamed, label=["Fluid", "Mass"])


def test_the_verdict_names_a_finding_that_could_not_be_scored():
    training = hilum.train(FINDINGS, ["Edema", "Mass"], method="logistic", folds=2)
    found = hilum.evaluate(training.model, FINDINGS.drop(columns="Mass"))
    assert "“Mass” to give an AUROC" in " ".join(found["verdict"])
    assert "to give an AUROC" not in " ".join(training["verdict"])


@pytest.mark.parametrize(
    ("table", "options", "metric", "title"),
    [
        (FOLLOWED, SURVIVAL, "c_index", "Harrell C-index lost"),
        (INPUTS.assign(y=SEVERITY), {"label": "y"}, "mae", "MAE added"),
        (FINDINGS, {"label": ["Edema", "Mass"]}, "auroc", "AUROC lost"),
    ],
)
def test_robustness_gives_each_kinds_own_loss(table, options, metric, title):
    table = table.assign(notes=RANDOM.choice(["Has a cough at night.", "Has some pain."], ROWS))
    training = hilum.train(table, **options, text="notes", folds=2, settings={"trees": 0})
    found = hilum.evaluate(training.model, table, robustness=True)
    lost = {row["input"]: row["lost"][metric]["value"] for row in found["robustness"]["withheld"]}
    assert lost["fields"] > max(lost["notes"], 0.05)
    assert title in found.report() and title in repr(found)


def test_a_long_tail_of_rare_findings_does_not_stop_a_new_table():
    lists = [str([f"a{k}", f"b{k}", *["edema"] * int(s > 0)]) for k, s in enumerate(SEVERITY)]
    trained = read(INPUTS.assign(y=lists), label="y")
    assert trained.task.findings == ("edema",)
    found = read_for(trained, INPUTS.assign(y=lists))
    np.testing.assert_array_equal(found.cohort.labels, trained.labels)
    with pytest.raises(HilumError, match="no finding for 'fluid'"):
        read_for(trained, INPUTS.assign(y=[each.replace("edema", "fluid") for each in lists]))


@pytest.mark.parametrize("code", [-999, 9999])
@pytest.mark.parametrize(
    ("table", "column", "options"),
    [
        (INPUTS.assign(y=SEVERITY + 6), "y", {"label": "y"}),
        (
            INPUTS.assign(y=np.digitize(SEVERITY, [-1, 0, 1])),
            "y",
            {"label": "y", "task": "ordinal"},
        ),
        (FOLLOWED, "days", SURVIVAL),
    ],
)
def test_a_code_in_an_outcome_is_never_learned_as_a_value(table, column, options, code):
    coded = table.assign(**{column: table[column].mask(SOME, code)})
    with pytest.raises(HilumError, match=f"row 5.*--label-as {code}=unknown"):
        read(coded, **options)
    found = read(coded, **options, label_as={code: "unknown"})
    np.testing.assert_array_equal(found.labels, read(table, **options).labels[~SOME])


def test_a_far_value_can_be_declared_true():
    table = INPUTS.assign(y=np.where(SOME, 999, SEVERITY))
    assert read(table, label="y", label_as="999=999").labels.max() == 999


def test_empty_cells_never_take_the_censored_cases_away():
    with pytest.raises(HilumError, match=r"'days' is empty in \d+ rows without the event"):
        read(FOLLOWED.assign(days=FOLLOWED["days"].where(FOLLOWED["died"] == 1)), **SURVIVAL)
    marked = FOLLOWED.assign(died=FOLLOWED["died"].where(FOLLOWED["died"] == 1))
    with pytest.raises(HilumError, match="--label-as blank=0"):
        read(marked, **SURVIVAL)
    found = read(marked, **SURVIVAL, label_as="blank=0")
    np.testing.assert_array_equal(found.labels, FOLLOWED[["days", "died"]])


def test_label_as_for_the_events_leaves_the_times_alone():
    table = FOLLOWED.assign(died=FOLLOWED["died"] + 1, days=FOLLOWED["days"].mask(SOME))
    found = read(table, **SURVIVAL, label_as=["1=alive", "2=dead", "blank=alive"])
    np.testing.assert_array_equal(found.labels, FOLLOWED[["days", "died"]][~SOME])


def test_an_outcome_in_another_unit_is_caught():
    trained = read(FOLLOWED, **SURVIVAL)
    with pytest.raises(HilumError, match="is in months, and the model learned it in days"):
        read_for(trained, FOLLOWED.assign(months=FOLLOWED["days"] / 30), follow_up="months")
    told = read_for(trained, FOLLOWED.assign(days=FOLLOWED["days"] / 30)).notices
    assert "another unit" in " ".join(told)
    assert "another unit" not in " ".join(read_for(trained, FOLLOWED[:40]).notices)
    table = INPUTS.assign(**{"IL-6 (mg/L)": np.exp(SEVERITY)})
    trained = read(table, label="IL-6 (mg/L)")
    with pytest.raises(HilumError, match="is in mg/dl"):
        read_for(trained, table.rename(columns={"IL-6 (mg/L)": "IL-6 (mg/dL)"}))
    assert "another unit" in " ".join(read_for(trained, table * [1, 1, 10]).notices)
    assert "another unit" not in " ".join(read_for(trained, table[:40]).notices)


def test_horizons_are_positive_and_named_in_full():
    assert read(FOLLOWED.assign(days=FOLLOWED["days"] // 100), **SURVIVAL).task.horizons == (1,)
    task = read(FOLLOWED.assign(days=FOLLOWED["days"] * 86400), **SURVIVAL, horizon=2592000).task
    assert task.explained() == ("risk", "risk_2592000")


def test_a_long_tailed_label_is_still_split_at_its_median():
    (asked,) = read(INPUTS.assign(y=np.exp(4 * SEVERITY)), label="y").questions()
    assert asked.class_indices.mean() == pytest.approx(0.5, abs=0.1)


def test_the_parts_and_bands_of_a_number_are_no_inputs():
    items = {f"c{k}": RANDOM.integers(5, size=ROWS).astype(float) for k in range(6)}
    total = sum(items.values())
    honest = {"near": total + RANDOM.normal(0, 2, ROWS), "flag": SOME * 1.0}
    found = relatives.of_label(total, items | honest | {"band": (total > 17) * 1.0})
    assert set(found) == {*items, "band"}
    # Where most labels tie at zero, a rare flag may by chance hold the largest.
    assert not relatives.of_label(np.maximum(total - 15, 0), {"flag": SOME * 1.0})


def test_having_lasted_to_a_time_is_a_relative_of_the_follow_up():
    days = FOLLOWED["days"].to_numpy()
    numbers = {"c1": (days > 200) * 1.0, "c2": days / 7, "crp": INPUTS["crp"].to_numpy()}
    assert set(relatives.of_follow_up(days, numbers)) == {"c1", "c2"}


def test_a_category_that_cuts_the_follow_up_is_its_relative():
    days = FOLLOWED["days"].to_numpy()
    bands = np.array(["soon", "late", "Never"])[np.digitize(days, [20, 150])]
    cells = pd.DataFrame({"c1": np.where(SOME, "", bands), "c2": RANDOM.permutation(bands)})
    assert set(relatives.of_follow_up(days, {}, read_table(cells, LabelOptions()))) == {"c1"}


def test_a_risk_group_without_events_has_a_curve_while_five_are_at_risk():
    times = np.arange(1.0, 91)
    card = SurvivalScorecard(times, times <= 30, -times)
    curve = card.kaplan_meier(np.array([0, 40, 80]), np.arange(90))["groups"]["Low risk"]
    assert (curve["x"], curve["y"]) == ([0, 80], [1, 1])


def test_labels_in_options_may_be_numbers_or_booleans(tmp_path):
    table = INPUTS.assign(y=np.digitize(SEVERITY, [-1, 1]) * 1.0)
    assert read(table, label="y", order=[2, 1, 0]).classes == ("2", "1", "0")
    table = FOLLOWED.assign(died=FOLLOWED["died"] + 1)
    assert read(table, **SURVIVAL, positive=2).task.event == "2"
    table = FOLLOWED.assign(died=FOLLOWED["died"] == 0)
    np.testing.assert_array_equal(
        read(table, **SURVIVAL, positive=False).labels[:, 1], FOLLOWED["died"]
    )


def test_the_command_takes_findings_joined_by_commas(tmp_path, capsys):
    FINDINGS.rename(columns={"Mass": "Mass, any"}).to_csv(table := tmp_path / "t.csv", index=False)
    given = "--label", "Edema,Hernia", "--label", "Mass, any", "--method", "logistic", "--json"
    done = run(capsys, "train", table, *given, "--out", tmp_path / "m")
    assert json.loads(done.out)["classes"] == ["Edema", "Mass, any"]


@pytest.mark.parametrize(
    ("size", "shown"),
    [(1e-5, "0.000012 (0.000010 to 0.000015)"), (1, "1.20 (1.00 to 1.50)"), (1e6, "1,200,000 (1,")],
)
def test_an_error_of_any_size_is_legible(size, shown):
    assert with_interval({"value": 1.2 * size, "low": size, "high": 1.5 * size}).startswith(shown)
