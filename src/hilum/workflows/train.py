"""`train`: audit, fit, validate, report."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from hilum import __version__
from hilum.cohort.load import read_training
from hilum.cohort.schema import Task
from hilum.command import Command, P
from hilum.console import say
from hilum.evaluation.summary import summarise
from hilum.features.image_stores import image_stores_at
from hilum.model.familiarity import Familiarity
from hilum.model.folder import check_destination
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.model.profile import Profile, describe
from hilum.options import PathLike, parse_options
from hilum.probability import class_shares
from hilum.tables.table import TableSource
from hilum.tasks.conformal import Conformal
from hilum.tasks.operating_point import OperatingPoint, expected_shares, positive_for
from hilum.training.processes import is_main_process
from hilum.validation.fitting import Fit, Fitter, Recipe
from hilum.validation.folds import OutOfFold, cross_validate, main_folds, other_schemes
from hilum.validation.setup import Setup, announced
from hilum.validation.study import actions, training_study
from hilum.validation.time_limit import TimeLimit
from hilum.workflows.options import TrainOptions
from hilum.workflows.results import Training


class _TrainCommand(Command[P]):
    @staticmethod
    def function(
        table: TableSource,
        label: str | None = None,
        out: PathLike | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Training:
        """Audits a table, cross-validates a method on it, and fits the final model.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
        label
            The column to learn.
        out
            The folder for the model. Without it nothing is written.

        Returns
        -------
        Training
            The model, its out-of-fold metrics and predictions, and the report.

        Examples
        --------
        >>> training = hilum.train("cases.csv", label="diagnosis", folds=2, ignore="sex")
        >>> training.model.classes
        ('normal', 'pneumonia')
        >>> training["auroc"]["low"] < training["auroc"]["value"] < training["auroc"]["high"]
        True
        >>> hilum.train("cases.csv", label="diagnosis", fold=2)
        Traceback (most recent call last):
        hilum.errors.HilumError: There is no option 'fold'. ...
        """
        return _train(table, out, parse_options(TrainOptions, {"label": label, **options}))


train = _TrainCommand(TrainOptions).function


def _train(table: TableSource, out: PathLike | None, chosen: TrainOptions) -> Training:
    limit = TimeLimit(chosen.time_limit)
    recipe = Recipe.of(chosen.method, chosen)
    if out is not None:
        check_destination(Path(out), overwrite=chosen.overwrite)
    reading = announced(read_training(table, chosen))
    _check_decisions(chosen, reading.cohort.schema.task)
    with image_stores_at(chosen.ray) as image_stores:
        fitter = limit.fitter(Setup.after(reading, chosen, image_stores), recipe, chosen.folds)
        training = train_with(fitter, chosen, limit)
    if is_main_process():
        if out is not None:
            training.write(Path(out), overwrite=chosen.overwrite)
            saved = training.model.model_copy(update={"folder": Path(out).resolve()})
            training = replace(training, model=saved)
        fitter.discard_checkpoints()
    if limit.overrun:
        say("--time-limit was too short for the smallest whole model, so the run took longer.")
    return training


def train_with(fitter: Fitter, options: TrainOptions, limit: TimeLimit) -> Training:
    setup, cohort = fitter.setup, fitter.setup.cohort
    folds = main_folds(cohort, options)
    say(f"Fitting {fitter.recipe.method.name} to {len(cohort):,} cases.")
    with limit.timing_a_fit():
        fit = fitter.fit(np.ones(len(cohort), bool))
    if (count := limit.folds(options.folds)) < options.folds:
        options = options.model_copy(update={"folds": count})
        folds = main_folds(cohort, options)
    for action in (*actions(setup, fit), *limit.savings):
        say(action)
    point = _operating_point(options, cohort.schema.task)
    validated = cross_validate(fitter, folds, options.split, point=point, each_alone=True)
    model = whole_model(fitter, options, fit, validated.probabilities)
    study = training_study(fitter, options, fit, validated, model)
    schemes, skipped = other_schemes(fitter, options, limit.affords)
    done = study.actions + limit.savings
    return Training(
        metrics=summarise(
            replace(study, other_schemes=schemes, skipped_schemes=skipped, actions=done)
        ),
        model=model,
        out_of_fold=_out_of_fold_table(setup, folds, validated),
        patients=TrainingPatients.of(cohort, setup.inputs.image_store, setup.audit.survey),
    )


def _check_decisions(options: TrainOptions, task: Task) -> None:
    """Options that do not fit the classes fail before the long work."""
    _operating_point(options, task)
    if options.prevalence is not None:
        expected_shares(options.prevalence, task, np.ones(len(task.classes)))


def _operating_point(options: TrainOptions, task: Task) -> OperatingPoint | None:
    for measure in ("sensitivity", "specificity"):
        if wanted := getattr(options, measure):
            positive = positive_for(task, f"--{measure}")
            return OperatingPoint(measure=measure, wanted=wanted, positive=positive)
    return None


def whole_model(fitter: Fitter, options: TrainOptions, fit: Fit, held_out: np.ndarray) -> Model:
    """From a fit to all cases, and their out-of-fold probabilities."""
    cohort, scorer = fitter.setup.cohort, fit.scorer
    task = cohort.schema.task
    point = _operating_point(options, task)
    shares = class_shares(cohort.labels, len(task.classes))
    inputs, encoder = scorer.prepared(fitter.setup.inputs), scorer.predictor.frozen_image_encoder()
    # An image that the method never reads is then not opened to predict.
    unread = cohort.images.keys() - set(scorer.predictor.columns())
    familiarity = Familiarity.fit(inputs.without(unread), encoder)
    descriptions = describe(inputs, familiarity, encoder, scorer.predictor.columns())
    return Model(
        version=__version__,
        settings=fitter.recipe.settings.for_sending(),
        table_schema=cohort.schema,
        scorer=scorer,
        familiarity=familiarity,
        profile=Profile.fit(descriptions, held_out, cohort.labels, cohort.groups, task),
        conformal=Conformal.fit(held_out, cohort.labels, cohort.groups),
        coverage=options.coverage,
        operating_point=point and point.fitted(held_out, cohort.labels),
        trained_shares=shares,
        expected_shares=(
            None
            if options.prevalence is None
            else expected_shares(options.prevalence, task, shares)
        ),
    )


def _out_of_fold_table(setup: Setup, folds: np.ndarray, validated: OutOfFold) -> pd.DataFrame:
    cohort = setup.cohort
    classes = np.array(cohort.schema.task.classes, dtype=object)
    columns = zip(classes, validated.probabilities.T, strict=True)
    return pd.DataFrame(
        {
            "row": cohort.lines,
            "patient": cohort.patients,
            "fold": folds + 1,
            "label": classes[cohort.labels],
            "prediction": classes[validated.predictions],
            **{f"p_{name}": probabilities for name, probabilities in columns},
        }
    )
