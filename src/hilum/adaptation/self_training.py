"""Self-training: refitting a model's linear heads to pseudo-labels of the target."""

from collections.abc import Callable

import numpy as np

from hilum.methods.heads import Linear
from hilum.methods.inputs import Inputs
from hilum.model.scorer import Scorer
from hilum.privacy import count_patients

ROUNDS = 10
PENALTY = 2.0
"""In units of the mean squared norm of a case's features."""
MIN_RIDGE_PATIENTS = 10


class TargetRidge:
    """Ridge regression on one embedding of the target, factorised once for all rounds."""

    def __init__(self, features: np.ndarray, groups: np.ndarray) -> None:
        self._centre, deviation = features.mean(axis=0), features.std(axis=0)
        floor = max(1e-3 * deviation.mean(), 1e-6)
        self._scale = deviation.clip(min=floor) * features.shape[1] ** 0.5
        self._design = (features - self._centre) / self._scale
        self._inverse = np.linalg.inv(self._design @ self._design.T + PENALTY * np.eye(len(groups)))
        own = self._inverse * (groups[:, None] == groups)
        self._held_out = np.eye(len(groups)) - np.linalg.solve(own, self._inverse)

    def held_out(self, centred: np.ndarray) -> np.ndarray:
        """Each patient's estimates from the others, so that no pseudo-label confirms itself."""
        return self._held_out @ centred

    def head(self, centred: np.ndarray) -> Linear:
        weights = self._design.T @ (self._inverse @ centred) / self._scale[:, None]
        return Linear(weights=weights, offset=-self._centre @ weights)


class SelfTraining:
    """Refits the linear heads on embeddings of a predictor that has `late_fusion`.

    Each keeps the mean and deviation of its estimates, so an input that counted for little still
    does. Any other predictor keeps its scores.
    """

    def __init__(self, scorer: Scorer, inputs: Inputs, logits: np.ndarray) -> None:
        """`logits` are the scorer's calibrated ones for `inputs`."""
        self._scorer, self.logits = scorer, logits
        self._fusion, groups = scorer.predictor.late_fusion(), inputs.cohort.groups
        self._estimates: list[list[np.ndarray]] = []
        self._present: list[np.ndarray] = []
        self._ridges: dict[int, TargetRidge] = {}
        """By the branch's position."""
        for position, branch in enumerate(self._fusion.branches if self._fusion else ()):
            features, has = branch.features(inputs)
            if branch.is_embedding and count_patients(groups[has]) >= MIN_RIDGE_PATIENTS:
                self._ridges[position] = TargetRidge(features[has], groups[has])
            self._estimates.append(branch.estimates(features))
            self._present.append(has)

    def run(
        self, pseudo_label: Callable[[np.ndarray], np.ndarray], kept: float
    ) -> tuple[Scorer, np.ndarray]:
        """The refitted scorer, and its leave-one-patient-out logits.

        `pseudo_label` gives labels from logits. `kept` is the weight of each old head.
        """
        if not (self._fusion and self._ridges):
            return self._scorer, self.logits
        logits, classes = self.logits, np.eye(self.logits.shape[1])
        estimates, targets = [list(own) for own in self._estimates], {}
        for _ in range(ROUNDS):
            one_hot = classes[pseudo_label(logits)]
            for position in self._ridges:
                estimates[position][0], targets[position] = self._refit(position, one_hot, kept)
            fused = self._fusion.fuse(estimates, np.array(self._present).T)
            logits = self._scorer.calibration(fused[None])
        heads = {}
        for position, ridge in self._ridges.items():
            old, new = self._fusion.branches[position].heads[0], ridge.head(targets[position])
            assert isinstance(old, Linear)
            mean = self._estimates[position][0][self._present[position]].mean(axis=0)
            heads[position] = Linear(
                weights=(kept * old.weights + new.weights).astype(np.float32),
                offset=kept * old.offset + (1 - kept) * mean + new.offset,
            )
        return self._scorer.model_copy(update={"predictor": self._fusion.with_heads(heads)}), logits

    def _refit(
        self, position: int, one_hot: np.ndarray, kept: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """A head's new estimates, and the scaled pseudo-labels that its ridge is fitted to."""
        has, old = self._present[position], self._estimates[position][0]
        mean, centred = old[has].mean(axis=0), one_hot[has] - one_hot[has].mean(axis=0)
        learned = self._ridges[position].held_out(centred)
        scale = (1 - kept) * (old[has] - mean).std() / max(learned.std(), 1e-9)
        new = mean + kept * (old - mean)
        new[has] += scale * learned
        return new, scale * centred
