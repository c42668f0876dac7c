"""Adapting a model to another hospital's unlabelled cases."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from hilum.adaptation.groups import Grouping, find_groups
from hilum.adaptation.self_training import SelfTraining
from hilum.adaptation.shares import estimate_prevalence, offset_for, with_offset
from hilum.adaptation.sites import ScoreSpace, shares_differ
from hilum.adaptation.target import Target, large_enough
from hilum.model.familiarity import Familiarity
from hilum.model.model import Model
from hilum.model.scorer import Scorer
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.probability import softmax
from hilum.tasks.classes import Classes
from hilum.tasks.conformal import Conformal
from hilum.tasks.prevalence import prevalence_by_class
from hilum.tasks.protocol import Prevalence, Task

SOURCE_WEIGHT = 0.3
"""The old heads' weight in self-training, when a prevalence is given and no clusters match it."""
PREVALENCE_TOLERANCE = 0.1
"""Clusters whose sizes are this near the given prevalence set the threshold in its place."""
MAX_CASES = 2000
MIN_PREVALENCE = 1e-4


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
    if groups and np.abs(groups.shares - shares).max() <= PREVALENCE_TOLERANCE:
        outcome, found = AdaptOutcome.GROUPS, groups
    elif given is not None:
        outcome, found = (
            AdaptOutcome.GIVEN_SHARES,
            _at_prevalence(target, training, given, patients),
        )
    else:
        return Adapted(without_guarantees(model), AdaptOutcome.NO_GROUPS, shares)

    columns = [target.inputs.by_name()[name] for name in needed]
    scorer = with_offset(found.scorer, offset_for(found.logits, found.shares), columns)
    return Adapted(moved_to(target, scorer, found.shares), outcome, found.shares)


def _unshifted(target: Target, shares: np.ndarray, *, given: bool) -> Adapted:
    """An estimated prevalence is only shown: correcting for it would miss a rare class."""
    model = target.model
    if given and shares_differ(
        shares, model.decision.prior, target.groups, target.profile.patients
    ):
        corrected = model.with_decision(expected_prevalence=shares)
        return Adapted(without_guarantees(corrected), AdaptOutcome.OTHER_SHARES, shares)
    return Adapted(without_guarantees(model), AdaptOutcome.ALIKE, shares)


def without_guarantees(model: Model) -> Model:
    """With no label from the target, only the set of all classes is known to cover the truth."""
    thresholds = model.class_decision("adapt").conformal.thresholds
    everything = model.with_decision(conformal=Conformal(thresholds=np.zeros_like(thresholds)))
    return everything.model_copy(update={"adapted": "unlabelled", "folder": None})


def moved_to(target: Target, scorer: Scorer, shares: np.ndarray) -> Model:
    """The source's operating point and prevalence do not carry over to changed scores."""
    model, known = target.model, target.model.familiarity
    seen = Familiarity.fit(target.inputs, scorer.predictor.frozen_image_encoder()).images
    images = {column: seen.get(column, usual) for column, usual in known.images.items()}
    trained = shares.clip(min=MIN_PREVALENCE)
    moved = model.with_decision(
        operating_point=None,
        balanced=False,
        threshold=None,
        trained_prevalence=trained,
        expected_prevalence=None,
    )
    changes = {"scorer": scorer, "familiarity": known.model_copy(update={"images": images})}
    return without_guarantees(moved.model_copy(update=changes))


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
