"""Short, seeded runs of the simulations in `python -m benchmarks intervals`."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression

from benchmarks.quality import intervals as simulated
from benchmarks.quality.intervals import THREE, TWO, covered
from hilum.stats.class_metrics import auroc
from hilum.stats.resampling import Sample
from hilum.tasks.operating_point import OperatingPoint


@pytest.fixture(autouse=True)
def fewer_resamples(monkeypatch):
    monkeypatch.setattr("hilum.stats.resampling.MOST_RESAMPLES", 200)


def generators(runs):
    return map(np.random.default_rng, range(runs))


def scored(task, labels, probabilities, groups):
    return task.metrics(labels[:, None], probabilities, None, Sample(groups))


def area(task, labels, probabilities, groups):
    return task.headline(labels[:, None], probabilities, None, Sample(groups))["auroc"]


@pytest.mark.parametrize(
    ("truth", "rows", "widest"), [(0.7, 1, 0.33), (0.95, 1, 0.17), (0.9, 3, 0.27)]
)
def test_auroc_is_covered_with_fourteen_positive_patients(truth, rows, widest):
    samples = (simulated.two_classes(each, truth, (86, 14), rows) for each in generators(300))
    found = covered([area(TWO, *sample) for sample in samples], truth)
    assert found["Coverage"] >= 0.93
    assert found["Width"] < widest


def test_the_mean_auroc_of_three_classes_is_covered():
    truth = auroc(*simulated.three_classes(np.random.default_rng(0), 1.5, (30_000,) * 3, 1)[:2])
    samples = (simulated.three_classes(each, 1.5, (50, 36, 14), 1) for each in generators(200))
    found = covered([area(THREE, *sample) for sample in samples], truth)
    assert found["Coverage"] >= 0.93
    assert found["Width"] < 0.12


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
@pytest.mark.parametrize(("patients", "rows"), [(14, 1), (14, 4), (50, 1)])
def test_a_threshold_meets_its_rate_on_average(measure, patients, rows):
    assert 0.893 < simulated.rate_met(measure, 0.9, patients, rows, 500).mean() < 0.925


def test_one_patients_many_cases_do_not_set_the_threshold():
    risks = np.r_[np.linspace(0.1, 0.6, 19), np.full(500, 0.9)]
    point = OperatingPoint(measure="sensitivity", wanted=0.9, positive=1)
    fitted = point.fitted(np.c_[1 - risks, risks], np.ones(519), np.arange(519).clip(max=19))
    assert risks[1] < fitted.threshold < risks[2]


@pytest.mark.parametrize("measure", ["sensitivity", "specificity"])
def test_scores_tied_at_the_threshold_fall_on_the_safe_side(measure):
    labels, tied = np.arange(100) % 2, np.full((100, 2), 0.5)
    point = OperatingPoint(measure=measure, wanted=0.9, positive=1).fitted(tied, labels)
    assert (point.decide(tied) == (measure == "sensitivity")).all()


@pytest.mark.parametrize(("slope", "error", "bias"), [(1, 0, 0.035), (0.6, 0.077, 0.015)])
def test_calibration_is_estimated_and_covered(slope, error, bias):
    """Without debiasing, the errors would be about 0.07 and 0.11."""
    found = [
        scored(TWO, *simulated.miscalibrated(each, 200, 1, slope, 0)) for each in generators(100)
    ]
    errors = covered([each["calibration_error"] for each in found], error)
    assert errors["Mean"] == pytest.approx(error, abs=bias)
    assert errors["Coverage"] >= 0.92
    assert covered([each["calibration_slope"] for each in found], slope)["Coverage"] >= 0.9


def test_slope_and_intercept_match_other_solvers():
    labels, probabilities, groups = simulated.miscalibrated(
        np.random.default_rng(0), 300, 2, 0.6, -1
    )
    found, stated = scored(TWO, labels, probabilities, groups), logit(probabilities[:, 1])
    fit = LogisticRegression(C=1e12, tol=1e-10).fit(stated[:, None], labels)
    expected = {
        "calibration_slope": fit.coef_[0, 0],
        "calibration_intercept": brentq(lambda k: (expit(stated + k) - labels).sum(), -9, 9),
        "observed_over_expected": labels.sum() / probabilities[:, 1].sum(),
    }
    assert {name: found[name]["value"] for name in expected} == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize(
    "risks", [[0.3] * 8, [0.1, 0.2, 0.3, 0.4, 0.4, 0.7, 0.8, 0.9], [0] * 4 + [1] * 4]
)
def test_no_slope_is_given_where_none_fits(risks):
    risks = np.array(risks, float)
    found = scored(TWO, np.arange(8) // 4, np.c_[1 - risks, risks], np.arange(8))
    assert found["calibration_slope"]["value"] is None
    assert found["observed_over_expected"]["value"] == pytest.approx(4 / risks.sum())
