"""Unpenalised logistic, linear and Cox regression, with a covariance that is clustered by patient.

The covariance is the sandwich estimator of Liang and Zeger (1986), and of Lin and Wei (1989) for
Cox's model. Columns of the design should be on a scale near 1.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hilum.stats.resampling import NORMAL_QUANTILE

_RIDGE = 1e-6
"""Under separation or collinearity it gives a huge variance. It moves no other estimate."""
_MOST_STEPS = 60

_Derivatives = tuple[float, np.ndarray, np.ndarray]
"""The log-likelihood, its gradient [cases, terms] and the information [terms, terms]."""


@dataclass(frozen=True)
class Coefficients:
    values: np.ndarray
    covariance: np.ndarray
    """Clustered by patient."""
    model_covariance: np.ndarray
    """As if the cases were independent. It alone grows without bound under separation."""

    def intervals(self, contrasts: np.ndarray) -> np.ndarray:
        """[3, contrasts]: the value, and the ends of the 95% Wald interval, of each row.

        With few events the sandwich is too small, so the model's own variance is a floor.
        """
        variances = [
            np.einsum("ct,tu,cu->c", contrasts, each, contrasts)
            for each in (self.covariance, self.model_covariance)
        ]
        half = NORMAL_QUANTILE * np.sqrt(np.max(variances, axis=0).clip(min=0))
        return contrasts @ self.values + np.array([0 * half, -half, half])


def logistic(
    design: np.ndarray,
    truth: np.ndarray,
    groups: np.ndarray,
    weights: np.ndarray | float = 1,
    offset: np.ndarray | float = 0,
) -> Coefficients:
    def derivatives(values: np.ndarray) -> _Derivatives:
        logits = design @ values + offset
        fitted = np.exp(-np.logaddexp(0, -logits))
        return (
            -np.sum(weights * np.logaddexp(0, np.where(truth, -logits, logits))),
            design * (weights * (truth - fitted))[:, None],
            design.T * (weights * fitted * (1 - fitted)) @ design,
        )

    return _maximised(derivatives, design.shape[1], groups)


def overlapping(values: np.ndarray, truth: np.ndarray) -> bool:
    """Whether the two classes' values overlap. If not, no finite logistic slope fits best."""
    ill, well = values[truth], values[~truth]
    if not (len(ill) and len(well)):
        return False
    return bool(min(ill.max() - well.min(), well.max() - ill.min()) > 1e-9)


def linear(design: np.ndarray, outcome: np.ndarray, groups: np.ndarray) -> Coefficients:
    inverse = np.linalg.inv(design.T @ design + _RIDGE * np.eye(design.shape[1]))
    values = inverse @ design.T @ outcome
    residuals = outcome - design @ values
    variance = residuals @ residuals / max(len(outcome) - design.shape[1], 1)
    clustered = _sandwich(design * residuals[:, None], inverse, groups)
    return Coefficients(values, clustered, variance * inverse)


def cox(
    design: np.ndarray, times: np.ndarray, events: np.ndarray, groups: np.ndarray
) -> Coefficients:
    """With Breslow's handling of ties. The design has no constant."""
    order = np.argsort(times, kind="stable")
    design, times, events = design[order], times[order], events[order].astype(float)
    first, last = times.searchsorted(times), times.searchsorted(times, "right") - 1

    def at_risk(values: np.ndarray) -> np.ndarray:
        return values[::-1].cumsum(axis=0)[::-1][first]

    def derivatives(values: np.ndarray) -> _Derivatives:
        logs = design @ values
        logs = (logs - logs.max()).clip(min=-300)
        risks = np.exp(logs)
        total = at_risk(risks)
        mean = at_risk(design * risks[:, None]) / total[:, None]
        hazard = (events / total).cumsum()[last]
        expected_mean = (mean * (events / total)[:, None]).cumsum(axis=0)[last]
        scores = events[:, None] * (design - mean)
        scores -= risks[:, None] * (design * hazard[:, None] - expected_mean)
        information = design.T * (risks * hazard) @ design - mean.T * events @ mean
        return events @ (logs - np.log(total)), scores, information

    return _maximised(derivatives, design.shape[1], groups[order])


def _maximised(
    derivatives: Callable[[np.ndarray], _Derivatives], terms: int, groups: np.ndarray
) -> Coefficients:
    """By Newton's method, with halved steps."""
    values = np.zeros(terms)
    likelihood, scores, information = derivatives(values)
    for _ in range(_MOST_STEPS):
        inverse = np.linalg.inv(information + _RIDGE * np.eye(terms))
        step = inverse @ (scores.sum(axis=0) - _RIDGE * values)
        while np.abs(step).max() > 1e-7 and (trial := derivatives(values + step))[0] < likelihood:
            step /= 2
        if not np.abs(step).max() > 1e-7:
            break
        values += step
        likelihood, scores, information = trial
    return Coefficients(values, _sandwich(scores, inverse, groups), inverse)


def _sandwich(scores: np.ndarray, inverse: np.ndarray, groups: np.ndarray) -> np.ndarray:
    names, patient = np.unique(groups, return_inverse=True)
    totals = np.zeros((len(names), scores.shape[1]))
    np.add.at(totals, patient, scores)
    return inverse @ (totals.T @ totals) @ inverse * len(names) / max(len(names) - 1, 1)
