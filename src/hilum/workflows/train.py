"""`train`: audit, fit, validate, report."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hilum import __version__
from hilum.cohort.load import read_training
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.evaluation.against import with_against
from hilum.evaluation.against_columns import read_against
from hilum.evaluation.study_cases import MODEL, StudyCases
from hilum.evaluation.summary import summarise
from hilum.features.image_stores import image_stores_at
from hilum.model.described_inputs import stored_schema
from hilum.model.familiarity import Familiarity
from hilum.model.folder import check_destination
from hilum.model.method_facts import settings_in_use
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.model.profile import Profile, describe
from hilum.options import PathLike, parse_options
from hilum.tables.table import TableSource
from hilum.tasks.classes import Classes
from hilum.training.processes import is_main_process
from hilum.validation.disk import check_disk
from hilum.validation.fitting import Fit, Fitter, MethodConfig
from hilum.validation.folds import cross_validate, main_folds, other_schemes
from hilum.validation.learning_curve import PARTS, learning_curve
from hilum.validation.predictions import out_of_fold_table, repeats_table
from hilum.validation.repeats import default_repeats, further_repeats
from hilum.validation.setup import Setup, announced
from hilum.validation.study import actions, training_study
from hilum.validation.time_limit import TimeLimit
from hilum.workflows.options import TrainOptions
from hilum.workflows.results import Training
from hilum.workflows.study_record import SavedStudy, StudyRecord, TableRecord


class _TrainCommand(Command[P]):
    @staticmethod
    def function(
        table: TableSource | None = None,
        label: str | Sequence[str] | None = None,
        out: PathLike | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Training:
        """Audits a table, cross-validates a method on it, and fits the final model.

        Parameters
        ----------
        table
            A file, a DataFrame, or a folder with one subfolder of images per class.
            With a `study.toml` as `config`, that study's table by default.
        label
            The column to learn, or one for each finding.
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
        given: dict[str, Any] = {"label": label, **options}
        earlier = SavedStudy.read(given["config"]) if given.get("config") else None
        if earlier:
            study = Path(given.pop("config")).expanduser()
            table = earlier.record.table.located(study) if table is None else table
            given = earlier.changed_by(given)
        chosen = parse_options(TrainOptions, given)
        if table is None:
            raise HilumError("Name the table to learn from, or give --config a study.toml.")
        return _train(table, out, chosen, earlier)


train = _TrainCommand(TrainOptions).function


def _train(
    table: TableSource, out: PathLike | None, chosen: TrainOptions, earlier: SavedStudy | None
) -> Training:
    limit = TimeLimit(chosen.time_limit)
    config = MethodConfig.of(chosen.method, chosen)
    if out is not None:
        check_destination(Path(out), overwrite=chosen.overwrite)
    reading = announced(read_training(table, chosen))
    reading.cohort.task.check(chosen)
    config.method.check(reading.cohort.task)
    check_disk(reading.cohort, config.settings, chosen.sampling)
    with image_stores_at(chosen.ray) as image_stores:
        fitter = limit.fitter(Setup.after(reading, chosen, image_stores), config, chosen.folds)
        training = _train_with(table, fitter, chosen, limit)
    if earlier:
        training = replace(training, study=training.study.after(earlier))
        date, changes = earlier.record.date, training.study.record.changes
        say("\n  ".join([f"Since the study of {date}:", *(changes or ["Nothing has changed."])]))
    if is_main_process():
        if out is not None:
            training.write(Path(out), overwrite=chosen.overwrite)
            saved = training.model.model_copy(update={"folder": Path(out).resolve()})
            training = replace(training, model=saved)
        fitter.discard_checkpoints()
    if limit.overrun:
        say("--time-limit was too short for the smallest whole model, so the run took longer.")
    return training


def _train_with(
    table: TableSource, fitter: Fitter, chosen: TrainOptions, limit: TimeLimit
) -> Training:
    setup, cohort, options = fitter.setup, fitter.setup.cohort, chosen
    source = TableRecord.of(table, setup.reading, chosen)
    against = read_against(setup.reading, chosen, cohort.filled())
    folds = main_folds(cohort, options)
    say(f"Fitting {fitter.config.method.name} to {len(cohort):,} cases.")
    with limit.timing_a_fit():
        fit = fitter.fit(np.ones(len(cohort), bool))
    if (count := limit.folds(options.folds)) < options.folds:
        options = options.model_copy(update={"folds": count})
        folds = main_folds(cohort, options)
    for action in (*actions(setup, fit), *limit.savings):
        say(action)
    if not fit.scorer.predictor.columns():
        raise HilumError(
            "No input is left, so the model would give every case the same answer. Name the "
            "images with --image, or restore a dropped column with --keep."
        )
    # The folds score this population, whatever other prevalence the model is to expect.
    here = options.model_copy(update={"prevalence": None})
    validated = cross_validate(fitter, folds, options.split, deciding=here, each_alone=True)
    schemes, skipped = other_schemes(fitter, options, limit.affords)
    repeats = options.repeats or (1 if limit.seconds else default_repeats(fitter, options.folds))
    others = further_repeats(fitter, options, here, limit.repeats(repeats, options.folds))
    curve = None
    if limit.affords(PARTS * options.folds):
        curve = learning_curve(
            fitter, validated, options.split, options.seed, asked=options.learning_curve
        )
    model = whole_model(fitter, options, fit, validated.probabilities)
    study = training_study(fitter, options, fit, validated, model, options.threshold, others)
    study = replace(study, cohort=replace(cohort, schema=model.table_schema), learning_curve=curve)
    done = study.actions + limit.savings
    metrics = summarise(
        replace(study, other_schemes=schemes, skipped_schemes=skipped, actions=done)
    )
    metrics = with_against(metrics, study, against, chosen.benefit_at)
    return Training(
        metrics=metrics,
        study=SavedStudy.of(chosen, StudyRecord.of(source, fitter, model, metrics)),
        cases=StudyCases.of(cohort, {MODEL: validated.probabilities}),
        model=model,
        out_of_fold=out_of_fold_table(setup, validated),
        repeated=repeats_table(setup, [validated, *others]) if others else None,
        patients=TrainingPatients.of(cohort, setup.inputs.image_store, setup.audit.survey),
    )


def whole_model(fitter: Fitter, options: TrainOptions, fit: Fit, held_out: np.ndarray) -> Model:
    """From a fit to all cases, and their out-of-fold probabilities."""
    cohort, scorer = fitter.setup.cohort, fit.scorer
    task = cohort.task
    inputs, encoder = scorer.prepared(fitter.setup.inputs), scorer.predictor.frozen_image_encoder()
    # An image that the method never reads is then not opened to predict.
    unread = cohort.images.keys() - set(scorer.predictor.columns())
    familiarity = Familiarity.fit(inputs.without(unread), encoder)
    profile = None
    if isinstance(task, Classes):  # `adapt` moves no other kind.
        descriptions = describe(inputs, familiarity, encoder, scorer.predictor.columns())
        profile = Profile.fit(descriptions, held_out, cohort.class_indices, cohort.groups, task)
    return Model(
        version=__version__,
        settings=settings_in_use(fitter.config.settings.for_sending(), scorer, cohort.schema),
        table_schema=stored_schema(scorer, inputs, held_out),
        scorer=scorer,
        familiarity=familiarity,
        profile=profile,
        decision=task.fit_decision(held_out, cohort.labels, cohort.groups, options),
    )
