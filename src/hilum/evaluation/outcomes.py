"""The yes-or-no outcomes for which a task's estimates give a risk."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.stats.censoring import KaplanMeier, closing_time, event_by
from hilum.stats.weighted import ratio
from hilum.tasks.protocol import UNLABELLED, Task
from hilum.tasks.survival import Survival


@dataclass(frozen=True)
class Outcome:
    """The positive class, each of several classes or findings, or the event by a horizon."""

    name: str
    truth: np.ndarray
    known: np.ndarray
    censoring: tuple[KaplanMeier, np.ndarray] | None = None
    """With each case's time up to the horizon."""

    def weighted(self, weights: np.ndarray) -> np.ndarray:
        """Nothing where it is not known. Cases that were followed stand in for censored ones."""
        own = weights if self.known.all() else weights * self.known[:, None]
        if self.censoring is None:
            return own
        curve, times = self.censoring
        # With no one followed to the horizon, nothing is known of the rest.
        followed = own[~self.truth].sum(axis=0) > 0
        return np.nan_to_num(ratio(own, curve.uncensored(weights, times))) * followed

    @cached_property
    def base(self) -> np.ndarray:
        """[cases]: the weights without resampling."""
        return self.weighted(np.ones((len(self.truth), 1)))[:, 0]

    @property
    def prevalence(self) -> float:
        return float(ratio(self.base @ self.truth, self.base.sum()))


def outcomes_of(cohort: Cohort) -> list[Outcome]:
    task, labels, found = cohort.task, cohort.labels, []
    if isinstance(task, Survival):
        times, events = labels[:, 0], labels[:, 1] == 1
        curve = KaplanMeier(times, events)
        for horizon, question in zip(task.horizons, task.questions()[1:], strict=True):
            until = closing_time(horizon, times, events)
            had, censoring = event_by(until, times, events), (curve, times.clip(max=until))
            found.append(Outcome(question.name, had == 1, ~np.isnan(had), censoring))
        return found
    for question in task.questions():
        indices = question.indices(labels)
        found += [
            Outcome(name, indices == k, indices != UNLABELLED)
            for k, name in enumerate(question.classes)
            if question.probabilities and question.positive_index in (None, k)
        ]
    return found


def risks_of(task: Task, estimates: np.ndarray) -> list[np.ndarray]:
    """Each case's probability of each of `outcomes_of`."""
    if isinstance(task, Survival):
        return [task.risk_by(horizon, estimates) for horizon in task.horizons]
    return [
        risks.astype(float)
        for question in task.questions()
        if question.probabilities
        for k, risks in enumerate(question.probabilities(estimates).T)
        if question.positive_index in (None, k)
    ]
