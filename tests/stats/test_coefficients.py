import numpy as np
import pytest
from scipy.optimize import minimize

from hilum.stats.coefficients import cox, linear, logistic
from hilum.stats.smooth_calibration import smooth_calibration


def test_a_two_by_two_table_gives_woolfs_interval():
    counts = [30, 20, 10, 40]
    exposed, ill = np.repeat([1, 1, 0, 0], counts), np.repeat([True, False, True, False], counts)
    fit = logistic(np.c_[exposed, np.ones(100)], ill, np.arange(100))
    value, low, high = fit.intervals(np.eye(2))[:, 0]
    assert np.exp(value) == pytest.approx(6, rel=1e-5)
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(sum(1 / n for n in counts)), rel=0.01)


@pytest.mark.parametrize("kind", ["logistic", "linear", "cox"])
def test_copies_of_a_patient_do_not_narrow_the_interval(kind):
    random = np.random.default_rng(0)
    x = random.normal(size=(300, 2))
    y, events = x[:, 0] + random.normal(size=300), random.random(300) < 0.7
    design = np.c_[x, np.ones(300)]

    def fitted(rows):
        if kind == "cox":
            return cox(x[rows], np.exp(-y[rows]), events[rows], rows)
        return (
            logistic(design[rows], y[rows] > 0, rows)
            if kind == "logistic"
            else linear(design[rows], y[rows], rows)
        )

    once, thrice = fitted(np.arange(300)), fitted(np.arange(900) % 300)
    assert thrice.values == pytest.approx(once.values, abs=1e-5)
    assert thrice.covariance == pytest.approx(once.covariance, abs=1e-6)
    assert np.diag(thrice.model_covariance) == pytest.approx(np.diag(once.covariance) / 3, rel=0.4)


def test_cox_maximises_breslows_likelihood_and_its_sandwich_is_the_jackknifes():
    random = np.random.default_rng(1)
    x = random.normal(size=(150, 2))
    times = np.ceil(5 * random.exponential(np.exp(-x[:, 0])))
    events, groups = random.random(150) < 0.7, np.arange(150) // 2

    def loss(values):
        logs = x @ values
        return -sum(
            logs[k] - np.log(np.exp(logs[times >= times[k]]).sum()) for k in np.flatnonzero(events)
        )

    fit = cox(x, times, events, groups)
    assert fit.values == pytest.approx(minimize(loss, [0, 0]).x, abs=1e-4)
    masks = (groups != each for each in range(75))
    without = np.array([cox(x[m], times[m], events[m], groups[m]).values for m in masks])
    assert np.sqrt(np.diag(fit.covariance)) == pytest.approx(
        without.std(axis=0) * 74**0.5, rel=0.12
    )


def test_separation_gives_an_interval_too_wide_to_print():
    x = np.repeat([0, 1], 20)
    fit = logistic(np.c_[x, np.ones(40)], (x == 1) | (np.arange(40) < 5), np.arange(40))
    assert np.ptp(fit.intervals(np.eye(2))[:, 0]) > 100


def test_the_smooth_curve_follows_a_known_miscalibration_and_omits_the_extremes():
    random = np.random.default_rng(0)
    risks = random.uniform(0.05, 0.95, 4000)
    truth = random.random(4000) < risks**2
    curve = smooth_calibration(truth, risks, np.arange(4000), np.ones(4000))
    assert curve["y"] == pytest.approx(curve["x"] ** 2, abs=0.035)
    assert np.mean((curve["low"] < curve["x"] ** 2) & (curve["x"] ** 2 < curve["high"])) > 0.8
    assert curve["x"][[0, -1]] == pytest.approx(np.sort(risks)[[4, -5]])
    assert smooth_calibration(truth, risks, np.arange(4000) % 9, np.ones(4000)) is None
