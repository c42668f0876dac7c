"""Paired gaps in discrimination, calibration and net benefit between two ways to predict."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.evaluation.curves import curves
from hilum.evaluation.outcomes import Outcome, outcomes_of
from hilum.evaluation.paired import paired
from hilum.evaluation.repeats import over_repeats
from hilum.evaluation.wording import LOWER_IS_BETTER, METRIC_NAMES
from hilum.privacy import count_patients
from hilum.record import Record
from hilum.stats.auroc_interval import auroc_interval, balanced_size, interval_of
from hilum.stats.censoring import Concordance, c_index
from hilum.stats.class_metrics import patients_in
from hilum.stats.regression_metrics import errors
from hilum.stats.resampling import Interval, percentile_interval
from hilum.stats.risk_metrics import (
    CalibrationSlope,
    net_benefit,
    usual_thresholds,
    weighted_slope,
)
from hilum.stats.weighted import Calibration, Ranking, mean_of_defined, ratio
from hilum.tasks.classes import Classes
from hilum.tasks.survival import Survival

NET_BENEFIT = "net_benefit"
_ERRORS = (*LOWER_IS_BETTER, "brier", "grade_error")
_BEST_BETWEEN_THE_ENDS = ("calibration_slope", "bias")


class Measure(NamedTuple):
    metric: str
    outcome: str | None = None
    """None for the task as a whole, and for the only outcome of two classes."""
    threshold: float | None = None

    @property
    def key(self) -> str:
        at = f"@{self.threshold:g}" if self.threshold else ""
        return self.metric + at + (f":{self.outcome}" if self.outcome else "")

    @property
    def title(self) -> str:
        name = METRIC_NAMES.get(self.metric) or f"Net benefit at {self.threshold:g}"
        return f"{name}, {self.outcome}" if self.outcome else name


Statistic = Callable[[np.ndarray], dict[Measure, np.ndarray]]


class Gap(Record):
    name: str
    metric: str
    outcome: str | None
    threshold: float | None
    own: Interval
    other: Interval
    difference: Interval
    """`own` less `other`, on the same resamples of patients."""
    favours: Literal["own", "other", "neither"] | None
    """By the interval. None without one, or where neither higher nor lower is better."""


class Measures:
    """Makes statistics for one set of cases. A list of arrays has one for each of `outcomes`."""

    def __init__(self, cohort: Cohort, thresholds: Sequence[float] = ()) -> None:
        self.cohort, self.outcomes = cohort, outcomes_of(cohort)
        only = len(self.outcomes) == 1 and not isinstance(cohort.task, Survival)
        self._by_name = {None if only else each.name: each for each in self.outcomes}
        self._thresholds = {
            name: sorted(set(thresholds)) or usual_thresholds(each.prevalence)
            for name, each in self._by_name.items()
        }
        self.fewest: dict[Measure, int] = {}
        """The patients in the smallest group that a measure rests on."""

    def concordance(self, metric: str, scores: np.ndarray) -> Statistic:
        """A higher score goes with a sooner event, or with a higher grade or number."""
        labels = self.cohort.labels
        timed = isinstance(self.cohort.task, Survival)
        events = labels[:, 1] == 1 if timed else np.ones(len(labels), bool)
        pairs = Concordance(labels[:, 0] * (1 if timed else -1), events, scores)
        return lambda weights: {Measure(metric): c_index(pairs(weights), weights[events])}

    def aurocs(self, scores: Sequence[np.ndarray]) -> Statistic:
        def make(outcome: Outcome, own: np.ndarray) -> dict[str, Any]:
            return {"auroc": Ranking(outcome.truth, own).auroc}

        return self._each(make, scores)

    def calibration(self, risks: Sequence[np.ndarray]) -> Statistic:
        def make(outcome: Outcome, own: np.ndarray) -> dict[str, Any]:
            return {
                "brier": Calibration(outcome.truth, own).brier,
                "calibration_slope": CalibrationSlope(outcome.truth, own, outcome.base),
            }

        return self._with_mean("brier", self._each(make, risks))

    def rates(self, answers: Sequence[np.ndarray]) -> Statistic:
        def make(outcome: Outcome, answered: np.ndarray) -> dict[str, Any]:
            def right(side: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
                correct = side & (answered == outcome.truth)
                return lambda weights: ratio(correct @ weights, side @ weights)

            found, cleared = right(outcome.truth), right(~outcome.truth)
            return {
                "balanced_accuracy": lambda weights: (found(weights) + cleared(weights)) / 2,
                "sensitivity": found,
                "specificity": cleared,
            }

        return self._with_mean("balanced_accuracy", self._each(make, answers))

    def benefit(self, risks: Sequence[np.ndarray]) -> Statistic:
        """Yes-or-no answers serve as risks of 1 and 0."""
        acting: dict[str | None, dict[float, np.ndarray]] = {}
        for name, own in zip(self._by_name, risks, strict=True):
            acting[name] = {each: own >= each for each in self._thresholds[name]}
            for threshold, acted_on in acting[name].items():
                sides = [count_patients(self.cohort.groups[side]) for side in (acted_on, ~acted_on)]
                measure = Measure(NET_BENEFIT, name, threshold)
                self.fewest[measure] = min(filter(None, [*sides, self.fewest.get(measure)]))

        def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
            found = {}
            for name, outcome in self._by_name.items():
                own = outcome.weighted(weights)
                for threshold, acted_on in acting[name].items():
                    benefit = net_benefit(outcome.truth, acted_on, threshold, own)
                    found[Measure(NET_BENEFIT, name, threshold)] = benefit
            return found

        return statistic

    def errors(self, predicted: np.ndarray) -> Statistic:
        truth = self.cohort.labels[:, 0]
        return lambda weights: {
            **{Measure(name): each for name, each in errors(truth, predicted, weights).items()},
            Measure("calibration_slope"): weighted_slope(predicted, truth, weights),
        }

    def curves(self, scores: Sequence[np.ndarray]) -> dict[str, Any]:
        drawn = {}
        for outcome, own in zip(self.outcomes, scores, strict=True):
            known, groups = outcome.base > 0, self.cohort.groups
            drawn[outcome.name] = curves(
                outcome.truth[known], own[known], groups[known], outcome.base[known]
            )
        return {name: each for name, each in drawn.items() if each}

    def gaps(
        self, own: Sequence[Statistic], other: Sequence[Statistic], seed: int
    ) -> dict[str, Gap]:
        """Each side has a statistic for each of its seeds."""
        found = paired(own, other, self.cohort.groups, seed)
        overall_first = sorted(found, key=self._place)
        return {
            measure.key: Gap(
                name=measure.title,
                metric=measure.metric,
                outcome=measure.outcome,
                threshold=measure.threshold,
                own=self._interval(measure, found[measure].own),
                other=self._interval(measure, found[measure].other),
                difference=found[measure].difference,
                favours=_favoured(measure.metric, found[measure].difference),
            )
            for measure in overall_first
        }

    def fewest_patients(self, gap: Gap) -> int:
        """In the smallest group that it rests on: a side of its outcome, or of its threshold."""
        cohort, measure = self.cohort, Measure(gap.metric, gap.outcome, gap.threshold)
        if outcome := self._by_name.get(measure.outcome):
            truth = outcome.truth
            sides = [count_patients(cohort.groups[outcome.known & at]) for at in (truth, ~truth)]
        else:
            sides = sorted(self._class_patients)[-2:]
        return min(*sides, self.fewest.get(measure, len(cohort)))

    @property
    def _class_patients(self) -> list[int]:
        cohort, task = self.cohort, self.cohort.task
        if isinstance(task, Classes):
            return patients_in(cohort.class_indices, cohort.groups, task.outputs).tolist()
        return task.counts(cohort.labels, cohort.groups)["class_patients"]

    def _place(self, measure: Measure) -> int:
        return [None, *self._by_name].index(measure.outcome)

    def _interval(self, measure: Measure, draws: np.ndarray) -> Interval:
        cohort, outcome = self.cohort, self._by_name.get(measure.outcome)
        if measure.metric == "auroc":
            if outcome is None:
                return percentile_interval(draws)
            known = outcome.known
            return auroc_interval(
                draws, balanced_size([outcome.truth[known]], cohort.groups[known])
            )
        if measure.metric == "c_index":
            return interval_of(measure.metric, draws, self._class_patients)
        return percentile_interval(draws)

    def _each(
        self, make: Callable[[Outcome, np.ndarray], dict[str, Any]], values: Sequence[np.ndarray]
    ) -> Statistic:
        """`make` gives, by metric, a function of the outcome's weights."""
        pairs = zip(self._by_name.items(), values, strict=True)
        made = {name: make(outcome, own) for (name, outcome), own in pairs}

        def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
            found: dict[Measure, np.ndarray] = {}
            for name, metrics in made.items():
                own = self._by_name[name].weighted(weights)
                found |= {Measure(metric, name): score(own) for metric, score in metrics.items()}
            return found

        return statistic

    def _with_mean(self, metric: str, by_outcome: Statistic) -> Statistic:
        """Over classes or findings. Horizons are not averaged."""
        if len(self.outcomes) < 2 or isinstance(self.cohort.task, Survival):
            return by_outcome

        def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
            found = by_outcome(weights)
            each = np.array([found[Measure(metric, name)] for name in self._by_name])
            return {Measure(metric): mean_of_defined(each)} | found

        return statistic


