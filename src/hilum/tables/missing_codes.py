"""Numbers that are no measurements: codes for "missing" such as -999, and impossible values.

Only a value far from the rest of its own column counts, so a standardised, rescaled or signed
column is left alone.
"""

from collections.abc import Iterable

import numpy as np

from hilum.tables.cells import counted
from hilum.tables.headers import is_age, split_unit

OLDEST = 125
"""In years."""
FAR_RATIO = 2.5
"""How many times beyond a symmetric column an impossible value lies, at least."""

_NINES = [10**digits - less for digits in range(2, 10) for less in (1, 2, 3)]
_REPEATS = [(10**digits - 1) // 9 * digit for digits in range(3, 8) for digit in (7, 8)]
_LARGE = [*_NINES, *_REPEATS, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_CODES = np.unique([*_LARGE, 9, *np.negative([*_LARGE, 1, 7, 8, 9, 9.9, 9.99, 77, 88])])
_FEWEST = 5
"""Other values, for one to be far from."""
_ENOUGH_FOR_A_SHAPE = 100
_SAMPLE = 20_000


def looks_like_code(values: np.ndarray) -> np.ndarray:
    return _CODES.take(np.searchsorted(_CODES, values), mode="clip") == values


def is_skewed(low: float, middle: float, high: float) -> bool:
    """Whether a column crowds against its floor, as most lab values do."""
    return high - middle > 2 * (middle - low)


def find_codes(values: np.ndarray, header: str = "") -> np.ndarray:
    """Which values are codes or impossible, judged from the others.

    >>> find_codes(np.array([4.0, 12, 31, -999, 80, 7, np.nan, 55])).nonzero()[0].tolist()
    [3]
    """
    known = values[~np.isnan(values)]
    if len(known) <= _FEWEST:
        return np.zeros(len(values), bool)
    ordered = np.sort(known)
    codes = _far_codes(ordered)
    rest = ordered[~np.isin(ordered, codes)] if codes else ordered
    if _negatives_are_impossible(rest):
        rest = rest[rest >= 0]
    if not is_age(header) and _zeros_are_impossible(rest):
        rest = rest[rest > 0]
    low, high = _possible(rest, header)
    found = (values < low) | (values > high)
    return found | np.isin(values, codes) if codes else found


def _far_codes(ordered: np.ndarray) -> list[float]:
    present = _CODES[np.searchsorted(ordered, _CODES, "right") > np.searchsorted(ordered, _CODES)]
    # A 9 or a -1 is often a true value, so the rest is not narrowed by taking those out.
    rest = ordered[~np.isin(ordered, present[np.abs(present) > 9])] if len(present) else ordered
    found = []
    for code in present.tolist():
        others = rest[rest != code]
        if code < 0:
            # Nor is a -1 one of the rest, where every negative value is a code.
            all_codes = looks_like_code(others[others < 0]).all()
            others = others[~looks_like_code(others) | (others > (-1 if all_codes else -7))]
        if len(others) >= _FEWEST and _is_far(code, int((ordered == code).sum()), others):
            found.append(code)
    return found


def _is_far(code: float, count: int, others: np.ndarray) -> bool:
    low, high = others[0], others[-1]
    gap, width = max(low - code, code - high), high - low
    whole = not (others[:_SAMPLE] % 1).any()
    if gap <= 0 or (abs(code) < 10 and (not width or (whole and gap <= 1))):
        return False
    if code == 9:
        return whole and count > 1 and gap > width
    if code == -1:
        is_graded = len(np.unique(others[:: 1 + len(others) // _SAMPLE])) > 2
        return bool(low >= 0 and high > 1 and is_graded and (count > 2 or low > high / 5))
    if code < 0 <= low:
        return True
    lower, middle, upper = np.quantile(others, [0.25, 0.5, 0.75])
    # A long tail may reach a 99 by chance, but not the same one again and again.
    tail = is_skewed(low, middle, high) if code > 0 else is_skewed(-high, -middle, -low)
    if abs(code) < 1000 and count <= 2 and (abs(code) < 10 or tail):
        return bool(gap > 2.5 * width)
    return bool(gap > width or (count > 2 and abs(code) > 100 and gap > upper - lower))


def _negatives_are_impossible(ordered: np.ndarray) -> bool:
    """A signed column passes through zero smoothly. A positive one stops short of its negatives."""
    negatives = int(np.searchsorted(ordered, 0))
    rest = ordered[negatives:]
    if not 0 < negatives <= len(ordered) / 4 or len(rest) < 4 * _FEWEST:
        return False
    if ordered[0] >= -1 and ordered[-1] <= 1:
        return False  # rescaled
    different = np.unique(rest[:: 1 + len(rest) // _SAMPLE])
    if len(different) < 2 * _FEWEST:
        return False
    typical = -np.median(ordered[:negatives])
    # Minus signs on ordinary values: far more positives than negatives lie as near to zero.
    nearer = np.count_nonzero((rest > 0) & (rest <= typical))
    if nearer > max(4 * negatives, 0.3 * len(rest)):
        return True
    gap, lowest = rest[0] - ordered[negatives - 1], rest[len(rest) // 20]
    if typical < lowest / 3 or gap <= 2 * np.diff(different[: len(different) // 2]).max():
        return False
    # How far the lowest values spread tells how large a gap could arise by chance.
    spread = max(lowest, different[2 * _FEWEST - 1]) - rest[0]
    return bool(gap > spread * (0.5 if is_skewed(*np.quantile(rest, [0.05, 0.5, 0.95])) else 2))


def _zeros_are_impossible(ordered: np.ndarray) -> bool:
    """As in a blood pressure. Many zeros may be an untreated group's dose, so they need more."""
    if ordered[0] != 0 or ordered[-1] <= 1:
        return False
    rest = ordered[ordered > 0]
    nearest = 1 / 3 if len(rest) >= 0.9 * len(ordered) else 0.8
    is_measured = len(np.unique(rest[:: 1 + len(rest) // _SAMPLE])) >= 4 * _FEWEST
    return bool(is_measured and rest[0] > nearest * rest[len(rest) // 2])


def _possible(ordered: np.ndarray, header: str) -> tuple[float, float]:
    """A long tail may hold any value. A symmetric column, such as age or sodium, has ends."""
    if is_age(header) and split_unit(header)[1] in ("", "years"):
        ages = ordered[(ordered >= 0) & (ordered <= OLDEST)]
        others = ordered[(ordered < 0) | (ordered > OLDEST)]
        # Ages in months run on past the limit without a gap, and centred ones through zero.
        if len(ages) >= 0.8 * len(ordered) and ages[-1] > 20:
            young = ordered[0] < 0 and (ages[0] > 5 or len(others) < len(ordered) / 50)
            old = (over := others[others > 0]).size and over[0] > 1.25 * ages[-1]
            ordered = ordered[(ordered >= 0) | (not young)]
            ordered = ordered[(ordered <= OLDEST) | (not old)]
    low, high = ordered[0], ordered[-1]
    if low < 0 or high <= 1 or len(ordered) < _ENOUGH_FOR_A_SHAPE:
        return low, high
    tenth = len(ordered) // 10
    lower, middle, upper = ordered[tenth], ordered[len(ordered) // 2], ordered[-1 - tenth]
    if lower in (0, middle):
        return low, high
    width = upper - lower
    rest = ordered[(ordered <= FAR_RATIO * upper) & (ordered >= min(lower / 2, lower - 5 * width))]
    if upper - middle <= 1.25 * (middle - lower) and rest[-1] < middle + 1.4 * width:
        above = ordered[ordered > rest[-1]]
        high = rest[-1] if above.size and above[0] > 2 * rest[-1] else high
    below = ordered[ordered < rest[0]]
    return rest[0] if below.size and below[-1] < rest[0] / 2 else low, high


def is_declared(values: np.ndarray, codes: Iterable[str]) -> np.ndarray:
    numbers = [
        float(code) for code in codes if code.removeprefix("-").replace(".", "", 1).isdecimal()
    ]
    return np.isin(values, numbers) if numbers else np.zeros(len(values), bool)


def named(found: np.ndarray | dict[float, int], limit: int = 4) -> str:
    """As in "-999 (12 cells), 9999 (1 cell)", from values or their counts (inf: others)."""
    if isinstance(found, np.ndarray):
        found = dict(
            zip(*(each.tolist() for each in np.unique(found, return_counts=True)), strict=True)
        )
    commonest = sorted(found.items(), key=lambda pair: (-pair[1], pair[0]))
    first = [(value, count) for value, count in commonest if value != np.inf][:limit]
    shown = [f"{value:.10g} ({counted(count, 'cell')})" for value, count in first]
    if others := sum(found.values()) - sum(count for _, count in first):
        shown.append(f"others ({counted(others, 'cell')})")
    return ", ".join(shown)
