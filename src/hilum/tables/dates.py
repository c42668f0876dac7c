"""A column that orders the cases in time. Where the order is in doubt, it is an error."""

import re

import numpy as np

from hilum.errors import HilumError
from hilum.tables import date_formats as formats
from hilum.tables.cells import Cells, as_text, distinct, from_texts
from hilum.tables.date_formats import looks_like_date as looks_like_date
from hilum.tables.numbers import read_numbers
from hilum.tables.table import Table
from hilum.tables.timestamps import DAY, NONE, DateOrderError, parse_timestamps, shown_order


def could_be_either_order(cells: Cells) -> bool:
    return shown_order(cells) == "unclear"


def why_unreadable(cell: str) -> str:
    yearless = formats.any_of(*formats.NO_SURE_YEAR, r"\d\d?[-/.月]\d\d?[.日]?")
    if yearless.fullmatch(cell.strip()):
        return "could be a day with no year or a month of a year, and the column does not tell"
    return "is not a date"


def read_times(table: Table, header: str) -> np.ndarray:
    """Days since 1970 for dates, or the column's own numbers. NaN where the time is unknown."""
    cells, codes = distinct(table.columns[header])
    texts = np.array([as_text(cell) for cell in cells], object)

    def refuse(flagged: np.ndarray, reason: str) -> None:
        if flagged.any():
            row = int(np.argmax(flagged[codes]))
            raise HilumError(
                f"{table.where(header, row)}: {texts[codes[row]]!r} {reason}. "
                "Write dates as 2020-03-25."
            )

    def match(*patterns: str) -> np.ndarray:
        return np.array(list(map(formats.any_of(*patterns).fullmatch, texts)), bool)

    numbers, filled = read_numbers(table, header), texts != ""
    if not len(numbers.unread):
        packed, serial = match(*formats.DATES, *formats.PACKED), match(formats.EXCEL_SERIAL)
        dated = (packed | serial).sum()
        if dated < filled.sum() == match(formats.PACKED_WITHOUT_CENTURY).sum():
            refuse(filled, "looks like a date with no sure year, and would sort wrongly")
        if not packed.any() or dated * 2 <= filled.sum():
            if len(numbers.doubtful) or len(numbers.units) > 1:
                raise HilumError(
                    f"{table.name}, column {header!r}: the times mix units or decimal marks. "
                    "Write them as dates, or as plain numbers in one unit."
                )
            return numbers.values

    try:
        local, offset, span, blank = parse_timestamps(from_texts(texts))
    except DateOrderError as error:
        refuse(texts == error.cell, error.reason)
        raise
    unread = (local == NONE) & ~blank
    refuse(unread, why_unreadable(texts[np.argmax(unread)]))
    zoned = offset != NONE
    refuse(~blank & ~zoned & (span == 0) & zoned.any(), "has no time zone, and other cells do")
    days = np.where(blank, np.nan, local / DAY - np.where(zoned, offset, 0) / DAY)
    if np.nanmax(days) - np.nanmin(days) > 50 * 365:
        ends = (days == np.nanmin(days)) | (days == np.nanmax(days))
        short = np.array([not re.search(r"\d{4}", text) for text in texts])
        refuse(ends & short, "has a two-digit year of no sure century: the dates span 50 years")
    # A month or year in which finer dates fall has no place in their order.
    for period in np.flatnonzero(span > DAY):
        inside = (local >= local[period]) & (local < local[period] + span[period])
        if (span[inside] < span[period]).any():
            days[period] = np.nan
    return days[codes]
