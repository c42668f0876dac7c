"""Learning from a few local labels, with the source model as the prior.

Each input gets `auto`'s heads, fitted to the labelled patients. Their out-of-fold evidence and the
source's logits are then weighed against each other, under the task's own loss.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hilum.methods.auto import AutoSettings
from hilum.methods.auto.experts import ExpertData, fit_experts
from hilum.methods.auto.fit import feature_sources
from hilum.methods.auto.predictor import AutoPredictor, Fusion, Member
from hilum.methods.auto.sources import FieldSource, TextEmbeddingSource
from hilum.methods.inputs import Inputs
from hilum.methods.refitted import Refitted
from hilum.methods.stacking import Stacking
from hilum.model.model import Model
from hilum.model.scorer import Scorer
from hilum.parts import parts_within
from hilum.privacy import MIN_PATIENTS, count_patients, enough_patients
from hilum.stats.resampling import patient_weights
from hilum.tasks.links import SIGMOID, SOFTMAX, Link

SOURCE_PATIENTS = 25
"""With this many labelled patients, the prior gives the source and the local heads half each."""
CONCENTRATION = 6
"""Of the Dirichlet prior on those shares. Out-of-fold scores of a few patients are very noisy."""
OFFSET_PENALTY = 0.2
"""Weak, since the outcome may be far more or less common than at the source."""
TREES = 100


class LocalData(ExpertData):
    """A head that was fitted to an outcome of a few patients would be a picture of them."""

    def learnable(self) -> np.ndarray:
        """The cases that a head may learn from: all but those of a class with too few patients."""
        if self.task.link is not SOFTMAX:
            return np.ones(len(self.groups), bool)
        return self.targets @ self._enough(self.targets == 1) > 0

    @cached_property
    def responses(self) -> np.ndarray:
        """Related probabilities share one response, and one with too few patients has none."""
        responses, targets = super().responses, self.targets
        if self.task.link is not SIGMOID:
            return responses
        if self.task.direction is not None:
            responses = responses.mean(axis=1, keepdims=True) * self.task.direction
            targets = np.nansum(targets, axis=1, keepdims=True)
            return responses * self._enough(targets > 0)
        return responses * self._enough(targets == 1) * self._enough(targets == 0)

    def _enough(self, cases: np.ndarray) -> np.ndarray:
        return np.array([enough_patients(self.groups[own]) for own in cases.T])


@dataclass(frozen=True)
class Refit:
    scorer: Scorer
    logits: np.ndarray
    """Of every case of the target."""
    source_share: float
    """The source's part of the weights."""


class Refitter:
    """Scales and words come from all of the target's cases. They need no label."""

    def __init__(self, model: Model, inputs: Inputs) -> None:
        """`inputs` are prepared."""
        self._model, self._groups = model, inputs.cohort.groups
        predictor = model.scorer.predictor
        logits = model.scorer.calibration(predictor.logits(inputs)[None])
        self._centre = logits.mean(axis=0)
        centred = logits - self._centre
        common = centred.mean(axis=1, keepdims=True) if model.task.link is SOFTMAX else 0
        self._spread = max(float((centred - common).std()), 1e-3)
        self._source = centred / self._spread
        read = inputs.without(inputs.cohort.filled().keys() - set(model.columns))
        meanings = {
            part.column: part
            for part in parts_within(predictor)
            if isinstance(part, TextEmbeddingSource)
        }
        settings = AutoSettings.model_validate({})
        sources = feature_sources(read, settings, predictor.frozen_image_encoder())
        self._features = [(each, *each.features(read)) for each in (*sources, *meanings.values())]

    def fit(self, cases: np.ndarray, labels: np.ndarray, seed: int) -> Refit:
        """Reads the `labels` of `cases`, a mask, and no others."""
        task, members, held_out, fitted = self._model.task, [], [self._source], [self._source]
        for source, features, has in self._features:
            own = np.flatnonzero(cases & has)
            data = LocalData(task, features, labels, self._groups).take(own)
            own, data = own[kept := data.learnable()], data.take(kept)
            if not features.shape[1] or count_patients(data.groups) < 2 * MIN_PATIENTS:
                continue
            trees, experts = TREES if isinstance(source, FieldSource) else 0, []
            for expert, evidence in fit_experts(
                data, embedding=source.is_embedding, trees=trees, seed=seed
            ):
                experts.append(expert)
                fitted.append(expert.evidence(expert.head(features)) * has[:, None])
                held_out.append(fitted[-1] * ~cases[:, None])
                held_out[-1][own] = evidence
            members.append(Member(source=source, experts=experts))
        stacking = weighed(
            np.array(held_out)[:, cases],
            task.encoded(labels[cases]),
            patient_weights(self._groups[cases]),
            task.link,
            task.link.inverse(self._model.decision.prior),
        )
        share = float(stacking.weights[0] / stacking.weights.sum())
        return Refit(self._scorer(members, stacking), stacking(np.array(fitted)), share)

    def _scorer(self, members: list[Member], stacking: Stacking) -> Scorer:
        scorer, task = self._model.scorer, self._model.task
        slope, first = stacking.weights[0] / self._spread, scorer.calibration
        offset = stacking.offset + slope * (first.offset - self._centre)
        local = Stacking(weights=stacking.weights[1:], offset=offset)
        predictor = Refitted(
            method=scorer.method,
            source=scorer.predictor,
            source_weight=slope * first.weights[0],
            local=AutoPredictor(
                members=members, fusions=[Fusion(members=[True] * len(members), stacking=local)]
            ),
        )
        unchanged = Stacking.uniform(task, 1, 1, np.zeros(task.outputs))
        return scorer.model_copy(update={"predictor": predictor, "calibration": unchanged})


def weighed(
    scores: np.ndarray, targets: np.ndarray, weights: np.ndarray, link: Link, start: np.ndarray
) -> Stacking:
    """Weights for `scores` [sets, cases, outputs], of which the first set is the source's.

    They are the mode of the posterior of their logarithms, and so never zero: a few patients
    cannot show that a score is worthless, and with every weight zero the model would be constant.
    The prior's local share grows with the number of patients, as the local heads' accuracy does.
    """
    from scipy.optimize import minimize

    sets = len(scores)
    mean = np.array([SOURCE_PATIENTS, *(weights.sum() / (sets - 1) for _ in scores[1:])])
    mean = mean / mean.sum()
    shape = CONCENTRATION * mean

    def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
        logarithms, moved = values[:sets], values[sets:]
        own = np.exp(logarithms)
        losses, gradient = link.loss(np.tensordot(own, scores, axes=1) + start + moved, targets)
        error = gradient * weights[:, None]
        prior = CONCENTRATION * own.sum() - shape @ logarithms + OFFSET_PENALTY / 2 * moved @ moved
        by_weight = own * (np.tensordot(scores, error, axes=2) + CONCENTRATION) - shape
        by_offset = error.sum(axis=0) + OFFSET_PENALTY * moved
        return weights @ losses + prior, np.concatenate([by_weight, by_offset])

    bounds = [(-12, 4)] * sets + [(None, None)] * len(start)
    first = np.concatenate([np.log(mean), np.zeros(len(start))])
    best = minimize(loss, first, jac=True, method="L-BFGS-B", bounds=bounds).x
    return Stacking(weights=np.exp(best[:sets]), offset=start + best[sets:])
