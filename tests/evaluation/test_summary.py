import json
from dataclasses import replace

import numpy as np
import pytest
from evaluation.studies import external_study, simulated_study
from sklearn.metrics import roc_auc_score

from hilum.evaluation.summary import summarise

STUDY = simulated_study()
COVID = STUDY.cohort.class_indices == 0


@pytest.fixture(scope="module")
def summary():
    return summarise(STUDY)


def test_it_is_strict_json_with_the_promised_keys(summary):
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    assert set(summary["auroc"]) == set(summary["accuracy"]) == {"value", "low", "high"}
    assert summary["inputs"] == ["film", "notes", "Age", "sex"]
    assert summary["splits"]["patient"]["auroc"] == pytest.approx(summary["auroc"])


def test_partial_scores_use_only_the_cases_scored(summary):
    later = ~np.isnan(STUDY.other_schemes["time"][:, 0])
    noted = STUDY.present["notes"]
    for row, probabilities, cases in [
        (summary["splits"]["time"], STUDY.other_schemes["time"], later),
        (summary["alone"]["notes"], STUDY.alone["notes"], noted),
        (summary["alone"]["notes"]["fused"], STUDY.probabilities, noted),
    ]:
        expected = roc_auc_score(COVID[cases], probabilities[cases, 0])
        assert (row["auroc"]["value"], row["cases"]) == (pytest.approx(expected), cases.sum())


def test_the_commonest_class_ranks_at_chance(summary):
    assert summary["baseline"]["auroc"]["value"] == 0.5
    share = max(COVID.mean(), 1 - COVID.mean())
    assert summary["baseline"]["accuracy"]["value"] == pytest.approx(share)


def test_an_operating_point_sets_the_answers():
    called = STUDY.probabilities[:, 0] > 0.1
    summary = summarise(replace(STUDY, predictions=np.where(called, 0, 1)))
    assert summary["sensitivity"]["value"] == pytest.approx(called[COVID].mean())
    assert not summary["answers_likeliest"]


def test_subgroups_divide_the_cases(summary):
    assert list(summary["subgroups"]) == ["Sex", "Age", "Site", "Inputs present"]
    for rows in summary["subgroups"].values():
        assert sum(row["cases"] for row in rows) == summary["cases"]
    ages = STUDY.cohort.numbers["Age"]
    bands = {row["name"]: row["cases"] for row in summary["subgroups"]["Age"]}
    assert bands["18 to 39"] == (ages < 40).sum()
    assert bands["Not recorded"] == np.isnan(ages).sum()


@pytest.mark.parametrize(
    ("name", "is_age"),
    [
        *[(name, True) for name in ("PatientAge", "age_years", "Age (y)", "年龄")],
        *[(name, False) for name in ("stage", "age_days", "gestational age", "average")],
    ],
)
def test_only_a_column_of_age_in_years_gives_age_bands(name, is_age):
    cohort = replace(STUDY.cohort, numbers={name: STUDY.cohort.numbers["Age"]})
    summary = summarise(external_study(replace(STUDY, cohort=cohort), slice(40)))
    assert ("Age" in summary["subgroups"]) == is_age


def test_the_verdict_warns_of_sites_and_findings(summary):
    verdict = " ".join(summary["verdict"])
    assert f"{summary['splits']['site']['auroc']['value']:.2f}" in verdict
    assert "where patients come from" in verdict
    assert "notes that give the label away" in verdict


@pytest.mark.parametrize(
    ("probabilities", "phrase"),
    [
        (STUDY.probabilities, "clear of chance"),
        (STUDY.probabilities[:, ::-1], "worse than chance"),
        (np.full_like(STUDY.probabilities, 0.5), "do not show that it beats chance"),
    ],
)
def test_the_verdict_says_how_sure(probabilities, phrase):
    summary = summarise(external_study(replace(STUDY, probabilities=probabilities)))
    assert phrase in " ".join(summary["verdict"])
