from itertools import pairwise

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from hilum.evaluation.curves import curves


def calibrated(cases, seed=0):
    random = np.random.default_rng(seed)
    scores = random.random(cases)
    return random.random(cases) < scores, scores


def test_curves_agree_with_the_cases():
    truth, scores = calibrated(5000)
    drawn = curves(truth, scores, np.arange(5000))
    area = np.trapezoid(drawn["roc"]["y"], drawn["roc"]["x"])
    assert area == pytest.approx(roc_auc_score(truth, scores), abs=0.002)
    assert drawn["calibration"]["y"] == pytest.approx(drawn["calibration"]["x"], abs=0.06)
    assert drawn["precision_recall"]["y"][-1] == pytest.approx(truth.mean(), abs=1e-3)
    assert len(drawn["decision"]["x"]) > 40
    for threshold, benefit in zip(drawn["decision"]["x"], drawn["decision"]["y"], strict=True):
        acted, odds = scores >= threshold, threshold / (1 - threshold)
        expected = (acted & truth).mean() - odds * (acted & ~truth).mean()
        assert benefit == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("seed", range(10))
def test_every_step_of_a_curve_rests_on_five_patients(seed):
    truth, scores = calibrated(90, seed)
    order = np.argsort(-scores)
    truth, scores, groups = truth[order], scores[order], np.arange(90) // 3
    drawn = curves(truth, scores, groups)
    roc = np.array(drawn["roc"]["x"]) * (~truth).sum() + np.array(drawn["roc"]["y"]) * truth.sum()
    decision = [0, 90, *((scores >= threshold).sum() for threshold in drawn["decision"]["x"])]
    for cuts in (roc.round().astype(int), np.unique(decision)):
        assert len(cuts) > 2
        assert min(len(set(groups[start:end])) for start, end in pairwise(cuts)) >= 5


def test_nothing_is_drawn_for_one_class_or_four_patients():
    truth, scores = calibrated(40)
    assert curves(np.ones(40, dtype=bool), scores, np.arange(40)) is None
    assert curves(truth, scores, np.arange(40) % 4) is None
