"""Holding single numbers to their column's description: codes, impossible and unusual values."""

import math
from statistics import NormalDist

import numpy as np

from hilum.cohort.schema import Column, Description
from hilum.privacy import MIN_PATIENTS
from hilum.tables.headers import is_age
from hilum.tables.missing_codes import FAR_RATIO, OLDEST, is_skewed, looks_like_code

REACH = 3.0
"""How far the range runs past an outer percentile, in its distances from the median."""
WIDEST_RATIOS = (15.0, 7.0)
"""On a long tail it ends sooner, at this many times below and above the outer percentiles."""
_WIDEST_SPREADS = 6
"""Nor does it run further past them than this many of the column's `spread`."""
NORMAL = NormalDist()


def outer_share(description: Description) -> float:
    """The share of the training values beyond each outer percentile."""
    holders = description.patients * (1 - description.zeros)
    return min(max(0.01, MIN_PATIENTS / max(holders, 1)), 0.5)


def familiar_range(description: Description, reach: float = REACH) -> tuple[float, float]:
    """A value outside it is marked. It is wider where few patients were seen."""
    if description.percentiles is None:
        return -math.inf, math.inf
    low, _, _, middle, _, _, high = description.percentiles
    if description.signed or low <= 0:
        margin = max(reach * (high - low) / 2, _chance_reach(description), abs(middle) / 10)
        return low - margin, high + margin
    # One side may be cut off, as at a limit of detection, so each borrows from the other.
    width = math.log(high / low) or (0 if description.spread else math.log(2))
    sides = (max(side, width / 4) for side in (math.log(middle / low), math.log(high / middle)))
    below, above = (
        min(reach * side, math.log(most), _WIDEST_SPREADS * description.spread or math.inf)
        for side, most in zip(sides, WIDEST_RATIOS, strict=True)
    )
    chance = max(math.exp(min(_chance_reach(description), 10)), 1.1)
    return low / max(math.exp(below), chance), high * max(math.exp(above), chance)


def _chance_reach(description: Description) -> float:
    """How far past an outer percentile a new value may lie because few patients were seen."""
    inward = NORMAL.inv_cdf(0.99) - NORMAL.inv_cdf(1 - outer_share(description))
    return description.spread * (2.5 * inward + 20 / max(description.patients - 2, 3))


def knows_every_value(description: Description) -> bool:
    """Whether a value that is not among the known ones is a surprise."""
    return bool(description.values) and description.rare == 0 and description.patients >= 50


def comparable(values: np.ndarray, description: Description) -> np.ndarray:
    """Where it is unknown whether a column is signed, its percentiles are of absolute values."""
    return np.abs(values) if description.signed is None else values


def outside(values: np.ndarray, description: Description) -> np.ndarray:
    if description.values and knows_every_value(description):
        return ~np.isin(values, np.array(description.values, float)) & ~np.isnan(values)
    low, high = familiar_range(description)
    values = comparable(values, description)
    far = (values < low) | (values > high)
    if description.percentiles and (description.zeros or _reaches_zero(description)):
        far &= values != 0
    return far


def unusual(values: np.ndarray, column: Column, description: Description) -> np.ndarray:
    """`outside`, or a child among adults: ages spread too evenly for a range to show that."""
    far = outside(values, description)
    if description.percentiles and is_age(column.name) and _knows_its_ends(description):
        low = description.percentiles[0]
        far |= (values < low / 2) & (low >= 16)
    return far


def codes(values: np.ndarray, description: Description) -> np.ndarray:
    """Which are codes for a missing value, such as -999."""
    found = looks_like_code(values)
    if description.percentiles is None or not found.any():
        return found & (values <= -99)
    low, *_, high = description.percentiles
    width = max(high - min(low, 0), abs(high))
    floors = {False: 0, True: low - max(2 * (high - low), 1), None: -min(high, 98)}
    below = values < floors[description.signed]
    above = np.where(
        values > 100,
        values > high + width,
        _knows_its_ends(description) & outside(values, description),
    )
    return found & (below | (above & (values > high + (high - low))))


def impossible(values: np.ndarray, column: Column, description: Description) -> np.ndarray:
    """As `find_codes` would judge them, had they stood in the training table."""
    if description.percentiles is None or description.signed is not False:
        return np.zeros(len(values), bool)
    low, lower, _, middle, _, upper, high = description.percentiles
    skewed = is_skewed(lower, middle, upper)
    # A symmetric column that comes near zero may pass it in a new patient.
    found = values < (0 if skewed or description.zeros else min(0, low - (middle - low) / 2))
    if is_age(column.name) and column.unit in (None, "years") and 20 < high <= OLDEST:
        found |= (values > OLDEST) | (values < 0)
    if 0 < high - middle <= 1.25 * (middle - low) and _knows_its_ends(description):
        found |= values > FAR_RATIO * high
    # No blood pressure or sodium is 0, though an age may be.
    if not description.zeros and low > middle / 2 and not is_age(column.name):
        found |= (values == 0) & _knows_its_ends(description) & (not description.values)
    return found


def _knows_its_ends(description: Description) -> bool:
    """An older model's percentiles are guessed from a mean and a deviation."""
    return description.missing is not None and bool(
        description.values or outer_share(description) <= 0.05
    )


def _reaches_zero(description: Description) -> bool:
    low, _, _, middle, *_ = description.percentiles or (0,) * 7
    return 0 < low < middle / 4
