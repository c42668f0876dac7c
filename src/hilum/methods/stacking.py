"""A weighted sum of class scores, fitted by a link's loss: both fusion and calibration."""

from typing import Self

import numpy as np

from hilum.parts import Array, Part
from hilum.tasks.links import SOFTMAX, Link


class Stacking(Part):
    weights: Array
    """One per set of scores; never negative, so no score is ever turned upside down."""
    offset: Array
    """One per class."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        """[sets, cases, classes] to logits [cases, classes]."""
        return np.tensordot(self.weights, scores, axes=1) + self.offset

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

        sets, _, classes = scores.shape
        start = np.concatenate([self.weights, self.offset])

        def loss(values: np.ndarray) -> tuple[float, np.ndarray]:
            logits = np.tensordot(values[:sets], scores, axes=1) + values[sets:]
            losses, gradient = link.loss(logits, targets)
            error = gradient * case_weights[:, None]
            slope = np.concatenate([np.tensordot(scores, error, axes=2), error.sum(axis=0)])
            moved = values - start
            total = case_weights @ losses + l2_penalty / 2 * moved @ moved
            return total, slope + l2_penalty * moved

        bounds = [(0, None)] * sets + [(None, None)] * classes
        best = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
        return type(self)(weights=best[:sets], offset=best[sets:])
