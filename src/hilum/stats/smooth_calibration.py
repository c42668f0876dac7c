"""A smooth calibration curve: the outcome against a restricted cubic spline of the log-odds."""

import numpy as np

from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.coefficients import logistic

POINTS = 40
KNOTS = {3: (0.1, 0.5, 0.9), 4: (0.05, 0.35, 0.65, 0.95)}
"""As quantiles (Harrell, Regression Modeling Strategies, table 2.3)."""
EVENTS_FOR_FOUR_KNOTS = 100
FEWEST_EVENTS = 2 * MIN_PATIENTS
_LEAST_PROBABILITY = 1e-4


def smooth_calibration(
    truth: np.ndarray, risks: np.ndarray, groups: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray] | None:
    """`x`, `y` and the 95% band `low` to `high`; None with too few patients on either side.

    It stops short of the five lowest and the five highest risks.
    """
    events = min(count_patients(groups[truth]), count_patients(groups[~truth]))
    if events < FEWEST_EVENTS:
        return None
    risks = risks.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
    lowest, highest = _fifth(risks, groups), -_fifth(-risks, groups)
    if highest - lowest < 0.005:
        return None
    log_odds = _logit(risks)
    knots = np.unique(np.quantile(log_odds, KNOTS[4 if events >= EVENTS_FOR_FOUR_KNOTS else 3]))
    fit = logistic(_spline(log_odds, knots), truth, groups, weights)
    x = np.linspace(lowest, highest, POINTS)
    y, low, high = np.exp(-np.logaddexp(0, -fit.intervals(_spline(_logit(x), knots))))
    return {"x": x, "y": y, "low": low, "high": high}


def _fifth(values: np.ndarray, groups: np.ndarray) -> float:
    """The least value that five patients lie at or below."""
    order = np.argsort(values, kind="stable")
    firsts = np.sort(np.unique(groups[order], return_index=True)[1])
    return float(values[order][firsts[MIN_PATIENTS - 1]])


def _logit(risks: np.ndarray) -> np.ndarray:
    return np.log(risks / (1 - risks))


def _spline(x: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """A basis that is cubic between the knots and straight beyond them."""

    def term(knot: float) -> np.ndarray:
        cubes = (x - knot).clip(min=0) ** 3 - (x - knots[-1]).clip(min=0) ** 3
        return cubes / (knots[-1] - knot)

    bends = [(term(knot) - term(knots[-2])) / np.ptp(knots) for knot in knots[:-2]]
    return np.column_stack([np.ones(len(x)), x, *bends])
