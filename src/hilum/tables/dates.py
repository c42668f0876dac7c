"""Dates and times. The order of day and month comes from the whole column, never from a guess."""

import re
from datetime import UTC, datetime, timedelta

import numpy as np
from dateutil import parser

from hilum.errors import HilumError
from hilum.tables.cells import Cells, as_text, distinct
from hilum.tables.numbers import read_numbers
from hilum.tables.table import Table

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_CLOCK = r"\d\d?:\d\d[\d:.,]* ?(?:[ap]m)? ?(?:z|utc|gmt|[+-][01]\d:?(?:[0-5]\d)?)?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_YEAR_LAST = re.compile(r"(\d\d?)[-/.] ?(\d\d?)[-/.] ?(\d{4}|\d\d)(?!\d)")
_DATE = re.compile(
    rf"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
    rf"(?:{_YEAR_LAST.pattern}|(?:19|20)\d\d[-/.年]\d\d?(?:[-/.月]\d\d?日?|月)|(?:19|20)\d\d[-/]\d\d"
    rf"|(?:{_DAY}[- ]?)?{_MONTH}[- ,]*(?:{_DAY}[- ,]+)?\d{{2,4}}"
    rf"|(?:19|20)\d\d(?:0[1-9]|1[0-2])(?:[0-2]\d|3[01])(?:\d{{6}})?)"
    rf"(?:[ t,]+{_CLOCK})?",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(19|20)\d\d")
_SERIAL = re.compile(r"[3-5]\d{4}(\.\d+)?")
_SERIAL_ZERO = datetime(1899, 12, 30)
"""A spreadsheet's date that has lost its format is a count of days from here."""
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def looks_like_date(cell: str) -> bool:
    return len(cell) < 50 and _DATE.fullmatch(cell.strip()) is not None


def could_be_either_order(cells: Cells) -> bool:
    days, months, either = _order_evidence(_leading_pairs(distinct(cells)[0]))
    return bool(either and not days and not months)


def _leading_pairs(values: list[str]) -> dict[int, tuple[int, int]]:
    """By position, the first two numbers of each date that ends with its year."""
    matches = enumerate(_YEAR_LAST.match(value.strip()) for value in values)
    return {code: (int(match[1]), int(match[2])) for code, match in matches if match}


def _order_evidence(pairs: dict[int, tuple[int, int]]) -> tuple[list[int], list[int], list[int]]:
    """The dates that must be day first, that must be month first, and whose order matters."""
    return (
        [code for code, (first, _) in pairs.items() if first > 12],
        [code for code, (_, second) in pairs.items() if second > 12],
        [code for code, (first, second) in pairs.items() if first != second],
    )


def read_dates(table: Table, header: str, day_first: bool | None = None) -> np.ndarray:
    """A `datetime` per row, zoned where its cell is, or None. Any other cell is an error."""
    values, codes = distinct(table.columns[header])
    values = [as_text(value) for value in values]

    def refuse(code: int, why: str) -> HilumError:
        place = table.where(header, int(np.argmax(codes == code)))
        return HilumError(f"{place}: {values[code]!r} {why}. Write dates as 2020-03-25.")

    pairs = _leading_pairs(values)
    if day_first is None:
        days, months, either = _order_evidence(pairs)
        if days and months:
            raise refuse(months[0], f"has the month first, and {values[days[0]]!r} the day")
        if either and not days and not months:
            raise refuse(either[0], "could be day first or month first, and no other cell tells")
        day_first = bool(days)

    dates = np.full(len(values), None, dtype=object)
    for code, value in enumerate(values):
        if value:
            dates[code] = _parse(value, day_first and code in pairs)
            if dates[code] is None:
                raise refuse(code, "is not a date")
    return dates[codes]


def _parse(text: str, day_first: bool) -> datetime | None:
    if _SERIAL.fullmatch(text):
        return _SERIAL_ZERO + timedelta(seconds=round(float(text) * 86_400))
    if not (looks_like_date(text) or _YEAR.fullmatch(text)):
        return None
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        text = re.sub("[年月]", "-", text).replace("日", "").rstrip("-")
    try:
        return parser.parse(text, dayfirst=day_first, default=datetime(2000, 1, 1))
    except (ValueError, OverflowError):
        return None


def read_times(table: Table, header: str) -> np.ndarray:
    """Numbers that sort by time: days since 1970 for dates, or the column's own numbers."""
    numbers = read_numbers(table, header)
    if not len(numbers.unread):
        if len(numbers.doubtful) or len(numbers.units) > 1:
            raise HilumError(
                f"{table.name}, column {header!r}: the times mix units or decimal marks. "
                "Write them as dates, or as plain numbers in one unit."
            )
        return numbers.values
    return np.array([_days(date) for date in read_dates(table, header)])


def _days(date: datetime | None) -> float:
    if date is None:
        return np.nan
    return (date.replace(tzinfo=date.tzinfo or UTC) - _EPOCH) / timedelta(days=1)
