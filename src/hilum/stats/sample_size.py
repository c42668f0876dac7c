"""Riley's criteria: the patients needed to develop a prediction model, and to validate one.

Development: Riley et al., Statistics in Medicine 38:1262 and 38:1276, 2019. External validation:
Riley et al., 40:4230, and Archer et al., 40:133, 2021. Each function gives patients by criterion.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from statistics import NormalDist

import numpy as np

from hilum.stats.resampling import NORMAL_QUANTILE

SHRINKAGE, OPTIMISM, RISK_MARGIN = 0.9, 0.05, 0.05
RATIO_WIDTH, SLOPE_WIDTH, AUROC_WIDTH, R2_WIDTH = 0.2, 0.2, 0.1, 0.1
"""Of the 95% intervals that a validation aims at."""
FOR_A_VARIANCE = 234
"""Degrees of freedom that give a standard deviation to within 10%."""
_MOST = 10**9


def binary_development(parameters: int, r2: float, prevalence: float) -> dict[str, int]:
    """`r2` is Cox and Snell's."""
    overall = (NORMAL_QUANTILE / RISK_MARGIN) ** 2 * prevalence * (1 - prevalence)
    return _overfitting(parameters, r2, binary_max_r2(prevalence)) | {"risk": math.ceil(overall)}


def survival_development(
    parameters: int, r2: float, rate: float, follow_up: float, horizon: float
) -> dict[str, int]:
    """`rate` is events per unit of time, and `follow_up` the mean time in the study."""
    slope = horizon * math.exp(-rate * horizon)
    overall = (NORMAL_QUANTILE * slope / RISK_MARGIN) ** 2 * rate / follow_up
    highest = survival_max_r2(rate * follow_up)
    return _overfitting(parameters, r2, highest) | {"risk": math.ceil(overall)}


def continuous_development(parameters: int, r2: float) -> dict[str, int]:
    """Without the criterion for the mean, which depends on where the scale has its zero."""

    def shrinks_little(patients: int) -> bool:
        apparent = (r2 * (patients - parameters - 1) + parameters) / (patients - 1)
        return 1 + (parameters - 2) / (patients * math.log(1 - apparent)) >= SHRINKAGE

    return {
        "shrinkage": _fewest(shrinks_little, parameters + 2),
        "optimism": math.ceil(1 + parameters * (1 - r2) / OPTIMISM - 1e-9),
        "deviation": FOR_A_VARIANCE + parameters,
    }


def binary_validation(
    prevalence: float, auroc: float, log_odds: np.ndarray, ratio_width: float = RATIO_WIDTH
) -> dict[str, int]:
    """For a model that is calibrated, and whose predictions are spread as `log_odds` are."""
    error = math.asinh(ratio_width / 2) / NORMAL_QUANTILE
    information = 1 / (2 + 2 * np.cosh(log_odds))
    spread = np.mean(information * (log_odds - np.average(log_odds, weights=information)) ** 2)

    def ranks_precisely(patients: int) -> bool:
        ties = (1 - auroc) / (2 - auroc) + auroc / (1 + auroc)
        variance = auroc * (1 - auroc) * (1 + (patients / 2 - 1) * ties)  # Newcombe's
        return variance / (patients**2 * prevalence * (1 - prevalence)) <= _variance(AUROC_WIDTH)

    needed = {
        "ratio": math.ceil((1 - prevalence) / (prevalence * error**2)),
        "auroc": _fewest(ranks_precisely, 2),
    }
    # Predictions that are all the same have no slope.
    slope = {"slope": math.ceil(1 / (spread * _variance(SLOPE_WIDTH)))} if spread > 1e-9 else {}
    return needed | slope


def continuous_validation(r2: float) -> dict[str, int]:
    return {
        "r2": math.ceil(4 * r2 * (1 - r2) ** 2 / _variance(R2_WIDTH)),
        "slope": math.ceil(1 + (1 - r2) / (r2 * _variance(SLOPE_WIDTH))),
        "deviation": FOR_A_VARIANCE + 1,
    }


def binary_max_r2(prevalence: float) -> float:
    return 1 - (prevalence**prevalence * (1 - prevalence) ** (1 - prevalence)) ** 2


def survival_max_r2(with_event: float) -> float:
    """`with_event` is the share of patients."""
    return 1 - math.exp(2 * with_event * (math.log(with_event) - 1))


def r2_from_auroc(auroc: float, prevalence: float) -> float:
    """Cox and Snell's, for a score that is normal in each class (Riley et al., 40:859, 2021)."""
    distance = math.sqrt(2) * NormalDist().inv_cdf(auroc)
    points, weights = np.polynomial.hermite_e.hermegauss(40)
    prior, loss = math.log(prevalence / (1 - prevalence)), 0.0
    for sign, share in ((1, prevalence), (-1, 1 - prevalence)):
        log_odds = prior + distance * (points + sign * distance / 2)
        loss += share * np.average(np.logaddexp(0, -sign * log_odds), weights=weights)
    return 1 - (1 - binary_max_r2(prevalence)) * math.exp(2 * loss)


def r2_from_c_index(c_index: float, with_event: float) -> float:
    """Cox and Snell's, by way of Royston's D and O'Quigley's R², as in the 2019 paper."""
    d = 5.5 * (c_index - 0.5) + 10.26 * (c_index - 0.5) ** 3
    # 1 / (1 - R²) of O'Quigley reduces to this.
    return 1 - (1 + math.pi / 8 * d**2) ** -with_event


def _overfitting(parameters: int, r2: float, highest: float) -> dict[str, int]:
    def needed(shrinkage: float) -> int:
        return math.ceil(parameters / ((shrinkage - 1) * math.log(1 - r2 / shrinkage)))

    return {"shrinkage": needed(SHRINKAGE), "optimism": needed(r2 / (r2 + OPTIMISM * highest))}


def _variance(width: float) -> float:
    return (width / (2 * NORMAL_QUANTILE)) ** 2


def _fewest(enough: Callable[[int], bool], start: int) -> int:
    return start + bisect_left(range(start, _MOST), True, key=enough)
