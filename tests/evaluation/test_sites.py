import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from evaluation.studies import simulated_study
from sklearn.metrics import roc_auc_score

import hilum
from benchmarks.quality.intervals import sites_left_out
from hilum.evaluation.public import for_sending
from hilum.evaluation.summary import summarise
from hilum.report.terminal import describe_metrics
from hilum.report.training import render_report

STUDY = simulated_study()
COVID, GROUPS = STUDY.cohort.class_indices == 0, STUDY.cohort.groups


def at_sites(sites):
    return summarise(replace(STUDY, cohort=replace(STUDY.cohort, sites=sites.astype(object))))


def test_the_summary_is_the_weighted_mean_of_the_sites():
    summary, risks = summarise(STUDY), STUDY.other_schemes["site"][:, 0]
    found, areas, weights = summary["splits"]["site"], [], []
    assert (found["sites_scored"], found["sites_compared"]) == (5, 3)
    for row in found["sites"][:3]:
        own = STUDY.cohort.sites == row["name"]
        areas.append(roc_auc_score(COVID[own], risks[own]))
        weights.append(COVID[own].sum() * (~COVID[own]).mean())
        assert row["auroc"]["low"] < row["auroc"]["value"] == pytest.approx(areas[-1])
        assert row["name"] in describe_metrics(summary)
    assert found["auroc"]["value"] == pytest.approx(np.average(areas, weights=weights))
    assert found["accuracy"]["value"] == pytest.approx(((risks > 0.5) == COVID).mean())
    assert [row["auroc"]["value"] for row in found["sites"][3:]] == [None, None]


def test_noise_scores_chance_where_prevalences_differ():
    random = np.random.default_rng(0)
    site = np.repeat(np.arange(7), 120)  # More sites than folds, so some share one.
    table = pd.DataFrame(random.normal(size=(len(site), 3)).round(2), columns=list("abc"))
    table["site"] = [f"Hospital {each}" for each in site]
    table["label"] = (random.random(len(site)) < np.linspace(0.1, 0.9, 7)[site]).astype(int)
    found = hilum.train(table, "label", method="logistic")["splits"]["site"]
    assert found["auroc"]["value"] == pytest.approx(0.5, abs=0.06)
    assert len(found["sites"]) == 7


def test_many_tiny_sites_give_an_unbiased_mean():
    found = [sites_left_out(np.random.default_rng(seed), 0.8, 25, 4) for seed in range(12)]
    assert np.mean([each["within"]["value"] for each in found]) == pytest.approx(0.8, abs=0.06)
    assert np.mean([each["pooled"] for each in found]) < 0.6


def test_sites_of_one_class_give_no_auroc_and_say_why():
    summary = at_sites(np.where(COVID, "Fever wing", "Clinic"))
    for form in (summary, for_sending(summary)):
        assert form["splits"]["site"]["auroc"] == {"value": None, "low": None, "high": None}
        for text in (" ".join(form["verdict"]), describe_metrics(form), render_report(form)):
            assert "No site has two classes" in text


def test_small_sites_are_sent_only_together():
    sent = for_sending(at_sites(np.array([f"Hut {group // 4}" for group in GROUPS])))
    (row,) = sent["splits"]["site"]["sites"]
    assert (row["name"], row["auroc"]) == (
        "Smaller sites, together",
        sent["splits"]["site"]["auroc"],
    )
    assert row["auroc"]["value"] > 0.5
    assert "Hut" not in json.dumps(sent)


def test_a_ranking_of_two_patients_is_not_sent_behind_large_sites_of_one_class():
    sites = np.where(COVID, "Fever wing", "Clinic")
    sites[np.flatnonzero(COVID)[:4]] = "Clinic"
    summary = at_sites(sites)
    assert summary["splits"]["site"]["auroc"]["value"] is not None
    sent = for_sending(summary)["splits"]["site"]
    assert {row["auroc"]["value"] for row in (sent, *sent["sites"])} == {None}
