"""Recalibrating on the target's own labels, which only `--use-labels` allows."""

from dataclasses import replace

import numpy as np

from hilum.adaptation.adapt import UNSHIFTED, moved_to
from hilum.adaptation.shares import recalibrated
from hilum.adaptation.transfer import Transfer
from hilum.cohort.splits import grouped_folds
from hilum.errors import HilumError
from hilum.methods.stacking import Stacking
from hilum.model.model import Model
from hilum.model.scorer import fit_calibration
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.probability import class_prevalence, softmax
from hilum.stats.resampling import patient_weights
from hilum.tasks.class_decision import is_rare
from hilum.tasks.conformal import Conformal
from hilum.tasks.protocol import UNLABELLED

L2_PENALTY = 0.2
"""Weak, since the scores are known to be shifted."""


def check_labels(labels: np.ndarray, groups: np.ndarray) -> None:
    patients = [count_patients(groups[labels == label]) for label in set(labels) - {UNLABELLED}]
    if sum(count >= MIN_PATIENTS for count in patients) < 2:
        raise HilumError(
            f"--use-labels needs at least {MIN_PATIENTS} labelled patients in each of two classes, "
            f"and the target has {sorted(patients, reverse=True) or 'no labels'}. Label more "
            "cases, or give --prevalence instead."
        )


def use_labels(
    move: Transfer, labels: np.ndarray, folds: int, seed: int
) -> tuple[Model, np.ndarray]:
    """The recalibrated model, and out-of-fold probabilities: NaN for the unlabelled cases.

    `move` has read no label, so only a temperature and an offset are fitted in each fold.
    """
    adapted, target = move.adapted, replace(move.before, model=move.adapted.model)
    task = adapted.model.task
    indices = task.strata(labels)
    check_labels(indices, target.groups)
    scorer, known = adapted.model.scorer, indices != UNLABELLED
    every = scorer.calibration(scorer.predictor.logits(target.inputs)[None])
    logits, groups = every[known], target.groups[known]
    labels, indices = labels[known], indices[known]

    def fitted(cases: np.ndarray) -> Stacking:
        if adapted.outcome in UNSHIFTED:
            return fit_calibration(task, logits[cases], labels[cases], groups[cases])
        start = Stacking(weights=np.ones(1), offset=np.zeros(logits.shape[1]))
        centre = every.mean(axis=0)
        weights = patient_weights(groups[cases])
        stacking = start.refitted(
            (logits - centre)[None, cases], task.encoded(labels[cases]), weights, L2_PENALTY
        )
        return Stacking(
            weights=stacking.weights, offset=stacking.offset - stacking.weights * centre
        )

    fold_of = grouped_folds(indices, groups, folds, seed)
    held_out = np.empty(logits.shape)
    for fold in np.unique(fold_of):
        scored = fold_of == fold
        held_out[scored] = softmax(fitted(~scored)(logits[None, scored]))
    scorer = recalibrated(scorer, fitted(np.ones(len(labels), bool)))
    model = moved_to(target, scorer, class_prevalence(indices, logits.shape[1]))
    model = model.with_decision(
        conformal=Conformal.fit(held_out, indices, groups), balanced=is_rare(indices)
    )
    probabilities = np.full(every.shape, np.nan)
    probabilities[known] = held_out
    return model.model_copy(update={"adapted": "labelled"}), probabilities
