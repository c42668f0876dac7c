"""Paired gaps in discrimination, calibration and net benefit between two ways to predict."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.evaluation.curves import curves
from hilum.evaluation.gap import Gap, Measure, Statistic, favoured
from hilum.evaluation.outcomes import Outcome, outcomes_of
from hilum.evaluation.paired import paired
from hilum.privacy import MIN_PATIENTS, count_patients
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

        # The Brier score of several classes is their sum, and that of findings their mean.
        times = len(risks) if isinstance(self.cohort.task, Classes) else 1
        return self._with_mean("brier", self._each(make, risks), times)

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
                favours=favoured(measure.metric, found[measure].difference)
                if self._smaller_side(measure) >= MIN_PATIENTS
                else None,
            )
            for measure in overall_first
        }

    def fewest_patients(self, gap: Gap) -> int:
        """In the smallest group that it rests on: a side of its outcome, or of its threshold."""
        measure = Measure(gap.metric, gap.outcome, gap.threshold)
        return min(self._smaller_side(measure), self.fewest.get(measure, len(self.cohort)))

    def _smaller_side(self, measure: Measure) -> int:
        if not (outcome := self._by_name.get(measure.outcome)):
            return min(sorted(self._class_patients)[-2:])
        sides = outcome.known & outcome.truth, outcome.known & ~outcome.truth
        return min(count_patients(self.cohort.groups[side]) for side in sides)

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

    def _with_mean(self, metric: str, by_outcome: Statistic, times: int = 1) -> Statistic:
        """Over classes or findings. Horizons are not averaged."""
        if len(self.outcomes) < 2 or isinstance(self.cohort.task, Survival):
            return by_outcome

        def statistic(weights: np.ndarray) -> dict[Measure, np.ndarray]:
            found = by_outcome(weights)
            each = np.array([found[Measure(metric, name)] for name in self._by_name])
            return {Measure(metric): times * mean_of_defined(each)} | found

        return statistic
