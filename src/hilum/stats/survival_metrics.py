"""The metrics and curves of a time to an event, with 95% intervals from resampling patients."""

from typing import Any

import numpy as np

from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.record import Record
from hilum.stats.auroc_interval import interval_of
from hilum.stats.censoring import Concordance, KaplanMeier, c_index, closing_time, event_by
from hilum.stats.resampling import Counts, Interval, Sample, headcount, percentile_interval
from hilum.stats.weighted import Calibration, Ranking, ratio

RISK_GROUPS = "Low risk", "Middle risk", "High risk"
CALIBRATION_BINS = 10
PATIENTS_PER_BIN = 40
CURVE_STEPS = 40


class HorizonMetrics(Counts):
    """Cases are weighted by the inverse chance of being followed so long (Graf et al., 1999)."""

    auroc: Interval
    brier: Interval
    observed_over_expected: Interval
    class_patients: list[int]
    """Free of the event by then, and with it. `cases` and `patients` count the latter."""


class SurvivalMetrics(Counts):
    c_index: Interval
    """Harrell's."""
    uno_c: Interval
    horizons: dict[str, HorizonMetrics]
    class_patients: list[int]
    """With the event, and in all."""


class SurvivalScorecard:
    def __init__(self, times: np.ndarray, events: np.ndarray, risks: np.ndarray) -> None:
        self.times, self.events, self.risks = times, events, risks
        self._concordance = Concordance(times, events, risks)

    def headline(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        return {"c_index": c_index(self._concordance(weights), weights[self.events])}

    def metrics(self, by_horizon: dict[float, np.ndarray], end: float, sample: Sample) -> Record:
        """`by_horizon` holds the predicted risks. Uno's C counts the events up to `end`."""
        times, events = self.times, self.events
        curve = KaplanMeier(times, events)
        closing = {horizon: closing_time(horizon, times, events) for horizon in by_horizon}
        outcomes = {horizon: event_by(until, times, events) for horizon, until in closing.items()}

        def statistic(weights: np.ndarray) -> dict[Any, np.ndarray]:
            def weighted(cases: np.ndarray, until: float, power: int = 1) -> np.ndarray:
                followed = curve.uncensored(weights, np.minimum(times, until)) ** power
                return np.nan_to_num(ratio(weights * cases[:, None], followed))

            pairs = self._concordance(weights)
            found: dict[Any, np.ndarray] = {
                "c_index": c_index(pairs, weights[events]),
                "uno_c": c_index(pairs, weighted(times <= end, end, 2)[events]),
            }
            for horizon, risks in by_horizon.items():
                had = outcomes[horizon] == 1
                known = weighted(~np.isnan(outcomes[horizon]), closing[horizon])
                # With no one followed to the horizon, nothing is known of the rest.
                defined = np.where(weights[outcomes[horizon] == 0].sum(axis=0) > 0, 1, np.nan)
                found["auroc", horizon] = Ranking(had, risks).auroc(known)
                found["brier", horizon] = Calibration(had, risks).brier(known) * defined
                found["ratio", horizon] = ratio(had @ known, risks @ weights) * defined
            return found

        draws, groups = sample.draws(statistic), sample.groups
        horizons = {}
        for horizon, outcome in outcomes.items():
            sides = [count_patients(groups[outcome == side]) for side in (0, 1)]
            horizons[f"{horizon:.12g}"] = HorizonMetrics(
                auroc=interval_of("auroc", draws["auroc", horizon], sides),
                brier=percentile_interval(draws["brier", horizon]),
                observed_over_expected=percentile_interval(draws["ratio", horizon]),
                class_patients=sides,
                **headcount(groups[outcome == 1]),
            )
        sides = [count_patients(groups[events]), count_patients(groups)]
        return SurvivalMetrics(
            c_index=interval_of("c_index", draws["c_index"], sides),
            uno_c=interval_of("uno_c", draws["uno_c"], sides),
            horizons=horizons,
            class_patients=sides,
            **headcount(groups),
        )

    def calibration(
        self, horizon: float, risks: np.ndarray, groups: np.ndarray
    ) -> dict[str, list[float]]:
        """Mean predicted against Kaplan-Meier risk, in bins of like risk."""
        bins = int(np.clip(count_patients(groups) // PATIENTS_PER_BIN, 2, CALIBRATION_BINS))
        points = [
            (risks[cases].mean(), 1 - self._survival(cases, np.array([horizon]))[0])
            for cases in np.array_split(np.argsort(risks, kind="stable"), bins)
            if enough_patients(groups[cases]) and self.times[cases].max() >= horizon
        ]
        x, y = np.reshape(points, (-1, 2)).T.round(3).tolist()
        return {"x": x, "y": y}

    def kaplan_meier(self, ticks: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        """By third of the risk score. A step of a curve rests on five patients' events."""
        grid, curves = np.linspace(0, ticks[-1], CURVE_STEPS + 1), {}
        thirds = np.array_split(np.argsort(self.risks, kind="stable"), len(RISK_GROUPS))
        for name, cases in zip(RISK_GROUPS, thirds, strict=True):
            if not enough_patients(groups[cases]):
                continue
            times, events, patients = self.times[cases], self.events[cases], groups[cases]
            steps, since = [0.0], -np.inf
            for time in grid[1:]:
                if (
                    count_patients(patients[events & (times > since) & (times <= time)])
                    >= MIN_PATIENTS
                ):
                    steps.append(since := time)
            heights = [1.0, *self._survival(cases, np.array(steps[1:])).round(3).tolist()]
            # It runs on while five are at risk, or a group with few events would have no curve.
            end = max(time for time in grid if enough_patients(patients[times >= time]))
            curves[name] = {
                "x": [*steps, max(end, steps[-1])],
                "y": [*heights, heights[-1]],
                "at_risk": [count_patients(patients[times >= tick]) for tick in ticks],
            }
        return {"ticks": ticks.tolist(), "groups": curves}

    def _survival(self, cases: np.ndarray, at: np.ndarray) -> np.ndarray:
        curve = KaplanMeier(self.times[cases], self.events[cases])
        return curve.survival(np.ones((len(cases), 1)), at)[:, 0]
