"""The one date parser. It reads a whole column, and marks the cells that are not dates."""

from collections import defaultdict
from typing import Literal, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.errors import HilumError
from hilum.tables.cells import Cells, is_missing
from hilum.tables.date_formats import FORMATS, MONTHS

NONE = np.iinfo(np.int64).min
"""No time, or no offset. It is NumPy's NaT."""
MINUTE = 60_000_000
DAY = 1440 * MINUTE

_ISO = r"^(1[89]|2\d)\d\d-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?)?$"
_EXCEL_SERIAL_OF_1970 = 25_569
_FLAGS = ("utc", "am", "pm", "am_zh", "pm_zh")


class DateOrderError(HilumError):
    """A column shows no order of day, month and year or, if `is_mixed`, two orders."""

    def __init__(self, cell: str, reason: str, is_mixed: bool = False) -> None:
        super().__init__(f"{cell!r} {reason}")
        self.cell, self.reason, self.is_mixed = cell, reason, is_mixed


class Timestamps(NamedTuple):
    """A column of times, in microseconds."""

    local: np.ndarray
    """The time as written, since 1970, with no offset applied."""
    offset: np.ndarray
    """From UTC, where one is stated."""
    span: np.ndarray
    """0 for an instant, or the length of the day, month or year that was named."""
    blank: np.ndarray
    """Whether a missing time was left empty, rather than unreadable."""

    def take(self, rows: np.ndarray) -> Self:
        return type(self)(*(field[rows] for field in self))

    @classmethod
    def concatenate(cls, parts: list[Self]) -> Self:
        return cls._make(map(np.concatenate, zip(*parts, strict=True)))

    @classmethod
    def empty(cls, count: int) -> Self:
        none = np.full(count, NONE)
        return cls(none, none.copy(), np.zeros(count, np.int64), np.ones(count, bool))


def parse_timestamps(cells: Cells, day_first: bool | None = None) -> Timestamps:
    """Without `day_first`, the cells must show their order, or it raises `DateOrderError`."""
    texts = cells.fill_null("").combine_chunks()
    times = Timestamps.empty(len(texts))
    if (local := _to_the_second(texts)) is not None:
        return times._replace(local=local, blank=local == NONE)
    iso = pc.match_substring_regex(texts, _ISO).to_numpy(False)
    try:
        chosen = texts.filter(iso)
        times.local[iso] = chosen.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy()
        times.span[iso] = np.where(pc.binary_length(chosen).to_numpy() == 10, DAY, 0)
        times.blank[iso] = False
    except pa.ArrowInvalid:  # such as 30 February
        iso[:] = False
    if not iso.all():
        rest = texts.filter(~iso).dictionary_encode()
        for field, parsed in zip(times, _parse(rest.dictionary, day_first), strict=True):
            field[~iso] = parsed[rest.indices.to_numpy()]
    return times


def _to_the_second(texts: pa.Array) -> np.ndarray | None:
    """The fast path, for a column such as 2020-03-25 14:30:00 in which cells may be empty."""
    lengths = pc.binary_length(texts).to_numpy()
    filled = lengths == 19
    if not filled.any() or lengths[~filled].any():
        return None
    local = np.full(len(texts), NONE)
    try:
        texts = texts if filled.all() else texts.filter(filled)
        texts[:100].cast(pa.timestamp("us"))  # a cast that fails is slow
        local[filled] = texts.cast(pa.timestamp("us")).cast(pa.int64()).to_numpy()
    except pa.ArrowInvalid:
        return None
    years = np.array([local[filled].min(), local.max()]).astype("M8[us]").astype("M8[Y]")
    return local if years[0] >= np.datetime64("1800") and years[1] < np.datetime64("3000") else None


def shown_order(cells: Cells) -> Literal["day first", "month first", "unclear"] | None:
    """None if no cell depends on the order."""
    texts = cells.drop_null().unique()
    try:
        day_first = _day_comes_first(texts, _fields(texts))
    except DateOrderError:
        return "unclear"
    return None if day_first is None else "day first" if day_first else "month first"


def _fields(texts: pa.Array) -> dict[str, np.ndarray]:
    """Each named group of each text's format as a number, or NaN where the text lacks it."""
    fields: dict[str, np.ndarray] = defaultdict(lambda: np.full(len(texts), np.nan))
    rest = pc.replace_substring_regex(pc.utf8_lower(texts), r"[\s\x{a0}\x{202f}]+", " ")
    rest, rows = pc.utf8_trim_whitespace(rest), np.arange(len(texts))
    for pattern in FORMATS:
        groups = pc.extract_regex(rest, f"^{pattern}$")
        found = groups.is_valid().to_numpy(False)
        for group, text in zip(groups.type, groups.filter(found).flatten(), strict=True):
            text = pc.if_else(pc.equal(text, ""), None, text)
            if group.name == "name":
                text = pc.add(pc.index_in(text, pa.array(MONTHS)), 1)
            elif group.name in _FLAGS:
                text = pc.binary_length(text)
            elif group.name in ("second", "serial"):
                text = pc.replace_substring(text, ",", ".")
            fields[group.name][rows[found]] = text.cast(pa.float64()).to_numpy(False)
        rest, rows = rest.filter(~found), rows[~found]
        if not len(rows):
            break
    return fields


