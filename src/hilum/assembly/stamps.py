"""Times as they were written, a column at once. A cell that is no time is marked, not fatal."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dateutil import parser

from hilum.errors import HilumError
from hilum.tables.cells import Cells, is_missing
from hilum.tables.dates import looks_like_date

NONE = np.iinfo(np.int64).min
"""No time, or no offset. It is NumPy's NaT."""
MINUTE = 60_000_000
DAY = 1440 * MINUTE

_FIRST_YEAR, _LAST_YEAR = 1800, 2999
"""Databases write 0001-01-01, 1753-01-01 or 9999-12-31 for no date."""
_WIDEST_OFFSET = 14 * 60 * MINUTE

_ISO = r"^(1[89]|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"
_SPELLINGS = {
    r"^((?:19|20)\d\d)(\d\d)(\d\d)($|\D)": r"\1-\2-\3\4",
    r"^((?:19|20)\d\d)-?(\d\d)-?(\d\d)[t _]?(\d\d)(\d\d)(\d\d)?($|[^\d:])": r"\1-\2-\3 \4:\5:\6\7",
}
_PARTS = (
    r"^(?P<a>\d{4}|\d\d?) ?[-/.年] ?(?P<b>\d\d?) ?[-/.月] ?(?P<c>\d{4}|\d\d?)(?:[日.]?$|[日t, ]+"
    r"(?:(?P<before>上午|下午)? ?(?P<hour>\d\d?)[:：时.h](?P<minute>\d\d?)"
    r"(?:[:：分.](?P<second>\d\d(?:\.\d+)?)?)?秒? ?(?P<after>[ap]m)?)? ?(?P<utc>z|utc|gmt)?"
    r"(?:(?P<hours>[+-]\d\d?):?(?P<minutes>\d\d)?)?$)"
)
_UNIX_SECONDS = r"^1[0-8]\d{8}$"
_EXCEL_DAY = r"^[3-5]\d{4}([.,]\d+)?$"
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us").astype(np.int64)


class UnclearOrderError(HilumError):
    """Nothing in a column shows whether the day or the month comes first."""


@dataclass(frozen=True)
class Stamps:
    """All in microseconds."""

    wall: np.ndarray
    """What the clock on the wall showed, since 1970."""
    offset: np.ndarray
    """From UTC, where one is stated."""
    span: np.ndarray
    """0 for an instant, or the length of the day, month or year that was named."""
    blank: np.ndarray
    """Whether a missing time was left empty, rather than unreadable."""

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(self.wall[rows], self.offset[rows], self.span[rows], self.blank[rows])

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        fields = zip(*((p.wall, p.offset, p.span, p.blank) for p in parts), strict=True)
        return cls(*map(np.concatenate, fields))

    @classmethod
    def empty(cls, count: int) -> Self:
        none = np.full(count, NONE)
        return cls(none, none.copy(), np.zeros(count, np.int64), np.ones(count, bool))


def read_stamps(cells: Cells, place: str, day_first: bool | None) -> Stamps:
    """`place` begins the message if the order of day and month is unclear."""
    texts = cells.fill_null("").combine_chunks()
    stamps = Stamps.empty(len(texts))
    plain = pc.match_substring_regex(texts, _ISO).to_numpy(False)
    try:
        chosen = texts.filter(plain)
        stamps.wall[plain] = chosen.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy()
        stamps.span[plain] = np.where(pc.binary_length(chosen).to_numpy() == 10, DAY, 0)
        stamps.blank[plain] = False
    except pa.ArrowInvalid:  # such as 30 February
        plain[:] = False
    if not plain.all():
        rest = texts.filter(~plain).dictionary_encode()
        read = _read_any(rest.dictionary, place, day_first).take(rest.indices.to_numpy())
        for field in ("wall", "offset", "span", "blank"):
            getattr(stamps, field)[~plain] = getattr(read, field)
    return stamps


def shown_order(cells: Cells) -> bool | None:
    """Whether the day comes first, if some cell shows it."""
    for pattern, day_first in (
        (r"(1[3-9]|[23]\d)[-/.]\d\d?", True),
        (r"\d\d?[-/.](1[3-9]|[23]\d)", False),
    ):
        if pc.any(pc.match_substring_regex(cells, rf"^\s*{pattern}[-/.]\d")).as_py():
            return day_first
    return None


def _read_any(texts: pa.Array, place: str, day_first: bool | None) -> Stamps:
    spelled = pc.utf8_lower(pc.utf8_trim_whitespace(texts))
    spelled = pc.replace_substring_regex(spelled, r"[\s\x{a0}\x{202f}]+", " ")
    for pattern, usual in _SPELLINGS.items():
        spelled = pc.replace_substring_regex(spelled, pattern, usual)
    stamps = _read_numeric(spelled, place, day_first)

    serial = pc.match_substring_regex(spelled, _EXCEL_DAY).to_numpy(False)
    days = pc.replace_substring(spelled.filter(serial), ",", ".").cast(pa.float64()).to_numpy()
    stamps.wall[serial] = _EXCEL_EPOCH + np.round(days * 86_400).astype(np.int64) * 1_000_000
    stamps.span[serial] = np.where(days % 1 == 0, DAY, 0)

    unix = pc.match_substring_regex(spelled, _UNIX_SECONDS).to_numpy(False)
    stamps.wall[unix] = spelled.filter(unix).cast(pa.int64()).to_numpy() * 1_000_000
    stamps.offset[unix] = stamps.span[unix] = 0

    rest = np.flatnonzero(stamps.wall == NONE)
    for row, text in zip(rest, spelled.take(rest).to_pylist(), strict=True):
        stamps.blank[row] = is_missing(text)
        stamps.wall[row], stamps.offset[row], stamps.span[row] = _read_words(text)
    return stamps


