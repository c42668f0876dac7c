"""The expected counts are those of pmsampsize and pmvalsampsize for their documented examples."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from hilum.stats import sample_size as riley

QUANTILES = (np.arange(20_000) + 0.5) / 20_000


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ((24, 0.288, 0.174), [623, 662, 221]),
        ((24, 0.55, 0.174), [255, 532, 221]),
        ((36, 0.288, 0.174), [934, 992, 221]),
        ((24, 0.288, 0.25), [623, 590, 289]),
    ],
)
def test_binary_development(inputs, expected):
    assert list(riley.binary_development(*inputs).values()) == expected


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [((25, 0.2), [918, 401, 259]), ((25, 0.3), [574, 351, 259]), ((100, 0.5), [1264, 1001, 334])],
)
def test_continuous_development(inputs, expected):
    assert list(riley.continuous_development(*inputs).values()) == expected


@pytest.mark.parametrize(
    ("inputs", "expected"),
    [
        ((25, 0.051, 0.065), [4286, 866]),
        ((25, 0.065, 0.065), [3335, 859]),
        ((25, 0.051, 0.1), [4286, 731]),
    ],
)
def test_survival_development(inputs, expected):
    found = riley.survival_development(*inputs, follow_up=2.07, horizon=2)
    assert [found["shrinkage"], found["optimism"]] == pytest.approx(expected, abs=1)
    rate = inputs[2]
    ends = rate + np.array([-1.96, 1.96]) * np.sqrt(rate / (found["risk"] * 2.07))
    assert np.ptp(np.exp(-2 * ends)) / 2 == pytest.approx(0.05, abs=0.001)


@pytest.mark.parametrize(
    ("log_odds", "slope"),
    [
        (stats.norm(-5, 2.5).ppf(QUANTILES), 4501),
        (logit(stats.beta(0.5, 0.5).ppf(QUANTILES)), 1641),
    ],
)
def test_binary_validation(log_odds, slope):
    """The package steps through standard errors, and takes its slope from 1,000 random draws."""
    found = riley.binary_validation(0.018, 0.8, log_odds, ratio_width=1)
    assert [found["ratio"], found["auroc"]] == pytest.approx([905, 4252], rel=0.002)
    assert found["slope"] == pytest.approx(slope, rel=0.05)


def test_continuous_validation_gives_the_widths_it_aims_at():
    found, random = riley.continuous_validation(0.5), np.random.default_rng(0)

    def spread(patients, statistic):
        predicted, noise = random.normal(size=(2, 2000, patients))
        return 3.92 * statistic(predicted, predicted + noise).std()

    def r2(x, y):
        return (x * y).sum(1) ** 2 / (x * x).sum(1) / (y * y).sum(1)

    assert spread(found["r2"], r2) == pytest.approx(0.1, rel=0.05)
    slope = spread(found["slope"], lambda x, y: (x * y).sum(1) / (x * x).sum(1))
    assert slope == pytest.approx(0.2, rel=0.05)


def test_r2_from_auroc_is_that_of_a_simulated_model():
    random = np.random.default_rng(0)
    ill, distance = random.random(400_000) < 0.2, np.sqrt(2) * stats.norm.ppf(0.8)
    risk = expit(logit(0.2) + distance * (random.normal(distance * ill) - distance / 2))
    gain = np.log(np.where(ill, risk / 0.2, (1 - risk) / 0.8)).mean()
    assert riley.r2_from_auroc(0.8, 0.2) == pytest.approx(1 - np.exp(-2 * gain), abs=0.003)


def test_r2_from_c_index_follows_the_papers_steps():
    d = 5.5 * 0.19 + 10.26 * 0.19**3
    royston = (np.pi / 8 * d**2) / (np.pi**2 / 6 + np.pi / 8 * d**2)
    oquigley = -(np.pi**2 / 6) * royston / ((1 - np.pi**2 / 6) * royston - 1)
    ratio = -161 * np.log(1 - oquigley)
    assert riley.r2_from_c_index(0.69, 161 / 1200) == pytest.approx(1 - np.exp(-ratio / 1200))
