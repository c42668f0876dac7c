"""The reference values are those of lifelines and scikit-survival for the same seeded cases."""

import numpy as np
import pytest

from hilum.stats.censoring import Concordance, KaplanMeier, c_index
from hilum.stats.resampling import Sample
from hilum.stats.survival_metrics import SurvivalScorecard

random = np.random.default_rng(0)
SCORE = random.normal(size=300).round(1)
EVENT_AT, CENSORED_AT = random.exponential(np.exp(-SCORE)), random.exponential(2, 300)
TIMES, EVENTS = np.minimum(EVENT_AT, CENSORED_AT), EVENT_AT <= CENSORED_AT
RISK = 1 / (1 + np.exp(-SCORE))
ONCE = np.ones((300, 1))


def test_the_metrics_are_those_of_lifelines_and_scikit_survival():
    found = SurvivalScorecard(TIMES, EVENTS, RISK).metrics({1: RISK}, 2, Sample(np.arange(300)))
    at_one = found["horizons"]["1"]
    values = [each["value"] for each in (found.c_index, found.uno_c, at_one.auroc, at_one.brier)]
    assert values == pytest.approx([0.7391297, 0.7332950, 0.8495823, 0.1734520], abs=1e-6)
    assert found.c_index.low < found.c_index.value < found.c_index.high
    assert KaplanMeier(TIMES, EVENTS).survival(ONCE, [1])[0, 0] == pytest.approx(
        0.3991896, abs=1e-6
    )
    tied = SurvivalScorecard(np.ceil(TIMES * 4), EVENTS, RISK).headline(ONCE)["c_index"]
    assert tied[0] == pytest.approx(0.7648740, abs=1e-6)


@pytest.mark.parametrize("count", [2, 7, 16, 33, 100])
def test_weighted_concordance_is_that_of_all_pairs(count):
    random = np.random.default_rng(count)
    times, risks = random.integers(0, 6, (2, count))
    events, weights = random.random(count) < 0.6, random.integers(0, 4, (count, 3)) + 0.5
    outlasts = (times > times[:, None]) | ((times == times[:, None]) & ~events)
    comparable = events[:, None] & outlasts
    right = comparable * (np.sign(risks[:, None] - risks) + 1) / 2
    with np.errstate(invalid="ignore"):
        expected = [each @ right @ each / (each @ comparable @ each) for each in weights.T]
    found = c_index(Concordance(times, events, risks)(weights), weights[events])
    np.testing.assert_allclose(found, expected)


def test_follow_up_that_ends_at_the_horizon_counts_as_free_of_the_event():
    times, events = np.minimum(EVENT_AT, 1), EVENT_AT <= 1
    found = SurvivalScorecard(times, events, RISK).metrics({1: RISK}, 1, Sample(np.arange(300)))
    assert found["horizons"]["1"].brier.value == pytest.approx(np.mean((RISK - events) ** 2))


def test_a_step_of_a_curve_rests_on_five_patients():
    card = SurvivalScorecard(TIMES, EVENTS, RISK)
    curves = card.kaplan_meier(np.arange(4), np.arange(300))["groups"]
    assert [curve["at_risk"][0] for curve in curves.values()] == [100] * 3
    for curve in curves.values():
        assert (np.diff(curve["y"][:-1]) <= -0.049).all()
    assert curves["High risk"]["y"][-1] < curves["Low risk"]["y"][-1]