def _read_numeric(texts: pa.Array, place: str, day_first: bool | None) -> Stamps:
    parts = pc.extract_regex(texts, _PARTS)
    found = parts.is_valid().to_numpy(False)

    def text(name: str) -> pa.Array:
        return pc.struct_field(parts, name).fill_null("")

    def holds(name: str, pattern: str = ".") -> np.ndarray:
        return pc.match_substring_regex(text(name), pattern).to_numpy(False)

    def number(name: str) -> np.ndarray:
        return pc.if_else(pc.equal(text(name), ""), "0", text(name)).cast(pa.float64()).to_numpy()

    a, b, c, hour, minute = (number(n).astype(np.int64) for n in ("a", "b", "c", "hour", "minute"))
    year_first = holds("a", "....")
    if day_first is None:
        day_first = _day_first(texts, found & ~year_first, a, b, place)
    year = np.where(
        year_first, a, np.where(holds("c", "...."), c, c + np.where(c < 69, 2000, 1900))
    )
    month = np.where(year_first | day_first, b, a)
    day = np.where(year_first, c, a if day_first else b)
    afternoon = holds("after", "p") | holds("before", "下")
    morning = holds("after", "a") | holds("before", "上")
    real = found & ~(morning & (hour > 12))
    hour = np.where((morning | afternoon) & (hour <= 12), hour % 12 + 12 * afternoon, hour)

    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    real &= (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    real &= (year >= _FIRST_YEAR) & (year <= _LAST_YEAR)
    clock = (hour * 60 + minute) * MINUTE + np.round(number("second") * 1e6).astype(np.int64)
    offset = (np.abs(number("hours")) * 60 + number("minutes")).astype(np.int64) * MINUTE
    real &= (clock <= DAY) & (minute < 60) & (number("second") < 61)
    real &= (offset <= _WIDEST_OFFSET) & (number("minutes") < 60)
    offset = np.where(holds("hours", "-"), -offset, offset)
    return Stamps(
        wall=np.where(real, days.astype(np.int64) * DAY + clock, NONE),
        offset=np.where(real & (holds("utc") | holds("hours")), offset, NONE),
        span=np.where(holds("hour"), 0, DAY),
        blank=np.zeros(len(texts), bool),
    )


def _day_first(
    texts: pa.Array, open_: np.ndarray, a: np.ndarray, b: np.ndarray, place: str
) -> bool:
    days, months, either = (
        texts.filter(open_ & shown)[:1].to_pylist()
        for shown in ((a > 12) & (a < 32) & (b < 13), (b > 12) & (b < 32) & (a < 13), a != b)
    )
    if days and months:
        raise HilumError(
            f"{place}: {days[0]!r} has the day first, and {months[0]!r} the month. "
            "Write dates as 2020-03-25."
        )
    if either and not days and not months:
        raise UnclearOrderError(
            f"{place}: {either[0]!r} could be day first or month first, and no other cell tells. "
            "Give --dates day-first or --dates month-first."
        )
    return bool(days)


def _read_words(text: str) -> tuple[int, int, int]:
    """A date that names its month, or a whole month or year."""
    numeric = text[:4].isdecimal() and (len(text) == 4 or (len(text) == 7 and text[4] == "-"))
    if not (numeric or (looks_like_date(text) and sum(map(str.isalpha, text[:12])) >= 3)):
        return NONE, NONE, 0
    spaced = re.sub("(?<=[ap]m)(?=[zug])", " ", text).upper()
    try:
        # What the text leaves open is taken from each default in turn.
        first = parser.parse(spaced, default=datetime(2000, 1, 1))
        last = parser.parse(spaced, default=datetime(2004, 12, 31))
        zone = first.utcoffset()
    except (ValueError, OverflowError):
        return NONE, NONE, 0
    offset = NONE if zone is None else int(zone.total_seconds() * 1e6)
    is_instant = ":" in text
    # "Mar-20" has no sure year, and "March 2020 14:30" no day.
    is_whole = first == last if is_instant else first.year == last.year
    is_real = _FIRST_YEAR <= first.year <= _LAST_YEAR and (
        not zone or abs(offset) <= _WIDEST_OFFSET
    )
    if not (is_whole and is_real):
        return NONE, NONE, 0
    return (
        int(np.datetime64(first.replace(tzinfo=None), "us").astype(np.int64)),
        offset,
        0 if is_instant else ((last - first).days + 1) * DAY,
    )
