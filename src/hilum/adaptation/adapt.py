"""Adapting a model to another hospital's unlabelled cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hilum.adaptation.groups import Grouping, find_groups
from hilum.adaptation.self_training import SelfTraining
from hilum.adaptation.shares import estimate_prevalence, offset_for, offset_for_mean, with_offset
from hilum.adaptation.sites import ScoreSpace, shares_differ
from hilum.adaptation.target import Target, large_enough
from hilum.adaptation.thresholds import (
    MIN_PREVALENCE,
    answered,
    answers_fit,
    balanced_cut,
    cuts_of,
)
from hilum.methods.inputs import Inputs
from hilum.model.familiarity import Familiarity
from hilum.model.model import Model
from hilum.model.scorer import Scorer
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.probability import softmax
from hilum.tasks.classes import Classes
from hilum.tasks.conformal import Conformal
from hilum.tasks.prevalence import at_prevalence, prevalence_by_class
from hilum.tasks.protocol import Prevalence, Task

SOURCE_WEIGHT = 0.3
"""The old heads' weight in self-training, when a prevalence is given and no clusters match it."""
PREVALENCE_TOLERANCE = 0.1
"""Clusters whose sizes are this near the given prevalence set the threshold in its place."""
MEAN_TOLERANCE = 0.2
"""In log-odds: how far a mean probability may lie from the given prevalence."""
ONE_ANSWER = 0.99
"""A model that gives this share of the cases one answer tells none of them apart."""
MAX_CASES = 2000


class AdaptOutcome(StrEnum):
    ALIKE = "alike"
    OTHER_SHARES = "other-shares"
    NO_GROUPS = "no-groups"
    GROUPS = "groups"
    GIVEN_SHARES = "given-shares"
    UNGUARDED = "unguarded"


UNSHIFTED = (AdaptOutcome.ALIKE, AdaptOutcome.OTHER_SHARES)


@dataclass(frozen=True)
class Adapted:
    model: Model
    outcome: AdaptOutcome
    shares: np.ndarray
    """The prevalence of each class at the target: given, or estimated."""


def given_shares(prevalence: Prevalence, task: Task, trained: np.ndarray) -> np.ndarray:
    """As `prevalence_by_class`, but a named class may have the share 0."""
    if isinstance(prevalence, Mapping):
        prevalence = {name: share or MIN_PREVALENCE for name, share in prevalence.items()}
    shares = prevalence_by_class(prevalence, Classes.required(task, "adapt").question, trained)
    return shares / shares.sum()


def adapt_model(target: Target, prevalence: Prevalence | None = None) -> Adapted:
    model, space = target.model, ScoreSpace(target.profile)
    needed, cases = _comparable(target)
    logits, patients = target.logits[cases], target.groups[cases]
    training = SelfTraining(model.scorer, target.inputs.take(cases), logits)
    groups = find_groups(training, space, patients)
    given = None
    if prevalence is not None:
        given = given_shares(prevalence, model.table_schema.task, model.decision.prior)
        plausible = [given]
    else:
        plausible = [groups.shares] if groups else []
        # Clusters that are not classes imply a wrong prevalence, which looks like a shift, so the
        # estimate is tried too. Not if a class is absent: a shift then looks like cases of it.
        if not groups or groups.shares.all():
            plausible.append(estimate_prevalence(softmax(target.logits), model.decision.prior))

    if not any(distance.moved for distance in target.distances.values()):
        for shares in plausible:
            if not space.displaced(logits, shares, patients):
                return _unshifted(target, shares, given=given is not None)
    shares = plausible[0]
    columns = [target.inputs.by_name()[name] for name in needed]
    if groups and np.abs(groups.shares - shares).max() <= PREVALENCE_TOLERANCE:
        outcome, scorer = AdaptOutcome.GROUPS, groups.scorer
        cut = offset_for(groups.logits, groups.shares)
        if given is None:
            moved = _moved_to(target, with_offset(scorer, cut, columns), groups.shares)
            return Adapted(moved, outcome, groups.shares)
    elif given is None:
        return Adapted(without_guarantees(model), AdaptOutcome.NO_GROUPS, shares)
    elif _stays(target, logits, cut := -np.log(cuts_of(model)), given, patients):
        outcome, scorer = AdaptOutcome.GIVEN_SHARES, model.scorer
    else:
        found = _at_prevalence(target, training, given, patients)
        outcome, scorer = AdaptOutcome.GIVEN_SHARES, found.scorer
        cut = balanced_cut(found.logits, given)

    scores = scorer.calibration(scorer.predictor.logits(target.inputs.take(cases))[None])
    offset = offset_for_mean(scores, given)
    moved = _moved_to(target, with_offset(scorer, offset, columns), given)
    return Adapted(moved.with_decision(cuts=softmax((offset - cut)[None])[0]), outcome, given)