def over_repeated_folds(repeats: Sequence[dict[str, Gap]]) -> dict[str, Gap]:
    pooled = {}
    for key, first in repeats[0].items():
        own = over_repeats([gaps[key].own for gaps in repeats], first.metric)
        gap = over_repeats([gaps[key].difference for gaps in repeats], "difference")
        pooled[key] = first.plus(own=own, difference=gap, favours=_favoured(first.metric, gap))
    return pooled


def _favoured(metric: str, gap: Interval) -> Literal["own", "other", "neither"] | None:
    if gap.low is None or gap.high is None or metric in _BEST_BETWEEN_THE_ENDS:
        return None
    if gap.low <= 0 <= gap.high:
        return "neither"
    return "own" if (gap.low > 0) != (metric in _ERRORS) else "other"


def overall(statistic: Callable[[np.ndarray], dict[str, np.ndarray]], *metrics: str) -> Statistic:
    """These metrics of one of the task's own statistics."""

    def chosen(weights: np.ndarray) -> dict[Measure, np.ndarray]:
        found = statistic(weights)
        return {Measure(metric): found[metric] for metric in metrics}

    return chosen


def joined(*statistics: Statistic) -> Statistic:
    """Where two have a measure, the first one's stands."""

    def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
        found: dict[Measure, np.ndarray] = {}
        for each in statistics:
            found |= {key: draws for key, draws in each(weights).items() if key not in found}
        return found

    return statistic
