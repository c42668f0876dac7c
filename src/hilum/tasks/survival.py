"""The time to an event, right-censored. A label is the time, and 1 if the event ended it.

A method gives the hazard in each of a few intervals, as in the discrete-time model of Cox (1972).
Every horizon ends an interval, and the other intervals hold about equally many events.
"""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Self

import numpy as np

from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.record import Record
from hilum.stats.censoring import event_by
from hilum.stats.resampling import Sample, headcount
from hilum.stats.survival_metrics import SurvivalScorecard
from hilum.tables import units
from hilum.tables.table import Table
from hilum.tasks import follow_up, label_numbers
from hilum.tasks.label_numbers import written
from hilum.tasks.links import SIGMOID, Link
from hilum.tasks.options import DecisionOptions, LabelOptions, TaskOptions
from hilum.tasks.protocol import UNLABELLED, Decision, Question, Task
from hilum.tasks.relatives import of_follow_up
from hilum.tasks.risk_decision import RiskDecision
from hilum.tasks.wording import TaskWording

TIME_STRATA = 3


class Survival(Task):
    kind: str = "survival"
    follow_up: str
    unit: str | None = None
    event: str
    """The label that means the event."""
    censored: tuple[str, ...]
    horizons: tuple[float, ...] = ()
    edges: tuple[float, ...] = ()
    """The end of each interval."""

    link: ClassVar[Link] = SIGMOID
    decision: ClassVar[type[Decision]] = RiskDecision
    forecasts: ClassVar = True
    takes: ClassVar = "positive", "follow_up", "horizon"
    compared: ClassVar = ("c_index",)

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        if not options.follow_up:
            raise HilumError(
                "Name the column with the time to the event or censoring: --follow-up."
            )
        time = table.require(options.follow_up)
        unit = follow_up.read_times(table, time, options.label_as)[1]
        task = cls(
            label=headers[0], follow_up=time, unit=unit, event="", censored=(), **options.reading()
        )
        names = follow_up.event_names(
            task.cells(table, task.label, []), task.label, options.positive
        )
        return task.model_copy(update={"event": names[0], "censored": tuple(names[1:])})

    @property
    def columns(self) -> tuple[str, ...]:
        return self.label, self.follow_up

    def for_table(self, options: LabelOptions) -> Self:
        task = super().for_table(options)
        return task.model_copy(update={"follow_up": options.follow_up or self.follow_up})

    def narrowed(
        self,
        table: Table,
        labels: np.ndarray,
        groups: np.ndarray,
        options: TaskOptions,
        notices: list[str],
        *,
        strict: bool,
    ) -> tuple[Self, np.ndarray]:
        times, events = _split(labels)
        if (count := count_patients(groups[events])) < (2 * MIN_PATIENTS if strict else 1):
            raise HilumError(
                f"{table.name}: {self.label!r} needs the event ({self.event!r}) in at least "
                f"{2 * MIN_PATIENTS} patients, and has it in {count}."
            )
        for horizon in options.horizon:
            follow_up.check_horizon(horizon, self.follow_up, times, events, groups)
        horizons = tuple(sorted({*options.horizon} or {follow_up.usual_horizon(times, events)}))
        edges = follow_up.interval_edges(times[events], count, horizons)
        return self.model_copy(update={"horizons": horizons, "edges": edges}), labels

    def read(self, table: Table, headers: Sequence[str], notices: list[str]) -> np.ndarray:
        cells = self.cells(table, headers[0], notices)
        events = follow_up.read_events(table, headers[0], cells, self.event, self.censored)
        times, unit = follow_up.read_times(table, headers[1], self.label_as)
        label_numbers.check_unit(table, headers[1], unit, self.unit)
        follow_up.check_gaps(table, headers, times, events, self.label_as, notices)
        if self.edges and len(ended := times[(events == 1) & ~np.isnan(times)]) >= MIN_PATIENTS:
            usual = np.quantile(ended, 0.9), self.edges[-1]
            label_numbers.mention_other_scale(headers[1], *usual, notices)
        return np.where(np.isnan(times + events)[:, None], np.nan, np.column_stack([times, events]))

    def unknown(self, cases: int) -> np.ndarray:
        return np.full((cases, 2), np.nan)

    def relatives(
        self, labels: np.ndarray, numbers: Mapping[str, np.ndarray], categories: Table | None = None
    ) -> dict[str, str]:
        return of_follow_up(labels[:, 0], numbers, categories)

    @property
    def outputs(self) -> int:
        return len(self.edges)

    @property
    def direction(self) -> np.ndarray:
        return np.ones(self.outputs)

    def encoded(self, labels: np.ndarray) -> np.ndarray:
        """A censored case survived an interval if it was followed for half of it."""
        times, events = (each[:, None] for each in _split(labels))
        ends, starts = np.array(self.edges), np.array([-np.inf, *self.edges[:-1]])
        survived = np.where(events, times > ends, times >= (starts.clip(min=0) + ends) / 2)
        return np.where(
            events & (starts < times) & (times <= ends), 1, np.where(survived, 0, np.nan)
        )

    def strata(self, labels: np.ndarray) -> np.ndarray:
        times, events = _split(labels)
        when = label_numbers.quantile_bins(np.where(events, times, np.nan), TIME_STRATA)
        return np.where(np.isnan(times), UNLABELLED, np.where(events, 1 + when, 0))

    def risks(self, estimates: np.ndarray) -> np.ndarray:
        """[cases, intervals]: the probability of the event by the end of each."""
        return 1 - np.cumprod(1 - estimates, axis=1)

    def risk_by(self, horizon: float, estimates: np.ndarray) -> np.ndarray:
        return self.risks(estimates)[:, self.edges.index(horizon)]

    def risk_scores(self, estimates: np.ndarray) -> np.ndarray:
        return self.risks(estimates).mean(axis=1)

    def questions(self) -> list[Question]:
        def holds(horizon: float, labels: np.ndarray) -> np.ndarray:
            return event_by(horizon, *_split(labels))

        by_horizon = [
            Question.yes_or_no(f"{self.label} by {written(each)}", partial(holds, each))
            for each in self.horizons
        ]
        return [Question.yes_or_no(self.label, lambda labels: labels[:, 1]), *by_horizon]

    def terms(self) -> tuple[str, ...]:
        return self.label, self.event, *self.censored

    def fit_decision(
        self,
        estimates: np.ndarray,
        labels: np.ndarray,
        groups: np.ndarray,
        options: DecisionOptions,
    ) -> RiskDecision:
        return RiskDecision(
            coverage=options.coverage, hazards=self.link.prior(self.encoded(labels))
        )

    def label_columns(self, labels: np.ndarray) -> dict[str, np.ndarray]:
        return {"follow_up": labels[:, 0], "event": labels[:, 1].astype(int)}

    def estimate_columns(
        self, estimates: np.ndarray, predictions: np.ndarray
    ) -> dict[str, np.ndarray]:
        risks = {f"risk_{written(each)}": self.risk_by(each, estimates) for each in self.horizons}
        return {"risk": self.risk_scores(estimates), **risks}

    def metrics(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray, sample: Sample
    ) -> Record:
        risks = {each: self.risk_by(each, estimates) for each in self.horizons}
        return self._scorecard(labels, estimates).metrics(risks, self.edges[-1], sample)

    def headline_statistic(
        self, labels: np.ndarray, estimates: np.ndarray, predictions: np.ndarray | None
    ) -> Callable[[np.ndarray], dict[str, np.ndarray]]:
        return self._scorecard(labels, estimates).headline

    def counts(self, labels: np.ndarray, groups: np.ndarray) -> dict[str, Any]:
        with_event = count_patients(groups[labels[:, 1] == 1])
        return headcount(groups) | {"class_patients": [with_event, count_patients(groups)]}

    def plots(
        self, labels: np.ndarray, estimates: np.ndarray, groups: np.ndarray
    ) -> dict[str, Any]:
        card, ticks = self._scorecard(labels, estimates), follow_up.ticks(self.edges[-1])
        return {
            "calibration": {
                written(each): card.calibration(each, self.risk_by(each, estimates), groups)
                for each in self.horizons
            },
            "kaplan_meier": card.kaplan_meier(ticks, groups) | {"time": self.follow_up},
        }

    def _scorecard(self, labels: np.ndarray, estimates: np.ndarray) -> SurvivalScorecard:
        return SurvivalScorecard(*_split(labels), self.risk_scores(estimates))

    def answer_unit(self) -> str:
        return units.written(self.unit) if self.unit else f"in “{self.follow_up}”"

    def explained(self) -> tuple[str, ...]:
        return "risk", *(f"risk_{written(each)}" for each in self.horizons)

    def explained_score(self, logits: np.ndarray, towards: int) -> np.ndarray:
        hazards = self.link(logits)
        risk = self.estimate_columns(hazards, hazards)[self.explained()[towards]]
        return self.link.inverse(risk.clip(1e-12, 1 - 1e-12))

    def wording(self) -> TaskWording:
        horizons = f"{', '.join(map(written, self.horizons))} {self.unit or ''}".strip()
        return TaskWording(
            claim=f"ranked the cases by their time to “{self.label}” with a Harrell C-index",
            outcome=(
                f"The time in “{self.follow_up}”, which ends in the event where “{self.label}” is "
                f"“{self.event}”, and is otherwise censored."
            ),
            output=f"A risk score, higher for sooner, and the risk of the event by {horizons}.",
            baseline="The same risk for all",
            evidence="log-odds",
            value="Risk",
        )

    def describe(self) -> dict[str, str]:
        return super().describe() | {
            "event": self.event,
            "censored": ", ".join(self.censored),
            "follow-up": self.follow_up,
            "horizons": ", ".join(map(written, self.horizons)),
        }


def _split(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return labels[:, 0], labels[:, 1] == 1