def _stays(
    target: Target, logits: np.ndarray, cut: np.ndarray, shares: np.ndarray, patients: np.ndarray
) -> bool:
    """Whether the model keeps its threshold.

    On images far from home the ranking may be reversed, and a central threshold is then the worst.
    So there it moves only for a model that is of no use as it is, with one answer for all.
    """
    images = target.inputs.cohort.images
    far = any(each.foreign for name, each in target.distances.items() if name in images)
    if far and answered(logits + cut).max() < ONE_ANSWER:
        return True
    return answers_fit(logits, cut, shares, patients)


def _unshifted(target: Target, shares: np.ndarray, *, given: bool) -> Adapted:
    """An estimated prevalence is only shown: correcting for it would miss a rare class.

    A given one moves the probabilities, and leaves every answer as it was.
    """
    model, prior = target.model, target.model.decision.prior
    probabilities = softmax(target.logits)
    differ = shares_differ(shares, prior, target.groups, target.profile.patients)
    if not given or (not differ and _has_mean(probabilities, shares)):
        return Adapted(without_guarantees(model), AdaptOutcome.ALIKE, shares)
    if not _has_mean(at_prevalence(probabilities, prior, shares), shares):
        # The prevalence that the scores are calibrated for here, so that Bayes' rule fits the mean.
        prior = softmax((np.log(shares) - offset_for_mean(target.logits, shares))[None])[0]
    corrected = model.with_decision(
        trained_prevalence=prior,
        expected_prevalence=shares,
        balanced=False,
        threshold=None,
        cuts=cuts_of(model),
    )
    return Adapted(without_guarantees(corrected), AdaptOutcome.OTHER_SHARES, shares)


def _has_mean(probabilities: np.ndarray, shares: np.ndarray) -> bool:
    gaps = np.abs(probabilities.mean(axis=0) - shares)
    return bool((gaps <= MEAN_TOLERANCE * shares * (1 - shares)).all())


def without_guarantees(model: Model) -> Model:
    """With no label from the target, only the set of all classes is known to cover the truth."""
    thresholds = model.class_decision("adapt").conformal.thresholds
    everything = model.with_decision(conformal=Conformal(thresholds=np.zeros_like(thresholds)))
    return everything.model_copy(update={"adapted": "unlabelled", "folder": None})


def with_scorer(model: Model, scorer: Scorer, inputs: Inputs) -> Model:
    """Images like those of `inputs`, which are prepared, are then the familiar ones."""
    known = model.familiarity
    seen = Familiarity.fit(inputs, scorer.predictor.frozen_image_encoder()).images
    images = {column: seen.get(column, usual) for column, usual in known.images.items()}
    changes = {"scorer": scorer, "familiarity": known.model_copy(update={"images": images})}
    return model.model_copy(update=changes)


def _moved_to(target: Target, scorer: Scorer, shares: np.ndarray) -> Model:
    """The source's operating point and prevalence do not carry over to changed scores."""
    moved = with_scorer(target.model, scorer, target.inputs).with_decision(
        operating_point=None,
        balanced=False,
        threshold=None,
        cuts=None,
        trained_prevalence=shares.clip(min=MIN_PREVALENCE),
        expected_prevalence=None,
    )
    return without_guarantees(moved)


def _comparable(target: Target) -> tuple[list[str], np.ndarray]:
    """The moved inputs that most cases have, and the indices of the cases that have them all.

    Among all cases, those with and without a moved input would look like two groups.
    """
    needed: list[str] = []
    cases = np.ones(len(target.inputs), bool)
    for name, distance in sorted(target.distances.items(), key=lambda each: -each[1].between_sites):
        both = cases & target.descriptions[name][1]
        if distance.moved and both.mean() >= 0.5 and large_enough(target.groups[both]):
            needed, cases = [*needed, name], both
    drawn = np.random.default_rng(0).permutation(np.flatnonzero(cases))[:MAX_CASES]
    return needed, np.sort(drawn)


def _at_prevalence(
    target: Target, training: SelfTraining, shares: np.ndarray, patients: np.ndarray
) -> Grouping:
    """Self-training makes a wrong ranking worse, so where that is likely only thresholds move."""
    sizes = shares[shares > 2 * MIN_PREVALENCE] * count_patients(patients)
    foreign = any(distance.foreign for distance in target.distances.values())
    if foreign or len(sizes) < 2 or sizes.min() < MIN_PATIENTS:
        return Grouping(target.model.scorer, training.logits, shares)

    def pseudo_label(logits: np.ndarray) -> np.ndarray:
        return (logits + offset_for(logits, shares)).argmax(axis=1)

    return Grouping(*training.run(pseudo_label, SOURCE_WEIGHT), shares)
