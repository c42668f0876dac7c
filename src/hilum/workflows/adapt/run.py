"""`adapt`: move a model to another hospital, from that hospital's cases."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hilum.adaptation.adapt import given_shares
from hilum.adaptation.labelled import use_labels
from hilum.adaptation.noise import noise_confusion
from hilum.adaptation.summary import describe_adaptation, describe_sites, finished, score
from hilum.adaptation.transfer import Transfer
from hilum.cohort.description import described
from hilum.cohort.load import read_training
from hilum.cohort.schema import Schema
from hilum.command import Command, P
from hilum.console import say
from hilum.errors import HilumError
from hilum.features.image_store import ImageStore
from hilum.methods.inputs import Inputs
from hilum.model.folder import ModelSource, check_destination, is_model, load
from hilum.model.model import Model
from hilum.model.private import TrainingPatients
from hilum.model.verdict import verdict_of
from hilum.options import PathLike, parse_options
from hilum.tables.table import TableSource
from hilum.tasks.classes import Classes
from hilum.training.processes import is_main_process
from hilum.validation.fitting import Fitter, MethodConfig
from hilum.validation.setup import Setup, announced
from hilum.validation.study import actions, model_facts, unsafe_choices
from hilum.workflows.adapt.fit import fit_and_move, source_model, target_inputs
from hilum.workflows.adapt.options import FOR_A_MODEL, AdaptOptions
from hilum.workflows.adapt.results import Adaptation
from hilum.workflows.adapt.target import TargetTable, with_patients
from hilum.workflows.evaluate.run import NOT_CHECKED, training_patients, with_label


@dataclass(frozen=True)
class _Work:
    source: Model
    move: Transfer | None
    """None for a task that is adapted with labels alone."""
    table: TargetTable
    raw: Inputs
    trained: TrainingPatients | None
    actions: list[str] = field(default_factory=list)
    tables: dict[str, list[dict[str, Any]]] = field(default_factory=dict)
    fitter: Fitter | None = None
    history: dict[str, Any] | None = None


class _AdaptCommand(Command[P]):
    @staticmethod
    def function(
        source: TableSource | ModelSource,
        target: TableSource,
        label: str | Sequence[str] | None = None,
        out: PathLike | None = None,
        *_: P.args,
        **options: P.kwargs,
    ) -> Adaptation:
        """Adapts a model to another hospital, from that hospital's cases.

        Parameters
        ----------
        source
            A model, its folder, or a labelled table to fit one to.
        target
            The other hospital's cases. Labels are optional.
        label
            The column with the true classes.
        out
            The folder for the adapted model. Without it nothing is written.

        Returns
        -------
        Adaptation
            The adapted model, and the metrics before and after if `target` has labels.

        Examples
        --------
        >>> hilum.adapt("model", "new.csv", prevalence=0.5).model.classes
        ('normal', 'pneumonia')
        >>> hilum.adapt("model", "new.csv", method="marpda")
        Traceback (most recent call last):
        hilum.errors.HilumError: --method is for fitting to a source table...
        """
        chosen = parse_options(AdaptOptions, {"label": label, **options})
        return _adapt(source, target, out, chosen)


adapt = _AdaptCommand(AdaptOptions).function


def _adapt(
    source: TableSource | ModelSource,
    target: TableSource,
    out: PathLike | None,
    chosen: AdaptOptions,
) -> Adaptation:
    if out is not None:
        check_destination(Path(out), overwrite=chosen.overwrite)
    if is_model(source):
        work = _from_model(load(source), target, chosen)
    else:
        work = _from_table(source, target, chosen)
    adaptation = _reported(work, chosen)
    if out is not None and is_main_process():
        adaptation.write(Path(out), overwrite=chosen.overwrite)
        adaptation = replace(adaptation, model=load(out))
    if work.fitter and is_main_process():
        work.fitter.discard_checkpoints()
    return adaptation


def _from_model(model: Model, target: TableSource, options: AdaptOptions) -> _Work:
    for name in sorted(options.model_fields_set - FOR_A_MODEL):
        flag = "set" if name == "settings" else name.replace("_", "-")
        raise HilumError(
            f"--{flag} is for fitting to a source table, and this model is already trained. "
            "Leave it out, or give the source table in place of the model."
        )
    table = _read_target(target, with_label(model.table_schema, options), options)
    raw = Inputs(table.cohort, ImageStore(keep_pixels=True, sampling=model.scorer.sampling))
    move = None
    if model.profile or not options.use_labels:
        move = Transfer.of(model, raw, options.prevalence)
    return _Work(model, move, table, raw, training_patients(model))


def _from_table(source: TableSource, target: TableSource, options: AdaptOptions) -> _Work:
    config = MethodConfig.of(options.method, options)
    if options.no_guard and (options.prevalence is not None or not config.method.aligns):
        raise HilumError("--no-guard is for --method marpda without --prevalence. Leave it out.")
    reading = announced(read_training(source, options))
    table = _read_target(target, described(reading.cohort), options)
    setup = Setup.after(reading, options)
    fitter = Fitter(setup, config)
    say(f"Fitting {config.method.name} to {len(setup.cohort):,} cases of the source.")
    move = None
    if isinstance(setup.cohort.task, Classes):
        guard = not options.no_guard
        move, fit = fit_and_move(fitter, table.cohort, options.prevalence, guard=guard)
        model = move.before.model
    else:
        model, fit = source_model(fitter, None)
    done = list(actions(setup, fit))
    for notice in done:
        say(notice)
    trained = TrainingPatients.of(setup.cohort, setup.inputs.image_store, setup.audit.survey)
    raw = target_inputs(fitter, table.cohort)
    return _Work(model, move, table, raw, trained, done, fit.tables, fitter, fit.history)


def _read_target(target: TableSource, schema: Schema, options: AdaptOptions) -> TargetTable:
    if not options.use_labels:
        Classes.required(schema.task, "Without --use-labels, adapt")
    if options.prevalence is not None:
        Classes.required(schema.task, "With --prevalence, adapt")
        given_shares(options.prevalence, schema.task, np.ones(schema.task.outputs))
    return TargetTable.read(target, schema, options)


def _reported(work: _Work, options: AdaptOptions) -> Adaptation:
    """The target's labels are first read here, after the unsupervised adaptation."""
    move, image_store, trained = work.move, work.raw.image_store, work.trained
    scored = move.before.scored if move else work.source.score(work.raw).errors == ""
    if not scored.all():
        say(f"Left out {(~scored).sum()} rows of the target that could not be scored.")
    raw, cohort = work.raw.take(scored), work.table.labelled(scored, trained, image_store)
    known = cohort.labelled
    model, learned = move.adapted.model if move else work.source, None
    if options.use_labels:
        learned = use_labels(model, raw, cohort.labels, options.folds, options.seed)
        model, trained = learned.model, with_patients(trained, cohort.take(known), image_store)

    before, after = work.source.score(raw), model.score(raw)
    summary = describe_adaptation(model.task, cohort.groups, move, learned)
    summary |= describe_sites(move, before, after, cohort) if move else {}
    summary |= model_facts(model) | {"actions": work.actions, "tables": work.tables}
    summary |= {"history": work.history} | _of_source(work, options)
    summary["caveats"] = [NOT_CHECKED] if work.trained is None and known.any() else []
    wanted = work.table.to_label(scored, after, summary["patients_to_label"], options.seed)
    if learned:
        after = replace(after, probabilities=learned.held_out, predictions=learned.predictions)
    else:
        del summary["decision"]["coverage"]
    metrics = {
        when: score(cohort, scores, options.seed)
        for when, scores in (("before", before), ("after", after))
        if known.any()
    }
    matrices = noise_confusion(model, raw, cohort, after.predictions)
    exact, sent = (
        finished(summary | {"noise_confusion": matrix}, metrics, private=private)
        for matrix, private in zip(matrices, (True, False), strict=True)
    )
    return Adaptation(exact | {"label_next": wanted}, model, trained, sent)


def _of_source(work: _Work, options: AdaptOptions) -> dict[str, Any]:
    """A table's audit, or a trained model's verdict."""
    if not work.fitter:
        return {"findings": None, "unsafe": [], "training": verdict_of(work.source).as_data()}
    setup = work.fitter.setup
    return {
        "findings": [finding.model_dump() for finding in setup.audit.findings],
        "unsafe": list(unsafe_choices(setup, options)),
        "training": None,
    }
