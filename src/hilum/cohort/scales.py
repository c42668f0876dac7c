"""Whether a column of new cases is on another scale than in training.

Sicker patients crowd one end of the training range, and move other columns too. Another scale
moves one whole column, its far end included, past what any training patient had.
"""

import math
from collections.abc import Mapping

import numpy as np

from hilum.cohort.ranges import NORMAL, comparable, familiar_range, outer_share, outside
from hilum.cohort.schema import PERCENTILES, Description

LEAST_FACTOR = 1.5
CLEAR_FACTOR = 4.0
"""Under this, nearly every value must lie past the training range."""
EVIDENCE = 7.0
"""The log-likelihood ratio over the sickest case mix that is allowed for."""
USUAL_MIX = 1.15
"""In standard deviations: how far a case mix may move a column, where no others can tell."""
_FEWEST_OTHERS = 6
_ROWS_FOR_A_MIX = 40
_FEWEST_FOR_A_SHAPE = 20
_TWO_SCALES = 100
"""A 5th or 95th percentile this many times from the median shows two scales in training."""
_A_FEW = 6
_NARROW = 0.4
"""A spread: the standard deviation of a column's logarithms."""
_REACH = 1.5
"""Less than for one case, since most of a column must lie beyond it."""
_LEVELS = np.array(PERCENTILES) / 100


def other_scales(
    samples: Mapping[str, np.ndarray], descriptions: Mapping[str, Description], patients: int
) -> list[str]:
    """Of the `samples`, which hold no NaN, the columns that are on another scale."""
    others = {
        name: comparable(values[values != 0], descriptions[name])
        for name, values in samples.items()
        if descriptions[name].percentiles and not descriptions[name].values
    }
    suspects = [name for name in others if _has_moved(others[name], descriptions[name])]
    if not suspects or patients < 2:
        return []
    shifts = {name: _shift(values, descriptions[name]) for name, values in others.items()}
    return [
        name
        for name in suspects
        if _is_other_scale(others[name], descriptions[name], patients, _case_mix(shifts, name))
        or (patients >= _FEWEST_FOR_A_SHAPE and is_logarithm(others[name], descriptions[name]))
    ]


def is_logarithm(values: np.ndarray, description: Description) -> bool:
    """Whether the quartiles are the logarithms of training's, and nowhere near those themselves."""
    if len(values) < _FEWEST_FOR_A_SHAPE or description.signed or not description.percentiles:
        return False
    here, trained = np.quantile(values, [0.25, 0.5, 0.75]), np.array(description.percentiles[2:5])
    errors = (np.abs(here * math.log(base) - np.log(trained)).max() for base in (math.e, 10, 2))
    return bool(here[2] < trained[0] / 2 and min(errors) < description.spread / 2)


