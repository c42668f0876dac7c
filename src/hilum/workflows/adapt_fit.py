"""A fit to the source, moved to an unlabelled target."""

from dataclasses import replace

import numpy as np

from hilum import __version__
from hilum.adaptation.adapt import adapt_model
from hilum.cohort.cases import Cohort
from hilum.methods.inputs import Inputs
from hilum.model.conformal import Conformal
from hilum.model.decision import Prevalence
from hilum.model.familiarity import Familiarity
from hilum.model.model import Model
from hilum.probability import class_shares
from hilum.workflows.fitting import Fit, Fitter


def adapted_model(fitter: Fitter, target: Cohort, prevalence: Prevalence | None = None) -> Model:
    """Fits to all of the source, then adapts to `target`, whose labels are never read.

    `target` is what `read_new` gives for the source's schema. Score it with
    `model.score(target_inputs(fitter, target))`.
    """
    inputs = target_inputs(fitter, target)
    return adapt_model(source_model(fitter, inputs)[0], inputs, prevalence)


def target_inputs(fitter: Fitter, target: Cohort) -> Inputs:
    return replace(fitter.setup.inputs, cohort=target, blanking={})


def source_model(fitter: Fitter, target: Inputs | None) -> tuple[Model, Fit]:
    """One fit and no folds: figures from the source would say nothing of the target."""
    cohort = fitter.setup.cohort
    fit = fitter.fit(np.ones(len(cohort), bool), target)
    scorer, classes = fit.scorer, len(cohort.schema.task.classes)
    model = Model(
        version=__version__,
        settings=fitter.recipe.settings.for_sending(),
        table_schema=cohort.schema,
        scorer=scorer,
        familiarity=Familiarity.fit(
            scorer.prepared(fitter.setup.inputs), scorer.predictor.frozen_image_encoder()
        ),
        conformal=Conformal.fit(np.zeros((0, classes)), np.zeros(0, int), np.zeros(0, int)),
        coverage=0.9,
        trained_shares=class_shares(cohort.labels, classes),
    )
    return model, fit
