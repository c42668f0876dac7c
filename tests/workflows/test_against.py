"""`--against`, on simulated tables."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, cohen_kappa_score, roc_auc_score
from support import run

import hilum
from hilum.errors import HilumError
from hilum.evaluation.public import for_sending

QUICK = {"method": "logistic", "folds": 2, "repeats": 1}


def simulated(seed=0, count=200):
    """`truth` drives every outcome, and `seen` is a better view of it than the model's `crp`."""
    random = np.random.default_rng(seed)
    truth = random.normal(size=count)
    table = pd.DataFrame(
        {
            "patient_id": [f"P{seed}-{k}" for k in range(count)],
            "crp": (truth + 2 * random.normal(size=count)).round(3),
        }
    )
    return table, truth + random.normal(size=count) / 2, truth + random.normal(size=count) / 2


def two_classes(seed=0):
    table, severity, seen = simulated(seed)
    return table.assign(label=np.where(severity > 0.3, "sick", "well")), seen


def against(table, column, **options):
    training = hilum.train(table.assign(old=column), "label", against="old", **QUICK | options)
    assert training["inputs"] == ["crp"]
    assert "Against “old”" in training.report()
    json.dumps(for_sending(training.metrics), allow_nan=False)
    return training["against"]["old"], training


def value(result, key, side="other"):
    return result["metrics"][key][side]["value"]


def test_a_score_is_paired_with_the_model_on_the_cases_that_have_it():
    table, seen = two_classes()
    score = np.where(np.arange(200) < 50, np.nan, (3 * seen).round())
    result, training = against(table, score, positive="sick")
    has = table.assign(old=score).dropna().merge(training.out_of_fold[["patient_id", "p_sick"]])
    ours, theirs = (roc_auc_score(has.label == "sick", has[name]) for name in ("p_sick", "old"))
    assert (result["kind"], result["cases"], list(result["metrics"])) == ("score", 150, ["auroc"])
    assert value(result, "auroc") == pytest.approx(theirs)
    assert value(result, "auroc", "difference") == pytest.approx(ours - theirs, abs=1e-3)
    assert "in favour of “old”" in " ".join(training["verdict"])
    assert set(result["curves"]["sick"]["other"]) == {"roc"}


def test_the_model_keeps_its_figure_over_repeats_of_the_folds():
    table, seen = two_classes()
    result, training = against(table, seen, positive="sick", repeats=3)
    assert result["metrics"]["auroc"]["own"] == pytest.approx(training["auroc"])


def test_a_direction_is_told_from_the_cases_only_when_plain():
    table, seen = two_classes()
    backwards, _ = against(table, -10 * seen, positive="sick")
    assert value(backwards, "auroc") > 0.8
    assert "Lower values" in backwards["reading"]
    assert "told from these cases" in backwards["reading"]
    noise = np.random.default_rng(5).normal(size=200) * 10
    noise *= np.sign(0.5 - roc_auc_score(table.label == "sick", noise))
    unclear, _ = against(table, noise, positive="sick")
    assert value(unclear, "auroc") < 0.5
    assert "told" not in unclear["reading"]


@pytest.mark.parametrize("written", ["{:.2f}".format, lambda risk: f"{100 * risk:.0f}%"])
def test_a_probability_has_calibration_and_net_benefit(written):
    table, seen = two_classes()
    risk, sick = (1 / (1 + np.exp(-2 * seen))).round(2), table.label == "sick"
    result, _ = against(table, list(map(written, risk)), positive="sick", benefit_at=0.2)
    assert value(result, "brier") == pytest.approx(np.mean((risk - sick) ** 2))
    benefit = np.mean((risk >= 0.2) & sick) - np.mean((risk >= 0.2) & ~sick) / 4
    assert value(result, "net_benefit@0.2") == pytest.approx(benefit)
    assert "calibration" in result["curves"]["sick"]["other"]


@pytest.mark.parametrize("answers", [("SICK", "Well"), ("yes", "no"), (1, 0), (2, 1), (0, 1)])
def test_a_reader_meets_the_answers_of_the_model(answers):
    table, seen = two_classes()
    result, training = against(table, np.where(seen > 0, *answers), positive="sick")
    expected = balanced_accuracy_score(table.label == "sick", seen > 0)
    assert value(result, "balanced_accuracy") == pytest.approx(expected)
    assert value(result, "sensitivity", "own") == pytest.approx(training["sensitivity"]["value"])
    assert "auroc" not in result["metrics"]


