"""The two ways to score a run: out of fold, or adapted to a labelled target."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hilum.adaptation.adapt import given_shares
from hilum.adaptation.target import check_size
from hilum.cohort.cases import Cohort, FlowStep
from hilum.cohort.description import described
from hilum.cohort.load import read_new
from hilum.console import say
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.tables.table import TableSource
from hilum.tasks.options import DecisionOptions
from hilum.validation.fitting import Fitter, content_digest
from hilum.validation.folds import main_folds
from hilum.validation.setup import Setup
from hilum.workflows.adapt.fit import fit_and_move, target_inputs
from hilum.workflows.adapt.target import TargetTable
from hilum.workflows.compare.fits import (
    ScoredFit,
    StoredAnswers,
    cached_fits,
    seconds_per_case,
    timed,
)
from hilum.workflows.compare.options import CompareOptions


@dataclass(frozen=True)
class Trial:
    scored: Cohort
    """The cases that every run answers, in the order of the answers."""
    compared: tuple[str, ...]
    """The metrics with a paired difference. The first ranks the runs."""
    facts: dict[str, Any]
    run: Callable[[Fitter], list[ScoredFit]]
    flow: Sequence[FlowStep] = ()


def on_folds(setup: Setup, options: CompareOptions) -> Trial:
    folds = main_folds(setup.cohort, options)
    masks = [folds == fold for fold in np.unique(folds)[: options.first_folds]]

    def fit_and_score(fitter: Fitter, scored: np.ndarray) -> ScoredFit:
        fitter = fitter.by_row() if options.split == "row" else fitter
        fit, times = timed(fitter, lambda each: each.fit(~scored))
        scorer, cases = fit.scorer, setup.inputs.take(scored)
        probabilities, scoring = timed(
            fitter,
            lambda each: scorer.probabilities(scorer.prepared(each.setup.inputs.take(scored))),
        )
        times["encoding_seconds"] += scoring["encoding_seconds"]
        decided = fit.decision(DecisionOptions()).decide(setup.cohort.task, probabilities)
        return ScoredFit(
            answers=(probabilities.tolist(), decided.predictions.tolist()),
            inputs=scorer.predictor.columns(),
            seconds_per_case=seconds_per_case(scorer, cases) if scored is masks[0] else None,
            **times,
        )

    def run(fitter: Fitter) -> list[ScoredFit]:
        work = {mask.tobytes(): partial(fit_and_score, fitter, mask) for mask in masks}
        return cached_fits(fitter, work, fresh=options.fresh)

    scored = setup.cohort.take(np.concatenate([np.flatnonzero(mask) for mask in masks]))
    facts = {"scheme": options.split, "folds": options.folds, "folds_scored": len(masks)}
    return Trial(scored, scored.task.compared, facts, run, setup.reading.flow)


def on_target(setup: Setup, options: CompareOptions, table: TableSource) -> Trial:
    """Every case of the target is adapted on. Its labels go to `Trial.scored` and nowhere else."""
    target, labelled = _read_target(setup, options, table)
    scored = labelled.labelled

    def fit_and_score(fitter: Fitter) -> ScoredFit:
        guard = not options.no_guard
        (move, _), times = timed(
            fitter, lambda each: fit_and_move(each, target, options.prevalence, guard=guard)
        )
        cases, model = target_inputs(fitter, target).take(scored), move.adapted.model
        return ScoredFit(
            answers=_answers(model, cases),
            inputs=model.columns,
            before_adapting=_answers(move.before.model, cases),
            adaptation=str(move.adapted.outcome),
            seconds_per_case=seconds_per_case(model.scorer, cases),
            **times,
        )

    def run(fitter: Fitter) -> list[ScoredFit]:
        content = content_digest(target_inputs(fitter, target))
        what = content, scored.tobytes(), repr(options.prevalence), options.no_guard
        return cached_fits(fitter, {what: partial(fit_and_score, fitter)}, fresh=options.fresh)

    facts = {"scheme": "target", **options.model_dump(include={"prevalence", "no_guard"})}
    cohort = labelled.take(scored)
    several_classes = len(np.unique(cohort.strata)) > 1
    compared = ("balanced_accuracy", "f1", "auroc") if several_classes else ("accuracy",)
    return Trial(cohort, compared, facts, run)


def _read_target(
    setup: Setup, options: CompareOptions, table: TableSource
) -> tuple[Cohort, Cohort]:
    """The cases without their labels, and with the labels of the patients that the source lacks."""
    schema, image_store = described(setup.cohort), setup.inputs.image_store
    if options.prevalence is not None:
        given_shares(options.prevalence, schema.task, np.ones(schema.task.outputs))
    reading = read_new(table, schema, options, labelled=True, eligibility=options)
    for notice in reading.notices:
        say(notice)
    cohort = reading.cohort.take(reading.cohort.errors == "")
    if faulty := len(reading.cohort) - len(cohort):
        say(f"Left out {faulty} rows of the target that could not be read.")
    check_size(cohort.groups)
    target = TargetTable(Inputs(cohort).cohort, cohort.labels)
    source = TrainingPatients.of(setup.cohort, image_store, setup.audit.survey)
    labelled = target.labelled(np.ones(len(cohort), bool), source, image_store)
    if not labelled.labelled.any():
        raise HilumError(
            f"{reading.table.name} has no labelled patient outside the source, so the runs cannot "
            "be scored. `hilum adapt` needs no labels."
        )
    return target.cohort, labelled


def _answers(model: Model, cases: Inputs) -> StoredAnswers:
    """All runs are scored on the same cases, so one that a run cannot read gets its prior."""
    scores = model.score(cases)
    unread, prior = scores.errors != "", model.decision.prior
    by_default = model.decision.decide(model.task, prior[None]).predictions
    return (
        np.where(unread[:, None], prior, scores.probabilities).tolist(),
        np.where(unread, by_default, scores.predictions).tolist(),
    )
