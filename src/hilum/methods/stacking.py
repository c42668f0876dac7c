"""A weighted sum of class scores, fitted by a link's loss: both fusion and calibration."""

from typing import Self

import numpy as np

from hilum.parts import Array, Part
from hilum.tasks.links import SOFTMAX, Link
from hilum.tasks.protocol import Task


class Stacking(Part):
    weights: Array
    """[sets], or [sets, outputs]; never negative, so that no score is ever reversed."""
    offset: Array
    """One per output."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """[sets, cases, outputs] to logits [cases, outputs]."""
        return _summed(self.weights, scores) + self.offset

    @classmethod
    def uniform(cls, task: Task, sets: int, weight: float, offset: np.ndarray) -> Self:
        shape = (sets, task.outputs) if task.independent else (sets,)
        return cls(weights=np.full(shape, float(weight)), offset=offset)

    def refitted(
        self,
        scores: np.ndarray,
        targets: np.ndarray,
        case_weights: np.ndarray,
        l2_penalty: float,
        link: Link = SOFTMAX,
    ) -> Self:
        """Minimises the summed loss, with an L2 penalty on the distance from these weights."""
        from scipy.optimize import minimize

        size, shape = self.weights.size, self.weights.shape
        start = np.concatenate([self.weights.ravel(), self.offset])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            logits = _summed(values[:size].reshape(shape), scores) + values[size:]
            losses, gradient = link.loss(logits, targets)
            error = gradient * case_weights[:, None]
            if len(shape) == 1:
                by_weight = np.tensordot(scores, error, axes=2)
            else:
                by_weight = np.einsum("sco,co->so", scores, error).ravel()
            moved = values - start
            total = case_weights @ losses + l2_penalty / 2 * moved @ moved
            return total, np.concatenate([by_weight, error.sum(axis=0)]) + l2_penalty * moved

        bounds = [(0, None)] * size + [(None, None)] * len(self.offset)
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return type(self)(weights=best[:size].reshape(shape), offset=best[size:])


def _summed(weights: np.ndarray, scores: np.ndarray) -> np.ndarray:
    if weights.ndim == 1:
        return np.tensordot(weights, scores, axes=1)
    return np.einsum("so,sco->co", weights, scores)