def test_grades_take_a_reader_or_a_score_and_unordered_classes_only_a_reader():
    table, severity, seen = simulated()
    grades, read = (np.digitize(each, [-1, 0, 1]) for each in (severity, seen))
    table = table.assign(label=grades)
    result, _ = against(table, read, task="ordinal")
    kappa = cohen_kappa_score(grades, read, weights="quadratic")
    assert value(result, "weighted_kappa") == pytest.approx(kappa)
    for other_scale in ((5 * seen).round(), (seen > 0).astype(int)):
        assert list(against(table, other_scale, task="ordinal")[0]["metrics"]) == ["ordinal_c"]
    assert value(against(table, read)[0], "accuracy") == pytest.approx(np.mean(read == grades))
    with pytest.raises(HilumError, match="classes without an order"):
        against(table, seen)


def test_a_number_is_an_estimate_only_on_the_scale_of_the_label():
    table, severity, seen = simulated()
    table = table.assign(label=severity)
    assert value(against(table, seen)[0], "mae") == pytest.approx(np.abs(seen - severity).mean())
    assert list(against(table, 10 * seen + 50)[0]["metrics"]) == ["c_index"]


def test_a_chance_of_surviving_is_turned_into_a_risk():
    table, severity, seen = simulated()
    days = np.exp(3 - severity).round(2)
    table = table.assign(label=(days < 60).astype(int), days=days.clip(max=60))
    alive = 1 / (1 + np.exp(2 * seen))
    result, _ = against(table, alive, follow_up="days", horizon=20)
    assert "probability of not “label by 20”" in result["reading"]
    assert value(result, "brier:label by 20") == pytest.approx(np.mean((alive - (days > 20)) ** 2))
    for horizons in ([], [10, 20]):
        unsure, _ = against(table, alive, follow_up="days", horizon=horizons)
        assert {gap["metric"] for gap in unsure["metrics"].values()} == {"c_index", "auroc"}


def test_findings_take_a_readers_findings():
    table, severity, seen = simulated()

    def findings(values):
        return np.select([values > 0.8, values > -0.3], ["edema|effusion", "edema"], "none")

    table = table.assign(label=findings(severity))
    result, _ = against(table, findings(seen))
    found = np.mean(seen[severity > 0.8] > 0.8)
    assert value(result, "sensitivity:effusion") == pytest.approx(found)
    with pytest.raises(HilumError, match="several findings"):
        against(table, seen)


def test_what_rests_on_a_few_patients_is_not_sent():
    table, seen = two_classes()
    sick = (table.label == "sick").to_numpy()
    result, training = against(table, np.where(sick & (sick.cumsum() > 3), np.nan, seen))
    sent = for_sending(training.metrics)["against"]["old"]
    assert value(result, "auroc") is not None
    assert "Too few patients have each outcome to call the gap real" in result["verdict"]
    assert (value(sent, "auroc"), sent["curves"]) == (None, {})
    assert "too few" in sent["verdict"]
    _, training = against(table, np.where(np.arange(200) < 2, np.nan, seen))
    assert for_sending(training.metrics)["against"]["old"]["patients"] == "about 200"


@pytest.mark.parametrize(
    ("column", "options", "message"),
    [
        ([1, 2, 3, "high"] * 50, {}, "row 5, column 'old': 'high' is not a number"),
        (["low", "high", "middle", "low"] * 50, {}, "needs numbers or the classes"),
        ([None] * 197 + [1, 2, 3], {}, "at least 5"),
        (range(200), {"keep": "old"}, "named by --against and by --keep"),
    ],
)
def test_a_column_that_cannot_be_compared_is_refused(column, options, message):
    with pytest.raises(HilumError, match=message):
        against(two_classes()[0], column, **options)


def test_evaluate_takes_it_too_but_never_an_input(tmp_path, capsys):
    hilum.train(two_classes()[0], "label", tmp_path / "model", positive="sick", **QUICK)
    table, seen = two_classes(seed=1)
    table.assign(news=np.where(np.arange(200) % 9, seen + 5, -999)).to_csv(tmp_path / "new.csv")
    command = "evaluate", tmp_path / "model", tmp_path / "new.csv", "--against"
    result = json.loads(run(capsys, *command, "NEWS", "--json").out)["against"]["news"]
    has = np.arange(200) % 9 > 0
    assert value(result, "auroc") == pytest.approx(
        roc_auc_score(table.label[has] == "sick", seen[has])
    )
    assert "an input of the model" in run(capsys, *command, "crp").err
    assert "the label" in run(capsys, *command, "label").err
