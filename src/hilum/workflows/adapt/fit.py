"""A fit to the source, moved to an unlabelled target."""

from dataclasses import replace

import numpy as np

from hilum.adaptation.transfer import Transfer
from hilum.cohort.cases import Cohort
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.options import parse_options
from hilum.tasks.protocol import Prevalence
from hilum.validation.fitting import Fit, Fitter
from hilum.workflows.options import TrainOptions
from hilum.workflows.train import whole_model


def fit_and_move(
    fitter: Fitter, target: Cohort, prevalence: Prevalence | None, *, guard: bool
) -> tuple[Transfer, Fit]:
    """A method that aligns is fitted twice: without the target, and with it.

    Without `guard`, the second fit is kept as it is, as in the method's paper.
    """
    raw = target_inputs(fitter, target)
    model, fit = source_model(fitter, None)
    move = Transfer.of(model, raw, prevalence)
    if not fitter.config.method.aligns:
        return move, fit
    aligned, fit = source_model(fitter, raw.take(move.before.scored))
    return (move.with_aligned if guard else move.with_unguarded)(aligned, raw), fit


def target_inputs(fitter: Fitter, target: Cohort) -> Inputs:
    return replace(fitter.setup.inputs, cohort=target, blanking={})


def source_model(fitter: Fitter, target: Inputs | None) -> tuple[Model, Fit]:
    """One fit and no folds: metrics from the source would say nothing of the target."""
    source = fitter.setup.inputs
    fit = fitter.fit(np.ones(len(source), bool), target)
    scores = fit.held_out
    if len(scores) < len(source):
        # A network holds out too few patients to give each class a centre.
        scores = fit.scorer.probabilities(fit.scorer.prepared(source))
    return whole_model(fitter, parse_options(TrainOptions, {}), fit, scores), fit