def _parse(texts: pa.Array, day_first: bool | None) -> Timestamps:
    fields = _fields(texts)

    def has(*names: str) -> np.ndarray:
        return ~np.all([np.isnan(fields[name]) for name in names], axis=0)

    def number(*names: str, default: int = 0) -> np.ndarray:
        found = np.fmax.reduce([fields[name] for name in names])
        return np.nan_to_num(found, nan=default).astype(np.int64)

    if day_first is None:
        day_first = _day_comes_first(texts, fields)
    if _are_years(fields["day_or_year"], fields["name"]):
        fields["short_year"] = np.fmax(fields["short_year"], fields["day_or_year"])
    year = np.where(has("short_year"), _full_year(number("short_year")), number("year"))
    month = number("month", "name", "right" if day_first else "left", default=1)
    day = number("day", "left" if day_first else "right", default=1)
    months = ((year - 1970) * 12 + month - 1).astype("M8[M]")
    days = months.astype("M8[D]") + (day - 1)
    valid = (month >= 1) & (month <= 12) & (days.astype("M8[M]") == months)
    valid &= (year >= 1800) & (year <= 2999)  # Databases write 0001, 1753 or 9999 for no date.
    ends = (months + np.where(has("month", "name"), 1, 12)).astype("M8[D]")
    span = np.where(has("day", "left"), 1, (ends - days).astype(np.int64)) * DAY

    hour, minute, second = number("hour"), number("minute"), np.nan_to_num(fields["second"])
    am, pm = has("am", "am_zh"), has("pm", "pm_zh")
    valid &= ~(am & (hour > 12)) & (minute < 60) & (second < 61)
    hour = np.where((am | pm) & (hour <= 12), hour % 12 + 12 * pm, hour)
    clock = (hour * 60 + minute) * MINUTE + np.round(second * 1e6).astype(np.int64)
    offset = np.abs(number("zone_hours")) * 60 + number("zone_minutes")
    valid &= (clock <= DAY) & (offset <= 14 * 60) & (number("zone_minutes") < 60)
    offset *= np.where(np.signbit(fields["zone_hours"]), -MINUTE, MINUTE)

    local = np.where(valid, days.astype(np.int64) * DAY + clock, NONE)
    seconds = np.fmax((fields["serial"] - _EXCEL_SERIAL_OF_1970) * 86_400, fields["unix"])
    counted = has("serial", "unix")
    local[counted] = np.round(seconds[counted]).astype(np.int64) * 1_000_000
    span[counted], span[has("hour")] = DAY * (fields["serial"][counted] % 1 == 0), 0
    blank = local == NONE
    offset[blank | ~has("utc", "zone_hours", "unix")] = NONE
    blank[blank] = [is_missing(text) for text in texts.filter(blank).to_pylist()]
    return Timestamps(local, offset, span, blank)


def _full_year(short: np.ndarray) -> np.ndarray:
    """The rule of POSIX: 69 is 1969, and 68 is 2068."""
    return short + np.where(short < 69, 2000, 1900)


def _are_years(numbers: np.ndarray, months: np.ndarray) -> bool:
    """Whether the 20 of "Mar-20" is a year. Days would scatter, and years give a run of months."""
    numbers, months = numbers[numbers >= 0], months[numbers >= 0]
    if ((numbers > 31) | (numbers == 0)).any():
        return True
    run = np.unique(numbers * 12 + months)
    return bool(len(set(months)) > 2 and np.ptp(numbers) < 20 and len(run) * 3 > np.ptp(run))


def _day_comes_first(texts: pa.Array, fields: dict[str, np.ndarray]) -> bool | None:
    left, right, short = fields["left"], fields["right"], fields["short_year"]
    days, months, either = (
        texts.filter(shown)[:1].to_pylist()
        for shown in (
            (left > 12) & (left < 32) & (right < 13),
            (right > 12) & (right < 32) & (left < 13),
            np.abs(left - right) > 0,
        )
    )
    if days and months:
        raise DateOrderError(months[0], f"has the month first, and {days[0]!r} the day", True)
    if either and not days and not months:
        raise DateOrderError(
            either[0], "could be day first or month first, and no other cell tells"
        )
    left, right, short = (field[fields["left"] >= 0] for field in (left, right, short))
    # In a column such as 20-03-25, a first field that hardly varies may be the year.
    could_be_year = days and ((right < 13) & (short < 32)).all()
    if could_be_year and np.ptp(left) < max(np.ptp(short), 3 * (len(set(right)) > 2)):
        raise DateOrderError(days[0], "could be day first or year first")
    return bool(days) if days or months else None
