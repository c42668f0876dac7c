"""Between a method's logits and a task's estimates, with the loss that belongs to each link."""

from typing import Protocol

import numpy as np

from hilum.probability import log_softmax, softmax


class Link(Protocol):
    """Logits, estimates and targets are all [cases, outputs]. A target of NaN adds no loss."""

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        """The estimates."""

    def inverse(self, estimates: np.ndarray) -> np.ndarray: ...

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each case's loss, and its gradient by the logits."""

    def prior(self, targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """[outputs]: the estimate for a case of which nothing is known."""


class Softmax:
    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return softmax(logits)

    def inverse(self, estimates: np.ndarray) -> np.ndarray:
        return np.log(estimates)

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        logarithms = log_softmax(logits)
        return -(logarithms * targets).sum(axis=1), np.exp(logarithms) - targets

    def prior(self, targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        """Smoothed by half a case, so that an absent class has a finite logarithm."""
        counts = (targets.sum(axis=0) if weights is None else weights @ targets) + 0.5
        return counts / counts.sum()


class Sigmoid:
    """Each output is a probability of its own: a finding, or the hazard in an interval."""

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(logits.astype(float) / 2)) / 2

    def inverse(self, estimates: np.ndarray) -> np.ndarray:
        return np.log(estimates / (1 - estimates))

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        known = ~np.isnan(targets)
        losses = np.logaddexp(0, logits) - logits * targets
        return losses.sum(axis=1, where=known), np.where(known, self(logits) - targets, 0)

    def prior(self, targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        weights = np.ones(len(targets)) if weights is None else weights
        return (weights @ np.nan_to_num(targets) + 0.5) / (weights @ ~np.isnan(targets) + 1)


class Identity:
    """For a standardised number, under squared loss."""

    def __call__(self, logits: np.ndarray) -> np.ndarray:
        return logits.astype(float)

    def inverse(self, estimates: np.ndarray) -> np.ndarray:
        return estimates

    def loss(self, logits: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return np.square(logits - targets).sum(axis=1) / 2, logits - targets

    def prior(self, targets: np.ndarray, weights: np.ndarray | None = None) -> np.ndarray:
        return np.average(targets, axis=0, weights=weights)


SOFTMAX, SIGMOID, IDENTITY = Softmax(), Sigmoid(), Identity()
