"""Learning from the target's own labels, which only `--use-labels` allows."""

from dataclasses import dataclass

import numpy as np

from hilum.adaptation.adapt import with_scorer
from hilum.adaptation.refit import Refitter
from hilum.cohort.splits import grouped_folds
from hilum.errors import HilumError
from hilum.methods.inputs import Inputs
from hilum.model.model import Model
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.tasks.options import DecisionOptions
from hilum.tasks.protocol import UNLABELLED, Decision


@dataclass(frozen=True)
class Learned:
    model: Model
    held_out: np.ndarray
    """Out-of-fold estimates; NaN for the unlabelled cases."""
    predictions: np.ndarray
    """Of those estimates, each by a decision that was fitted without its fold."""
    source_share: float


def check_labels(strata: np.ndarray, groups: np.ndarray) -> None:
    """There must be enough patients with the commonest outcome, and enough with another."""
    known = strata != UNLABELLED
    strata, groups = strata[known], groups[known]
    patients = {each: count_patients(groups[strata == each]) for each in np.unique(strata)}
    commonest = max(patients, key=patients.__getitem__, default=UNLABELLED)
    if count_patients(groups) < 2 * MIN_PATIENTS or not enough_patients(
        groups[strata != commonest]
    ):
        raise HilumError(
            f"--use-labels needs at least {MIN_PATIENTS} labelled patients in each of two classes "
            "or ranges of the outcome, and the target has "
            f"{sorted(patients.values(), reverse=True) or 'no labels'}. Label more cases."
        )


def use_labels(model: Model, raw: Inputs, labels: np.ndarray, folds: int, seed: int) -> Learned:
    """`model` has read none of the `labels`. Heads and weights are fitted again in each fold."""
    task, groups = model.task, raw.cohort.groups
    strata = task.strata(labels)
    check_labels(strata, groups)
    known, inputs = strata != UNLABELLED, model.scorer.prepared(raw)
    refitter = Refitter(model, inputs)
    fold_of = np.full(len(known), -1)
    fold_of[known] = grouped_folds(strata[known], groups[known], folds, seed)
    held_out = np.full((len(known), task.outputs), np.nan)
    scored = [fold_of == fold for fold in np.unique(fold_of[known])]
    for cases in scored:
        held_out[cases] = task.link(refitter.fit(known & ~cases, labels, seed).logits[cases])

    deciding = task.in_population(labels[known])
    options = DecisionOptions(coverage=model.decision.coverage)

    def decision(cases: np.ndarray) -> Decision:
        return deciding.fit_decision(held_out[cases], labels[cases], groups[cases], options)

    whole, refit = decision(known), refitter.fit(known, labels, seed)
    predictions = whole.decide(task, task.link(refit.logits)).predictions
    for cases in scored:
        predictions[cases] = decision(known & ~cases).decide(task, held_out[cases]).predictions
    changes = {"decision": whole, "adapted": "labelled", "folder": None}
    learned = with_scorer(model, refit.scorer, inputs).model_copy(update=changes)
    return Learned(learned, held_out, predictions, refit.source_share)


def next_to_label(
    estimates: np.ndarray, groups: np.ndarray, labelled: np.ndarray, count: int, seed: int
) -> list[np.ndarray]:
    """The cases of `count` patients with no label, spread evenly over the range of the scores.

    It is a systematic sample, in which every patient has the same chance. The cases that the model
    is least sure of would bias the scores, the prevalence and the prediction sets.
    """
    open_ = np.flatnonzero(~np.isin(groups, groups[labelled]))
    first = open_[np.unique(groups[open_], return_index=True)[1]]
    if not len(first):
        return []
    centred = estimates[first] - estimates[first].mean(axis=0)
    ranked = first[np.argsort(centred @ np.linalg.eigh(centred.T @ centred)[1][:, -1])]
    count = min(count, len(ranked))
    places = (np.arange(count) + np.random.default_rng(seed).random()) * len(ranked) / count
    return [np.flatnonzero(groups == groups[case]) for case in np.sort(ranked[places.astype(int)])]
