"""The heads of one input, and the scaling of their estimates into evidence."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from hilum.cohort.splits import grouped_folds
from hilum.features.rows import Rows
from hilum.methods.auto.predictor import Expert
from hilum.methods.auto.trees import fit_trees
from hilum.methods.heads import Forest, Linear
from hilum.methods.ridge import fit_ridge
from hilum.methods.stacking import Stacking
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.stats.resampling import case_weights
from hilum.tasks.links import SOFTMAX
from hilum.tasks.protocol import Task

TREE_FOLDS = 5
RIDGE_FOLDS = 10
ROWS_PER_RIDGE_FOLD = 128
MIN_SPREAD = 0.05
"""Evidence is scaled to a deviation of one, unless that would only magnify noise."""
POOLING = 1, 0.75, 0.5
"""How far the evidence of related outputs is shrunk towards one score. Chosen out of fold."""
MOSTLY_KNOWN = 0.9
"""A finding that is unknown more often than this allows gets a ridge fit of its own."""


@dataclass(frozen=True)
class ExpertData:
    """The cases that have one input."""

    task: Task
    features: np.ndarray | Rows
    labels: np.ndarray
    groups: np.ndarray

    def take(self, cases: np.ndarray) -> Self:
        features = Rows.of(self.features).take(cases)
        return replace(
            self, features=features, labels=self.labels[cases], groups=self.groups[cases]
        )

    @cached_property
    def targets(self) -> np.ndarray:
        return self.task.encoded(self.labels)

    @cached_property
    def weights(self) -> np.ndarray:
        return case_weights(self.groups)

    @cached_property
    def prior(self) -> np.ndarray:
        return self.task.link.prior(self.targets, self.weights)

    @cached_property
    def responses(self) -> np.ndarray:
        """What a head regresses on. Centred, an unknown target is 0 and favours neither side.

        For hazards these are the martingale residuals by interval.
        """
        if self.task.link is SOFTMAX:
            return self.targets
        return np.nan_to_num(self.targets - self.prior)

    def folds(self, count: int, seed: int) -> np.ndarray:
        return grouped_folds(self.task.strata(self.labels), self.groups, count, seed)


def fit_experts(
    data: ExpertData, *, embedding: bool, trees: int, seed: int
) -> Iterator[tuple[Expert, np.ndarray]]:
    """Each expert, with its out-of-fold evidence."""
    yield _scaled(data, *_masked_ridge(data, embedding, seed))
    if trees and count_patients(data.groups) >= 2 * MIN_PATIENTS:
        cases = data.features[:], data.responses, data.groups, data.folds(TREE_FOLDS, seed)
        yield _scaled(data, *fit_trees(*cases, trees, seed))


def _ridge(data: ExpertData, standardise: bool, seed: int) -> tuple[Linear, np.ndarray]:
    folds = data.folds(max(RIDGE_FOLDS, len(data.groups) // ROWS_PER_RIDGE_FOLD), seed)
    cases = data.features, data.responses, data.weights, folds
    return fit_ridge(*cases, standardise=standardise, each_output=data.task.independent)


def _masked_ridge(data: ExpertData, standardise: bool, seed: int) -> tuple[Linear, np.ndarray]:
    """Findings with many unknown labels are fitted again, on the cases where they are known."""
    head, estimates = _ridge(data, standardise, seed)
    if not data.task.independent:
        return head, estimates
    known = ~np.isnan(data.targets)
    patterns: dict[bytes, list[int]] = {}
    for output in np.flatnonzero(known.mean(axis=0) < MOSTLY_KNOWN).tolist():
        patterns.setdefault(known[:, output].tobytes(), []).append(output)
    for outputs in patterns.values():
        if enough_patients(data.groups[cases := known[:, outputs[0]]]):
            own, held_out = _ridge(data.take(cases), standardise, seed)
            head.weights[:, outputs] = own.weights[:, outputs]
            head.offset[outputs] = own.offset[outputs]
            estimates[:, outputs] = Rows.of(data.features).apply(own)[:, outputs]
            estimates[np.ix_(cases, outputs)] = held_out[:, outputs]
    return head, estimates


def _scaled(
    data: ExpertData, head: Linear | Forest, estimates: np.ndarray
) -> tuple[Expert, np.ndarray]:
    shares = data.prior if data.task.link is SOFTMAX else None
    raw = Expert(head=head, shares=shares).evidence(estimates)
    experts = []
    for mixing in _mixings(data):
        spread = (raw if mixing is None else raw @ mixing).std()
        experts.append(
            Expert(head=head, shares=shares, mixing=mixing, spread=max(spread, MIN_SPREAD))
        )
    best = experts[0]
    if len(experts) > 1:
        best = min(experts, key=lambda expert: fused_loss(data, expert.evidence(estimates)))
    return best, best.evidence(estimates)


def _mixings(data: ExpertData) -> list[np.ndarray | None]:
    prior, direction = data.prior, data.task.direction
    if data.task.link is SOFTMAX:
        if direction is None:
            return [None]
        direction = direction - prior @ direction
        scale, information = np.eye(len(prior)), prior
    else:
        # A residual over its variance is a step on the scale of logits.
        variance = np.square(data.responses).mean(axis=0).clip(min=1e-4)
        scale, information = np.diag(1 / variance), variance
        if direction is None:
            return [scale]
    pooled = np.outer(information * direction, direction) / (information @ direction**2)
    return [scale @ (share * pooled + (1 - share) * np.eye(len(prior))) for share in POOLING]


def fused_loss(data: ExpertData, evidence: np.ndarray) -> float:
    link = data.task.link
    start = Stacking.uniform(data.task, 1, 0, link.inverse(data.prior))
    fitted = start.refitted(evidence[None], data.targets, data.weights, 1, link)
    return data.weights @ link.loss(fitted(evidence[None]), data.targets)[0]
