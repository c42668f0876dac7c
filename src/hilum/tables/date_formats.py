"""The ways to write a date, as patterns that both `re` and Arrow read. Text is in lower case."""

import re

from hilum.tables.cells import tidy

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")

_NAME = rf"(?P<name>{'|'.join(MONTHS)})(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?\.?"
_ANY_YEAR = r"(?P<year>(?:1[89]|2\d)\d\d)"
_YEAR = r"(?P<year>(?:19|2[0-2])\d\d)"  # Anonymised dates are shifted as far as the 2200s.
_LAST_YEAR = r"(?:(?P<year>\d{4})|'?(?P<short_year>\d\d))"
_MM, _DD = "(?:0[1-9]|1[0-2])", r"(?:0[1-9]|[12]\d|3[01])"
_MONTH = "(?P<month>0?[1-9]|1[0-2])"
_ORDINAL = r"(?:st|nd|rd|th|\.)?"
_DAY = rf"(?P<day>\d\d?){_ORDINAL}"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_ZONE = r" ?(?P<utc>z|utc|gmt)?(?:(?P<zone_hours>[+-]\d\d?):?(?P<zone_minutes>\d\d)?)?"
_SECOND = r"(?P<second>\d\d(?:[.,]\d+)?)"
_CLOCK = (
    r"(?:[日.]?|[日t,:_ ]+(?:(?:(?P<am_zh>上午)|(?P<pm_zh>下午))? ?(?P<hour>\d\d?)[:：时.h]"
    rf"(?P<minute>\d\d?)(?:[:：分.]{_SECOND}?)?秒? ?(?:(?P<am>am)|(?P<pm>pm))?)?{_ZONE})"
)
_DAYS = (
    rf"(?P<left>\d\d?) ?[-/.] ?(?P<right>\d\d?) ?[-/.] ?{_LAST_YEAR}",  # either order
    rf"{_ANY_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?(?P<day>\d\d?)",
    rf"{_DAY}(?: of)?[-/ ]?{_NAME}[-/, ]*{_LAST_YEAR}",
    rf"{_NAME}[-/ ]?{_DAY}[-/, ]+{_LAST_YEAR}",
    rf"{_ANY_YEAR}[-/ ]?{_NAME}[-/ ]?{_DAY}",
    rf"{_YEAR}(?P<month>{_MM})(?P<day>{_DD})",
)

NO_SURE_YEAR = (
    rf"{_NAME}[-/' ]*(?P<day_or_year>\d\d?){_ORDINAL}",
    rf"(?P<day_or_year>\d\d?){_ORDINAL}[-/ ]?{_NAME}",
)
DATES = (
    *(f"{_WEEKDAY}{day}{_CLOCK}" for day in _DAYS),
    rf"{_YEAR}-?(?P<month>{_MM})-?(?P<day>{_DD})[t _]?"
    rf"(?P<hour>\d\d)(?P<minute>\d\d){_SECOND}?{_ZONE}",
    rf"{_NAME}[-/, ]*{_ANY_YEAR}",
    rf"{_ANY_YEAR}[-/ ]?{_NAME}",
    rf"{_YEAR}-(?P<month>\d\d)",  # With one digit it is more likely a LOINC code.
    rf"{_YEAR}[/年]{_MONTH}月?",
    rf"{_MONTH}[-/]{_YEAR}",
    *NO_SURE_YEAR,
)

# These are also numbers, so they are read only in a column that is known to hold times.
PACKED = (
    rf"(?P<left>0?[1-9]|[12]\d|3[01])(?P<right>{_DD}){_YEAR}",
    rf"{_YEAR}\.?(?P<month>{_MM})",
    rf"{_MONTH}\.{_YEAR}",
)
EXCEL_SERIAL = r"(?P<serial>[3-5]\d{4}(?:[.,]\d+)?)"
FORMATS = (*DATES, *PACKED, EXCEL_SERIAL, _ANY_YEAR, r"(?P<unix>1[0-8]\d{8})")
PACKED_WITHOUT_CENTURY = (
    rf"(?:[1-9]{_DD}|{_DD}{_MM}|{_MM}{_DD})\d\d|(?:[1-9]|{_DD})\.{_MM}\.?|{_MM}\.\d\d"
)


def any_of(*formats: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\?P<\w+>", "?:", "|".join(formats)), re.ASCII | re.IGNORECASE)


def looks_like_date(cell: str) -> bool:
    return len(cell) < 50 and _ANY_DATE.fullmatch(tidy(cell)) is not None


_ANY_DATE = any_of(*DATES)
