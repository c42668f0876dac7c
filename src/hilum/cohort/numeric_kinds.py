"""Numbers that measure nothing: dates, ids and row counters."""

import re

import numpy as np
import pandas as pd

from hilum.cohort import headers
from hilum.tables.headers import header_words

_YEARS = 1990, 2040
_DAY = 86_400
_EXCEL = 25_569, 1
_CLOCKS = (
    _EXCEL,
    (0, 1),  # R
    (3_653, 1),  # SAS and Stata
    (719_529, 1),  # MATLAB
    (2_440_588, 1),  # Julian days
    (3_653 * _DAY, _DAY),  # SAS times
    (141_428 * _DAY, _DAY),  # SPSS
    *((0, _DAY * 1000**power) for power in range(4)),  # Unix, from seconds to nanoseconds
)
"""Ways to count time: the count on 1 January 1970, and its steps in a day."""
_PACKED = {
    6: ("%Y%m", "%y%m%d", "%d%m%y", "%m%d%y"),
    8: ("%Y%m%d", "%d%m%Y", "%m%d%Y"),
    10: ("%Y%m%d%H",),
    12: ("%Y%m%d%H%M",),
    14: ("%Y%m%d%H%M%S",),
}
_COUNT = re.compile(r"\b(counts?|cells?|copies|load|per|[um]?l|μl|mm3|rbc|wbc|\w+cytes?)\b|计数")


def reason_in_numbers(values: np.ndarray, header: str, sample: list[str], has_unit: bool) -> str:
    """Why a column of numbers is no input; "" if it may be one."""
    if (values == values[0]).all():
        return "constant"
    known = values[~np.isnan(values)]
    if len(known) < 5 or has_unit:
        return ""
    if _are_dates(known, headers.is_time(header)):
        return "dates"
    if not all(cell.isdigit() for cell in sample):
        return ""
    if _count_rows(known):
        return "a row counter"
    padded = any(cell.startswith("00") for cell in sample) and min(map(len, sample)) > 3
    long = known.min() >= 1e6 and len(set(map(len, sample))) == 1 and (known % 10).any()
    return headers.AN_ID if padded or (long and not _are_counts(known, header)) else ""


def _are_dates(known: np.ndarray, named: bool) -> bool:
    if known.max() < 1900:
        return False
    known = known[known > 0]  # 0 and -99 stand for no date.
    low, middle, high = np.quantile(known, [0.02, 0.5, 0.98], method="nearest")
    if low >= 1900 and high <= _YEARS[1]:
        # Years of birth spread over a lifetime, and tell the age.
        return low < high and (middle >= 2000 or high - low <= 20) and bool((known % 10).any())
    distinct = np.unique(known[(low <= known) & (known <= high)])
    # A large measurement is rounded to a few digits.
    fourth_digit = 10 ** (np.floor(np.log10(high)) - 3)
    if len(distinct) < (2 if named else 5) or np.allclose(distinct / fourth_digit % 1, 0):
        return False
    return _count_time(distinct, named) or _are_packed(distinct)


def _count_time(distinct: np.ndarray, named: bool) -> bool:
    """Dates lie far from 0 for their spread, as hardly any measurement does."""
    low, high = distinct[[0, -1]]
    narrow = high - low <= low / 4
    # "White cells at admission" is named like a time too, and spreads over R's count of days.
    for origin, steps in _CLOCKS if narrow else [_EXCEL] if named else []:
        first, last = 1970 + (np.array([low, high]) - origin) / steps / 365.25
        if _YEARS[0] <= first and last <= _YEARS[1]:
            return True
    return False


def _are_packed(distinct: np.ndarray) -> bool:
    """Such as 20200325, which loses a leading zero as a number."""
    digits = len(f"{distinct[-1]:.0f}")
    digits += digits % 2
    if digits not in _PACKED or distinct[0] < 10 ** (digits - 2) or len(distinct) < 5:
        return False
    texts = pd.Series([f"{int(value):0{digits}}" for value in distinct[:: 1 + len(distinct) // 50]])
    return any(
        pd.to_datetime(texts, format=form, errors="coerce").dt.year.between(1900, _YEARS[1]).all()
        for form in _PACKED[digits]
    )


def _count_rows(known: np.ndarray) -> bool:
    # A short column may be 1 to n by chance, but not in that order.
    steps = np.diff(np.sort(known) if len(known) >= 20 else known)
    return bool(known.min() <= 2 and (steps > 0).all() and np.median(steps) == 1)


def _are_counts(known: np.ndarray, header: str) -> bool:
    """Measurements thin out from their middle. Ids are spread evenly, or in narrow runs."""
    if _COUNT.search(header_words(header)):
        return True
    low, lower, upper, high = np.quantile(np.unique(known), [0.025, 0.25, 0.75, 0.975])
    # The middle half takes 0.53 of this range if values are even, and 0.34 if they are normal.
    return bool(upper - lower > 0.03 * lower and 0.2 < (upper - lower) / (high - low) < 0.45)