def factor_of(values: np.ndarray, description: Description) -> float:
    """By how much the column has grown: its median, or the spread of a signed one."""
    _, _, lower, middle, upper, _, _ = description.percentiles or (1,) * 7
    if description.signed and lower < 0:
        return float(np.ptp(np.quantile(values, [0.25, 0.75]))) / ((upper - lower) or 1)
    # Of the two middle values, the one nearer to training's.
    low, high = np.sort(values)[[(len(values) - 1) // 2, len(values) // 2]].tolist()
    return min(max(middle, low), high) / (middle or 1)


def _has_moved(values: np.ndarray, description: Description) -> bool:
    if not len(values):
        return False
    factor = factor_of(values, description)
    if not 1 / LEAST_FACTOR < factor < LEAST_FACTOR:
        return True
    return 2 * int(np.count_nonzero(outside(values, description))) > len(values)


def _is_other_scale(
    values: np.ndarray, description: Description, patients: int, case_mix: float | None
) -> bool:
    assert description.percentiles
    count, factor = min(len(values), patients), factor_of(values, description)
    if len(values) == 1:
        return _one_suffices(factor, description, patients)
    outer, (low, high) = outer_share(description), familiar_range(description, _REACH)
    far = max((values < low).mean(), (values > high).mean())
    # An unusual value is rare, but less so in a column that few training patients had.
    if far > 0.5 and evidence(count, far, max(outer / 20, 0.004)) > EVIDENCE:
        return count >= _A_FEW or _few_suffice(values, description, patients)
    if description.signed and description.percentiles[2] < 0:
        varied = min(len(np.unique(values)), count, description.patients) >= 20
        return varied and not 1 / 6 < factor < 6
    if factor <= 0 or (values < 0).mean() > 0.25:
        return count >= 10 and len(np.unique(values[values < 0])) >= 3 and not description.signed

    side = 1 if factor > 1 else -1
    moved, trained = side * values, (side * np.array(description.percentiles))[::side]
    levels, size = _LEVELS.clip(outer, 1 - outer), abs(math.log(factor))
    beyond = (moved > trained[-1]).mean()
    if (verdict := _against_two_scales(values, description, side, count)) is not None:
        return verdict
    if not _moved_whole(moved, trained, levels, side, check_width=beyond < 0.8):
        return False
    if size < math.log(CLEAR_FACTOR):
        return evidence(count, beyond, 0.5 + outer) > EVIDENCE
    mix_is_known = case_mix is not None and patients >= _ROWS_FOR_A_MIX
    case_mix = max(case_mix or 0, 0 if mix_is_known else USUAL_MIX)
    if (mix_is_known or count >= 20) and _is_beyond_chance(size, count, description, case_mix):
        return count >= _A_FEW or _few_suffice(values, description, patients)
    allowed = case_mix + 2 / math.sqrt(max(description.patients, 1))
    return any(
        evidence(count, (moved > edge).mean(), NORMAL.cdf(allowed - NORMAL.inv_cdf(level)))
        > EVIDENCE
        for edge, level in zip(trained[2:], levels[2:], strict=True)
    )


def _against_two_scales(
    values: np.ndarray, description: Description, side: int, count: int
) -> bool | None:
    """Where training mixed two scales, only a whole cohort on its rare one is another scale.

    None if it did not, or if the values lie past both.
    """
    if description.signed is not False or not description.percentiles or (values <= 0).any():
        return None
    logs = side * np.log(values)
    middle, quartile, tail, end = side * np.log(description.percentiles[::side][3:])
    if tail - middle < math.log(_TWO_SCALES) or np.median(logs) > end + math.log(CLEAR_FACTOR):
        return None
    is_rare = tail - quartile > math.log(_TWO_SCALES)
    on_it = (logs > (quartile + tail) / 2).mean()
    return bool(is_rare and count >= _ROWS_FOR_A_MIX and on_it > 0.95)


def _one_suffices(factor: float, description: Description, patients: int) -> bool:
    """A whole cohort's only value of a narrow column, such as a pH of 60."""
    if patients < _ROWS_FOR_A_MIX or factor <= 0 or description.spread > _NARROW:
        return False
    size = abs(math.log(factor))
    return size > math.log(CLEAR_FACTOR) and _is_beyond_chance(size, 1, description, 0)


def _few_suffice(values: np.ndarray, description: Description, patients: int) -> bool:
    """A few far values are usual on a long tail. In a narrow column, and alike, they are not."""
    if description.signed or (values <= 0).any():
        return len(values) > 2
    widest = 0.9 if patients >= _ROWS_FOR_A_MIX else 0.3
    alike = np.log(values).std() <= max(1.5 * description.spread, 0.5)
    return bool(description.spread <= widest and alike)


def _is_beyond_chance(size: float, count: int, description: Description, case_mix: float) -> bool:
    """A t test of the median's logarithm, for a column whose ends are not well known."""
    if description.signed or not description.spread:
        return False
    error = math.sqrt(1 / count + 1 / description.patients)
    return size / description.spread - case_mix > error * (3.2 + 16 / (description.patients - 2))


def _moved_whole(
    moved: np.ndarray, trained: np.ndarray, levels: np.ndarray, side: int, *, check_width: bool
) -> bool:
    """Whether both ends have moved, and about as far as the middle."""
    edge = max(0.05, levels[0], 1 / (len(moved) + 1))
    at = [edge, 0.25, 0.5, 0.75, 1 - edge]
    new, old = np.quantile(moved, at, method="nearest"), np.interp(at, levels, trained)
    old = np.where(old, old, 1)
    near, lower, middle, upper, far = side * np.log(np.abs(new / old))
    # Patients picked for their own high values lie closer together than those of training.
    width = abs(math.log(abs(old[3] / old[1])))
    narrowed = lower - upper > 0.15 + width * (0.15 + 1.5 / math.sqrt(len(moved)))
    return bool(min(near, far) > min(middle / 2, 1.0) and not (narrowed and check_width))


def _shift(values: np.ndarray, description: Description) -> float | None:
    """How far the median has moved beyond chance, in standard deviations. None if unknown."""
    if len(values) < 8 or description.patients < 50:
        return None
    scores = [NORMAL.inv_cdf(level) for level in _LEVELS]
    score = np.interp(np.median(values), description.percentiles or (), scores)
    chance = 1.5 * math.sqrt(1 / len(values) + 1 / description.patients)
    return max(abs(float(score)) - chance, 0)


def _case_mix(shifts: Mapping[str, float | None], name: str) -> float | None:
    """How far these patients may move a column, going by how far they move enough others."""
    others = [shift for other, shift in shifts.items() if other != name and shift is not None]
    if len(others) < _FEWEST_OTHERS:
        return None
    return min(0.3 + 2.5 * float(np.quantile(others, 0.8, method="lower")), 1.8)


def evidence(count: int, seen: float, expected: float) -> float:
    """The log-likelihood ratio of a binomial share, where it is above the one expected."""
    if seen <= expected:
        return 0
    rest = (1 - seen) * math.log((1 - seen) / (1 - expected)) if seen < 1 else 0
    return count * (seen * math.log(seen / expected) + rest)
