"""The metrics of simulated cases, against the values that reference/make.R stored from R."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hilum.stats.class_metrics import class_metrics
from hilum.stats.finding_metrics import both_sides
from hilum.stats.resampling import Sample
from hilum.stats.risk_metrics import CalibrationSlope, net_benefit
from hilum.stats.scorecard import Scorecard
from hilum.stats.survival_metrics import SurvivalScorecard

FOLDER = Path(__file__).parent / "reference"
CASES = dict(iter(pd.read_csv(FOLDER / "cases.csv").groupby("set")))
FROM_R = {
    name: dict(zip(rows.metric, rows.value, strict=True))
    for name, rows in pd.read_csv(FOLDER / "metrics.csv").groupby("set")
}
TIMED = [name for name in FROM_R if "horizon" in FROM_R[name]]
TOLERANCE = 1e-5


@pytest.mark.parametrize("name", [name for name in FROM_R if name not in TIMED])
def test_two_classes(name):
    truth, risks = CASES[name].event.to_numpy() == 1, CASES[name].risk.to_numpy()
    card, ones = Scorecard(truth, both_sides(risks), None, 1), np.ones((len(truth), 1))
    metrics = class_metrics(card, Sample(np.arange(len(truth))), ("no", "yes"))
    found = {key: metrics[key]["value"] for key in FROM_R[name].keys() & metrics.keys()}
    found |= {f"net_benefit@{t}": net_benefit(truth, risks >= t, t, ones)[0] for t in (0.1, 0.3)}
    assert found == pytest.approx(FROM_R[name], abs=TOLERANCE)
    paired_slope = CalibrationSlope(truth, risks, ones[:, 0])(ones)[0]
    assert paired_slope == pytest.approx(FROM_R[name]["calibration_slope"], abs=TOLERANCE)


@pytest.mark.parametrize("name", TIMED)
def test_censored_times(name):
    cases, expected = CASES[name], dict(FROM_R[name])
    horizon, end, risks = expected.pop("horizon"), expected.pop("end"), cases.risk.to_numpy()
    card = SurvivalScorecard(cases.time.to_numpy(), cases.event.to_numpy() == 1, risks)
    metrics = card.metrics({horizon: risks}, end, Sample(np.arange(len(cases))))
    [by_horizon] = metrics["horizons"].values()
    found = {key: (by_horizon | metrics)[key]["value"] for key in expected}
    assert found == pytest.approx(expected, abs=TOLERANCE)


def test_follow_up_that_ends_at_the_horizon_is_complete():
    """R has no value here, since it counts only the cases that are followed beyond the horizon."""
    cases = CASES["tied times"]
    events, risks = cases.time.to_numpy() < 7, cases.risk.to_numpy()
    card = SurvivalScorecard(np.where(events, cases.time, 7), events, risks)
    metrics = card.metrics({7: risks}, 7, Sample(np.arange(len(cases))))
    assert metrics["horizons"]["7"]["brier"]["value"] == pytest.approx(
        np.mean((risks - events) ** 2)
    )
