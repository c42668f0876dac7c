"""Which cases a network learns from, what each weighs, and the order they come in."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from hilum.cohort.splits import grouped_folds
from hilum.stats.resampling import patient_weights
from hilum.training.settings import TrainingSettings

ABSENT_COUNT = 0.01
"""The count given to a class that no case has, so that its logit stays finite."""


@dataclass(frozen=True)
class TrainingCases:
    labels: np.ndarray
    learning: np.ndarray
    """Indices of the cases that gradients come from."""
    validation: np.ndarray
    """Indices of the other patients' cases, which only choose the epoch."""
    weights: np.ndarray
    """Per case, by its class and its patient's number of cases. The learning cases' mean is 1."""
    shift: np.ndarray
    """[classes]: the log of each class's share of the weight."""
    log_prior: np.ndarray
    """[classes]: the log of each class's share of the cases."""

    @classmethod
    def divide(
        cls,
        labels: np.ndarray,
        groups: np.ndarray,
        class_count: int,
        settings: TrainingSettings,
        seed: int,
    ) -> Self:
        validation = _validation_cases(labels, groups, settings.set_aside, seed)

        def learned(weights: np.ndarray) -> np.ndarray:
            return np.bincount(labels[~validation], weights[~validation], class_count)

        weights = patient_weights(groups) if settings.weigh_patients else np.ones(len(labels))
        weights *= learned(weights)[labels] ** -settings.class_weights
        weights /= weights[~validation].mean()
        return cls(
            labels=labels,
            learning=np.flatnonzero(~validation),
            validation=np.flatnonzero(validation),
            weights=weights.astype(np.float32),
            shift=_log_proportions(learned(weights)),
            log_prior=_log_proportions(np.bincount(labels, minlength=class_count)),
        )

    def batches(self, size: int, min_steps: int, random: np.random.Generator) -> np.ndarray:
        """[steps, size]: one epoch of full batches, since a last batch of one breaks batch norm."""
        count = len(self.learning)
        steps = max(-(-count // size), min_steps)
        rounds = [random.permutation(self.learning) for _ in range(-(-steps * size // count))]
        return np.concatenate(rounds)[: steps * size].reshape(steps, size)


def _validation_cases(
    labels: np.ndarray, groups: np.ndarray, share: float, seed: int
) -> np.ndarray:
    if share == 0:
        return np.zeros(len(labels), dtype=bool)
    validation = grouped_folds(labels, groups, min(round(1 / share), len(labels)), seed) == 0
    never_learned = ~np.isin(labels, labels[~validation])
    return validation & ~np.isin(groups, groups[never_learned])


def _log_proportions(counts: np.ndarray) -> np.ndarray:
    return np.log(np.maximum(counts, ABSENT_COUNT) / counts.sum()).astype(np.float32)
