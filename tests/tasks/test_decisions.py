import numpy as np
import pytest

from hilum.errors import HilumError
from hilum.model.scorer import fit_calibration
from hilum.probability import softmax
from hilum.tasks.classes import Classes
from hilum.tasks.conformal import Conformal
from hilum.tasks.operating_point import OperatingPoint
from hilum.tasks.prevalence import at_prevalence, prevalence_by_class

TASK = Classes(label="label", classes=("ill", "well"), positive="ill")


def drawn(cases, seed, shares=(0.7, 0.2, 0.1)):
    """Labels, and their true probabilities given a noisy score."""
    random = np.random.default_rng(seed)
    labels = random.choice(len(shares), cases, p=shares)
    scores = np.eye(len(shares))[labels] + random.normal(size=(cases, len(shares)))
    return labels, softmax(scores + np.log(shares))


@pytest.mark.parametrize("coverage", [0.8, 0.9, 0.95])
def test_sets_cover_each_class(coverage):
    labels, probabilities = drawn(20_000, 0)
    conformal = Conformal.fit(probabilities, labels, np.arange(len(labels)))
    labels, probabilities = drawn(20_000, 1)
    sets = conformal.sets(probabilities, coverage)
    assert sets.any(axis=1).all()
    for label in range(3):
        assert sets[labels == label, label].mean() == pytest.approx(coverage, abs=0.025)


def test_a_class_with_too_few_patients_for_the_coverage_is_always_in_the_set():
    labels, probabilities = drawn(500, 0)
    groups = np.where(labels == 2, np.arange(500) % 6, 10 + np.arange(500))
    assert Conformal.fit(probabilities, labels, groups).sets(probabilities, 0.9)[:, 2].all()


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_an_operating_point_just_reaches_its_rate(measure):
    labels, probabilities = drawn(2000, 0, (0.3, 0.7))
    point = OperatingPoint(measure=measure, wanted=0.95, positive=0).fitted(probabilities, labels)
    own = labels == (0 if measure == "sensitivity" else 1)
    assert 0.95 <= (point.decide(probabilities) == labels)[own].mean() < 0.955


def test_prevalence_follows_bayes_rule():
    trained = np.array([0.5, 0.5])
    corrected = at_prevalence(
        np.array([[0.9, 0.1]]), trained, prevalence_by_class(0.1, TASK.question, trained)
    )
    np.testing.assert_allclose(corrected, [[0.5, 0.5]])


@pytest.mark.parametrize("prevalence", [0, 12, {"ill": 0.7, "well": 0.7}, {"other": 0.1}])
def test_an_impossible_prevalence_is_refused(prevalence):
    with pytest.raises(HilumError, match="--prevalence"):
        prevalence_by_class(prevalence, TASK.question, np.array([0.5, 0.5]))


def test_calibration_undoes_overconfidence_and_bias():
    labels, truth = drawn(20_000, 0)
    logits = 3 * np.log(truth) + [0, 2, -1]
    calibration = fit_calibration(
        Classes(label="y", classes=("a", "b", "c")), logits, labels[:, None], np.arange(len(labels))
    )
    assert np.abs(softmax(calibration(logits[None])) - truth).mean() < 0.01
