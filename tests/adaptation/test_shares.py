import numpy as np
import pytest

from hilum.adaptation.self_training import PENALTY, TargetRidge
from hilum.adaptation.shares import estimate_prevalence, offset_for
from hilum.probability import softmax


@pytest.mark.parametrize("shares", [[0.3, 0.7], [0.5, 0.1, 0.4], [0.6, 0, 0.4], [0, 1]])
def test_the_offset_gives_each_class_its_share_of_answers(shares):
    logits = np.random.default_rng(0).normal(size=(200, len(shares))) + 9 * np.arange(len(shares))
    answers = (logits + offset_for(logits, np.array(shares))).argmax(axis=1)
    assert np.bincount(answers, minlength=len(shares)) / 200 == pytest.approx(shares, abs=0.011)


def test_another_prevalence_is_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(np.where(random.random(4000) < 0.1, 1, -1))
    probabilities = softmax(np.column_stack([-scores, scores]))
    assert estimate_prevalence(probabilities, np.full(2, 0.5))[1] == pytest.approx(0.1, abs=0.02)


def test_held_out_estimates_equal_a_refit_without_the_patient():
    random = np.random.default_rng(0)
    features, targets, groups = (
        random.normal(size=(12, 30)),
        random.normal(size=(12, 2)),
        np.arange(12) // 3,
    )
    design = (features - features.mean(axis=0)) / features.std(axis=0) / np.sqrt(30)

    def refit(cases):
        gram = design[cases].T @ design[cases] + PENALTY * np.eye(30)
        return design @ np.linalg.solve(gram, design[cases].T @ targets[cases])

    ridge = TargetRidge(features, groups)
    assert ridge.held_out(targets)[groups == 1] == pytest.approx(refit(groups != 1)[groups == 1])
    assert ridge.head(targets)(features) == pytest.approx(refit(groups >= 0))
