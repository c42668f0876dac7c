"""A fit and its validation, gathered for the report."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from hilum import __version__
from hilum.encoders.image import ImageEncoder
from hilum.encoders.text import TextEncoder
from hilum.evaluation.repeats import Repeat
from hilum.evaluation.study import Study
from hilum.methods.inputs import Inputs
from hilum.model.method_facts import method_summary, settings_in_use
from hilum.model.model import Model
from hilum.parts import parts_within
from hilum.tasks.options import DecisionOptions
from hilum.tasks.protocol import Threshold
from hilum.validation.fitting import Fit, Fitter
from hilum.validation.folds import OutOfFold
from hilum.validation.options import StudyOptions
from hilum.validation.recurring import recurring
from hilum.validation.reliance import find_reliance
from hilum.validation.setup import Setup


def training_study(
    fitter: Fitter,
    options: StudyOptions,
    fit: Fit,
    validated: OutOfFold,
    model: Model,
    threshold: Threshold | None,
    others: Sequence[OutOfFold] = (),
) -> Study:
    setup = fitter.setup
    present = presence(setup.inputs, model.columns)
    # An operating point was fitted to these cases, so it may not answer them again.
    default = fit.decision(DecisionOptions(threshold=threshold))

    def repeat(each: OutOfFold) -> Repeat:
        alone = {
            name: np.where(has[:, None], each.alone[name], np.nan) for name, has in present.items()
        }
        return Repeat(each.probabilities, each.predictions, alone)

    return Study(
        answer=lambda estimates: default.decide(model.task, estimates).predictions,
        cohort=setup.cohort,
        probabilities=validated.probabilities,
        predictions=validated.predictions,
        scheme=options.split,
        folds=options.folds,
        seed=options.seed,
        commonest=validated.commonest,
        alone=repeat(validated).alone,
        other_repeats=list(map(repeat, others)),
        reliance=find_reliance(setup.cohort, model.columns, validated.alone, validated.folds),
        present=present,
        flow=setup.reading.flow,
        findings=[finding.model_dump() for finding in setup.audit.findings],
        actions=list(actions(setup, fit)),
        unsafe=list(unsafe_choices(setup, options)),
        tables=fit.tables | recurring(fit.candidates, validated.candidates.values()),
        history=fit.history,
        **model_facts(model),
    )


def presence(inputs: Inputs, used: list[str]) -> dict[str, np.ndarray]:
    """For each input that the model reads, which cases have it."""
    filled = inputs.cohort.filled()
    read = {name: set(columns) & set(used) for name, columns in inputs.by_name().items()}
    return {
        name: np.any([filled[column] for column in columns], axis=0)
        for name, columns in read.items()
        if columns
    }


def model_facts(model: Model) -> dict[str, Any]:
    """The fields of a `Study` that the model alone fills."""
    encoders = {
        part.name: {"name": part.name, "licence": part.licence}
        for part in parts_within(model)
        if isinstance(part, ImageEncoder | TextEncoder)
    }
    return {
        "inputs": model.columns,
        "method": model.scorer.method,
        "method_summary": method_summary(model.scorer, model.table_schema),
        "settings": settings_in_use(model.settings, model.scorer, model.table_schema),
        "encoders": list(encoders.values()),
        "decision": model.decision.facts(model.task),
        "version": __version__,
    }


def actions(setup: Setup, fit: Fit) -> Iterator[str]:
    """What was done about the findings, for the final model and in every fold."""
    preparation = fit.scorer.preparation
    if setup.cohort.groups.max() < setup.reading.cohort.groups.max():
        yield "Patients who share a picture were kept in one fold."
    for column, reason in preparation.dropped.items():
        yield f"Dropped the column {column!r}: {reason.rstrip('.')}. --keep restores it."
    if preparation.names and setup.cohort.texts:
        yield "Removed the disease names and their synonyms from the notes."
    if preparation.removes_results:
        yield "Removed statements of test results from the notes."
    if preparation.removed_words:
        yield f"Removed words that gave the label away: {', '.join(preparation.removed_words)}."
    for column in fit.scorer.blanking:
        yield (
            f"Blanked {column!r} outside each image's anatomy, since the image borders predict "
            "the label. --no-blank keeps them."
        )


def unsafe_choices(setup: Setup, options: StudyOptions) -> Iterator[str]:
    if options.split == "row":
        yield "Folds are by row (--split row), so a patient can be in training and scored too."
    if options.no_mask:
        yield "Notes were not masked (--no-mask), so they may state the answer."
    if options.no_blank and setup.audit.blanking:
        yield "Image borders that predict the label were kept (--no-blank)."
