"""A study as plain data, with exact counts. `public.for_sending` makes the form to be sent."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any, Literal

import numpy as np

from hilum.evaluation import subgroups
from hilum.evaluation.coverage import with_coverage
from hilum.evaluation.curves import curves
from hilum.evaluation.flow import completed_flow
from hilum.evaluation.inputs import input_facts
from hilum.evaluation.repeats import Unresampled, over_repeats
from hilum.evaluation.results import Metrics, StudyFacts
from hilum.evaluation.sample_size import sample_size
from hilum.evaluation.sites import by_site
from hilum.evaluation.study import Study
from hilum.evaluation.verdict import CHANCE, SEVERITIES
from hilum.evaluation.verdict.study import study_verdict
from hilum.record import Record
from hilum.stats.auroc_interval import RANKING_METRICS
from hilum.stats.resampling import Interval, Sample, resample_count
from hilum.tasks.protocol import UNLABELLED

SPLITS = ("patient", "site", "time", "row")

Row = Any
"""A task's `headline`."""


def summarise(study: Study) -> Metrics:
    cohort, task, rows = study.cohort, study.cohort.task, _Rows(study)
    sample = Sample(cohort.groups, study.seed)
    roles = {column.name: column.role.value for column in cohort.schema.columns}
    repeats = [
        task.metrics(cohort.labels, each.probabilities, each.predictions, sample)
        for each in study.every_repeat
    ]
    metrics = over_repeats(repeats)
    if study.sets is not None and study.sets.size:
        metrics = with_coverage(metrics, task, cohort.labels, study.sets, sample)
    learning = {"learning_curve": study.learning_curve} if study.learning_curve else {}
    summary = Metrics(
        **metrics,
        **task.facts(),
        **{name: getattr(study, name) for name in StudyFacts.names()},
        private=True,
        patient_ids=_patient_ids(cohort.patients != ""),
        by_repeat=[each[task.compared[0]]["value"] for each in repeats],
        sample_size=sample_size(study, metrics),
        roles={name: roles[name] for name in study.inputs if name in roles},
        resamples=resample_count(len(cohort)),
        answers_likeliest=np.array_equal(study.predictions, study.probabilities.argmax(axis=1)),
        baseline=rows.baseline(),
        alone={name: rows.alone(name) for name in study.alone},
        reliance=rows.reliance(),
        splits={name: rows.split(name) for name in SPLITS},
        skipped_splits=study.skipped_schemes,
        input_facts=input_facts(study, rows.main),
        each_patient_once=rows.each_patient_once(),
        subgroups=rows.subgroups(fewest=1),
        # Pooling needs the cases, which `for_sending` does not have.
        pooled_subgroups=rows.subgroups(fewest=cohort.holders.fewest),
        curves=_curves(study),
        plots=task.plots(cohort.labels, study.probabilities, cohort.groups) | learning,
        flow=completed_flow([asdict(step) for step in study.flow], metrics),
        findings=sorted(study.findings, key=lambda each: SEVERITIES.index(each["severity"])),
    )
    return _plain(summary.plus(**study_verdict(summary)))


def _patient_ids(named: np.ndarray) -> Literal["all", "some", "none"]:
    return "all" if named.all() else "some" if named.any() else "none"


class _Rows:
    """Headline metrics for parts of a study, each part scored once."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._everyone = np.ones(len(study.cohort), dtype=bool)
        self._repeats = [(each.probabilities, each.predictions) for each in study.every_repeat]
        self._known: dict[bytes, Row] = {}
        self._divisions = dict(subgroups.divisions(study.cohort, study.present))

    def baseline(self) -> Row | None:
        if self._study.commonest is None:
            return None
        # The prior differs a little between folds, and would be ranked as if it were a score.
        prior = self._study.commonest.mean(axis=0)
        row = self._score(self._everyone, [(np.tile(prior, (len(self._everyone), 1)), None)])
        for name in row.keys() & RANKING_METRICS:
            if row[name]["value"] is not None:
                row[name] = Interval(value=CHANCE, low=CHANCE, high=CHANCE)
        return row

    def alone(self, name: str) -> Row:
        scored, repeats = _scored(self._study.alone[name]), self._study.every_repeat
        fused = self._answered(scored, *(each.probabilities for each in repeats))
        return self._answered(scored, *(each.alone[name] for each in repeats)).plus(fused=fused)

    def reliance(self) -> dict[str, Any] | None:
        if not (reliance := self._study.reliance):
            return None
        without = self._score(self._everyone, [(reliance.without, None)])
        metric = self._study.cohort.task.compared[0]
        return {"inputs": reliance.inputs, "without": {metric: without[metric]}}

    def split(self, scheme: str) -> Row | None:
        if scheme == self._study.scheme:
            return self.main(self._everyone)
        probabilities = self._study.other_schemes.get(scheme)
        if probabilities is None or not _scored(probabilities).any():
            return None
        scored = _scored(probabilities)
        if scheme == "site":
            study, estimates = self._study, probabilities[scored]
            answers = study.answer(estimates) if study.answer else None
            return by_site(study.cohort.take(scored), estimates, study.seed, answers)
        return self._answered(scored, probabilities)

    def _answered(self, members: np.ndarray, *repeats: np.ndarray) -> Row:
        answer = self._study.answer
        return self._score(members, [(each, answer(each) if answer else None) for each in repeats])

    def each_patient_once(self) -> Row:
        return self._score(self._everyone, self._repeats, per_patient=True)

    def subgroups(self, fewest: int) -> dict[str, list[Row]]:
        groups = self._study.cohort.groups
        return {
            title: [
                self.main(members).plus(name=name)
                for name, members in subgroups.levels(division, groups, fewest)
            ]
            for title, division in self._divisions.items()
        }

    def main(self, members: np.ndarray) -> Row:
        key = members.tobytes()
        if key not in self._known:
            self._known[key] = self._score(members, self._repeats)
        return self._known[key]

    def _score(
        self,
        members: np.ndarray,
        repeats: Sequence[tuple[np.ndarray, np.ndarray | None]],
        per_patient: bool = False,
    ) -> Row:
        """From each repeat's estimates and answers. For a subgroup only the first is resampled."""
        cohort, rows, whole = self._study.cohort, list[Row](), members.all()
        for estimates, answers in repeats:
            kind = Unresampled if rows and not whole else Sample
            sample = kind(cohort.groups[members], self._study.seed, per_patient)
            answers = None if answers is None else answers[members]
            rows.append(
                cohort.task.headline(cohort.labels[members], estimates[members], answers, sample)
            )
        return over_repeats(rows)


def _scored(probabilities: np.ndarray) -> np.ndarray:
    return ~np.isnan(probabilities).any(axis=1)


def _curves(study: Study) -> dict[str, Any]:
    cohort, drawn = study.cohort, {}
    for question in cohort.task.questions():
        if question.probabilities is None:
            continue
        known = (indices := question.indices(cohort.labels)) != UNLABELLED
        probabilities = question.probabilities(study.probabilities[known]).astype(float)
        for k, name in enumerate(question.classes):
            if question.positive_index in (None, k):
                drawn[name] = curves(indices[known] == k, probabilities[:, k], cohort.groups[known])
    return {name: each for name, each in drawn.items() if each}


def _plain(value: Any) -> Any:
    """`value` in the types of strict JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        kind = type(value) if isinstance(value, Record) else dict
        return kind(**{str(key): _plain(each) for key, each in value.items()})
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if value is None or isinstance(value, int) else str(value)
