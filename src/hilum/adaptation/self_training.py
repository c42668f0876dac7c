"""Turning a model's linear heads towards the target's own structure, from guessed labels."""

from collections.abc import Callable

import numpy as np

from hilum.methods.auto.predictor import AutoPredictor
from hilum.methods.auto.sources import ImageSource, MeaningSource
from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.model.scorer import Scorer
from hilum.privacy import count_patients

ROUNDS = 10
PENALTY = 2.0
"""In units of a case's mean squared length."""
LEAST_PATIENTS = 10


class TargetRidge:
    """Ridge regression on one embedding of the target, for one set of guesses after another."""

    def __init__(self, features: np.ndarray, groups: np.ndarray) -> None:
        self._centre, deviation = features.mean(axis=0), features.std(axis=0)
        floor = max(1e-3 * deviation.mean(), 1e-6)
        self._scale = deviation.clip(min=floor) * features.shape[1] ** 0.5
        self._design = (features - self._centre) / self._scale
        self._inverse = np.linalg.inv(self._design @ self._design.T + PENALTY * np.eye(len(groups)))
        own = self._inverse * (groups[:, None] == groups)
        self._held_out = np.eye(len(groups)) - np.linalg.solve(own, self._inverse)

    def held_out(self, centred: np.ndarray) -> np.ndarray:
        """Each patient's estimates from the others, so that no guess confirms itself."""
        return self._held_out @ centred

    def head(self, centred: np.ndarray) -> Linear:
        weights = self._design.T @ (self._inverse @ centred) / self._scale[:, None]
        return Linear(weights=weights, offset=-self._centre @ weights)


class SelfTraining:
    """Only `auto`'s heads on embeddings turn. Each keeps the mean and spread of its estimates,
    so an input that counted for little still does. Any other model keeps its scores.
    """

    def __init__(self, scorer: Scorer, inputs: Inputs, logits: np.ndarray) -> None:
        """`logits` are the scorer's calibrated ones for `inputs`."""
        self._scorer, self.logits = scorer, logits
        self._estimates: list[np.ndarray] = []
        self._present: list[np.ndarray] = []
        self._ridges: dict[int, TargetRidge] = {}
        """By the expert's position."""
        if not isinstance(predictor := scorer.predictor, AutoPredictor):
            return
        self._predictor, groups = predictor, inputs.cohort.groups
        self._member_of: list[int] = []
        for member in predictor.members:
            features, has = member.source.features(inputs)
            embedded = isinstance(member.source, ImageSource | MeaningSource)
            if embedded and count_patients(groups[has]) >= LEAST_PATIENTS:
                self._ridges[len(self._estimates)] = TargetRidge(features[has], groups[has])
            self._estimates += [expert.head(features) for expert in member.experts]
            self._member_of += [len(self._present)] * len(member.experts)
            self._present.append(has)

    def run(
        self, guess: Callable[[np.ndarray], np.ndarray], kept: float
    ) -> tuple[Scorer, np.ndarray]:
        """The turned scorer, and its logits for each patient as if held out.

        `guess` gives labels from logits. `kept` is the share of each old head that stays.
        """
        if not self._ridges:
            return self._scorer, self.logits
        logits, classes = self.logits, np.eye(self.logits.shape[1])
        for _ in range(ROUNDS):
            guesses = classes[guess(logits)]
            estimates, targets = list(self._estimates), {}
            for position in self._ridges:
                estimates[position], targets[position] = self._turned(position, guesses, kept)
            logits = self._fused(estimates)
        return self._with_heads(targets, kept), logits

    def _has(self, position: int) -> np.ndarray:
        return self._present[self._member_of[position]]

    def _turned(
        self, position: int, guesses: np.ndarray, kept: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """An expert's new estimates, and the scaled guesses that its ridge is fitted to."""
        has, old = self._has(position), self._estimates[position]
        mean, centred = old[has].mean(axis=0), guesses[has] - guesses[has].mean(axis=0)
        learned = self._ridges[position].held_out(centred)
        scale = (1 - kept) * (old[has] - mean).std() / max(learned.std(), 1e-9)
        new = mean + kept * (old - mean)
        new[has] += scale * learned
        return new, scale * centred

    def _fused(self, estimates: list[np.ndarray]) -> np.ndarray:
        evidence = [
            expert.evidence(estimates[position]) * self._has(position)[:, None]
            for position, (_, expert) in enumerate(self._predictor.experts())
        ]
        logits = self._predictor.fused(np.array(evidence), np.array(self._present).T)
        return self._scorer.calibration(logits[None])

    def _with_heads(self, targets: dict[int, np.ndarray], kept: float) -> Scorer:
        members = list(self._predictor.members)
        for position, ridge in self._ridges.items():
            member = members[self._member_of[position]]
            expert, *others = member.experts
            old, new = expert.head, ridge.head(targets[position])
            assert isinstance(old, Linear)
            mean = self._estimates[position][self._has(position)].mean(axis=0)
            head = Linear(
                weights=(kept * old.weights + new.weights).astype(np.float32),
                offset=kept * old.offset + (1 - kept) * mean + new.offset,
            )
            experts = [expert.model_copy(update={"head": head}), *others]
            members[self._member_of[position]] = member.model_copy(update={"experts": experts})
        predictor = self._predictor.model_copy(update={"members": members})
        return self._scorer.model_copy(update={"predictor": predictor})
