import copy
import json
from dataclasses import replace

import numpy as np
import pytest
from evaluation.studies import external_study, simulated_study

from hilum.cohort.cases import FlowStep
from hilum.evaluation.public import for_sending
from hilum.evaluation.summary import summarise

STUDY = simulated_study()


def counts_in(value):
    if isinstance(value, dict):
        for key, each in value.items():
            if key in ("cases", "patients"):
                yield each
            elif key.startswith("confusion") or key.endswith("_patients"):
                yield from np.array(each, dtype=object).ravel()
            else:
                yield from counts_in(each)
    elif isinstance(value, list):
        for each in value:
            yield from counts_in(each)


def test_the_main_figures_stay_and_nothing_private_does():
    summary = summarise(STUDY)
    before = copy.deepcopy(summary)
    sent = for_sending(summary | {"added_later": "Zebulon"})
    assert summary == before
    for key in ("auroc", "accuracy", "inputs", "cases", "patients", "calibration_slope", "npv"):
        assert sent[key] == summary[key]
    assert sent["verdict"][0] == summary["verdict"][0]
    for secret in ("Zebulon", "quartermain", "Tiny Clinic", "Remote Hut", "png"):
        assert secret in json.dumps(summary)
        assert secret not in json.dumps(sent)


@pytest.mark.parametrize("seed", range(8))
def test_no_count_under_five_is_sent(seed):
    summary = summarise(simulated_study(tuple("abcd")[: 2 + seed % 3], 12 + 14 * seed, True, seed))
    assert min(counts_in(summary)) < 5
    sent = for_sending(summary)
    json.dumps(sent, allow_nan=False)
    assert all(isinstance(count, str) or count >= 5 for count in counts_in(sent))
    for rows in sent["subgroups"].values():
        assert all(row["patients"] != "<5" for row in rows)


def test_a_pool_of_rare_sites_takes_in_another_site():
    rows = for_sending(summarise(STUDY))["subgroups"]["Site"]
    assert len(rows) == 3
    assert rows[-1]["name"] == "Smaller groups, pooled"
    assert sum(row["patients"] for row in rows) == 120


def test_a_small_cell_counts_patients_and_hides_with_its_neighbour():
    labels = STUDY.cohort.class_indices
    answers = labels.copy()
    answers[np.flatnonzero(labels == 0)[:6]] = 1  # Six cases, but three patients.
    answers[np.flatnonzero(labels == 1)[:10]] = 0
    sent = for_sending(summarise(replace(STUDY, predictions=answers)))
    assert sent["confusion"] == [[f"≤{(labels == 0).sum()}", "<5"], [10, (labels == 1).sum() - 10]]


@pytest.mark.parametrize(("lost", "shown"), [(2, "about 120"), (7, 127)])
def test_a_small_loss_cannot_be_read_from_the_flow(lost, shown):
    flow = [FlowStep("Read", 240 + lost, 120 + lost), FlowStep("Analysed", 240, 120)]
    sent = for_sending(summarise(replace(external_study(STUDY), flow=flow)))
    assert [step["patients"] for step in sent["flow"]] == [shown, 120]


def test_an_input_that_few_lack_does_not_tell_how_few():
    film = STUDY.probabilities.copy()
    film[:2] = np.nan
    sent = for_sending(summarise(replace(external_study(STUDY), alone={"film": film})))
    assert sent["alone"]["film"]["patients"] == "about 120"


def test_figures_of_a_class_of_two_patients_are_withheld():
    labels = STUDY.cohort.class_indices
    cases = np.r_[np.flatnonzero(labels == 0)[:4], np.flatnonzero(labels == 1)]
    sent = for_sending(summarise(external_study(STUDY, cases)))
    assert sent["sensitivity"]["value"] is sent["auroc"]["value"] is None
    assert sent["specificity"]["value"] > 0.5
    assert sent["per_class"]["covid"]["patients"] == "<5"
    assert sent["per_class"]["other"]["patients"].startswith("about")
    assert not sent["curves"]
