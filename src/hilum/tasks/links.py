"""Between a method's logits and a task's estimates, with the loss that belongs to each link."""

from typing import Protocol

import numpy as np

from hilum.probability import log_softmax, softmax


class Link(Protocol):
    """Logits, estimates and targets are all [cases, outputs]."""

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


SOFTMAX = Softmax()
