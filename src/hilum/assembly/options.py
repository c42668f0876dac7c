"""The options of `assemble`."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from typing import Annotated, Literal
from zoneinfo import ZoneInfo

from pydantic import AfterValidator, BeforeValidator

from hilum.options import Converted, Option, Options, OverwriteOption, PathOption, Several, option
from hilum.tables.options import FileOptions

Statistic = Literal["first", "lowest", "highest", "count"]
Shape = Literal["long", "wide", "patient"]

_SECONDS = {
    spelling: seconds
    for spellings, seconds in {
        "s sec second seconds": 1,
        "min mins minute minutes": 60,
        "h hr hrs hour hours 小时": 3600,
        "d day days 天": 86_400,
        "w wk week weeks 周": 7 * 86_400,
        "y yr year years 年": 31_557_600,
    }.items()
    for spelling in spellings.split()
}
_LONGEST = 200 * _SECONDS["y"]


def microseconds(duration: str) -> int:
    """A duration such as "24h", "7 days" or "1d 12h"."""
    part = r"(\d+(?:\.\d+)?)\s*([^\W\d]+)\s*"
    text = duration.strip().casefold()
    parts = re.findall(part, text) if re.fullmatch(f"({part})+", text) else []
    if text != "0" and (not parts or any(unit not in _SECONDS for _, unit in parts)):
        raise ValueError(f"{duration!r} is no length of time. Write it as 90min, 24h, 7d, 2w or 1y")
    seconds = sum(float(number) * _SECONDS[unit] for number, unit in parts)
    return round(min(seconds, _LONGEST) * 1e6)


def time_zone(name: str) -> tzinfo:
    if name.upper() in ("UTC", "Z", "GMT"):
        return UTC
    if fixed := re.fullmatch(r"(?:UTC|GMT)?([+-])(1[0-4]|0?\d):?([0-5]\d)?", name.upper()):
        offset = timedelta(hours=int(fixed[2]), minutes=int(fixed[3] or 0))
        return timezone(offset if fixed[1] == "+" else -offset)
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError) as error:
        raise ValueError(f"{name!r} is no time zone. Write Asia/Shanghai, UTC or +08:00") from error


def _duration(value: object) -> str:
    text = f"{value.total_seconds():f}s" if isinstance(value, timedelta) else str(value)
    microseconds(text)
    return text


def _zone(name: str) -> str:
    time_zone(name)
    return name


Duration = Annotated[str, BeforeValidator(_duration)]


class AssembleOptions(Options):
    at: str | None = None
    """The column with each case's index time (the time of prediction); by default its image's."""
    after: Converted[Duration | None, timedelta] = option()
    """Move the index time this much later, as in 24h."""
    window: Converted[Duration, timedelta] = option("7d")
    """Use values and notes from up to this long before the index time; 7d by default."""
    history: Converted[Duration | None, timedelta] = option()
    """A longer window for conditions in FHIR or OMOP, as in 10y."""
    timezone: Annotated[str, AfterValidator(_zone)] | None = None
    """The time zone of times that have no offset, as in Asia/Shanghai."""
    dates: Literal["day-first", "month-first"] | None = None
    """day-first or month-first, for ambiguous dates such as 01/02/2020."""
    label: str | None = None
    """The column, test or Condition that holds the outcome."""
    label_at: str | None = None
    """The column with the outcome's time. A case whose outcome came earlier is left out."""
    horizon: Converted[Duration | None, timedelta] = option()
    """How long after the index time an outcome may come, as in 28d."""
    positive: Several[str] = option(())
    """The outcome values that count as the event, if that is not clear from their names."""
    follow_up: str | None = None
    """The column with the time at which each patient was last seen."""
    absent_means_no: Option[bool] = option(False)
    """Label a case with no outcome record as negative."""
    also: Several[Statistic] = option(())
    """More columns for each test, beside its latest value: first, lowest, highest, count."""
    shape: Several[Shape | Literal["auto"]] = option(())
    """long, wide, patient or auto: one for all tables, or one for each in order."""
    patient: Several[str] = option(())
    """The column of patient ids. Each table uses the one of these that it has."""
    time: Several[str] = option(())
    """The column with the time of each row."""
    test: Several[str] = option(())
    """In a long table, the column that names the test."""
    value: Several[str] = option(())
    """In a long table, the column of results."""
    unit: Several[str] = option(())
    """In a long table, the column of units."""
    text: Several[str] = option(())
    """Columns of notes, which are joined in order of time."""
    ignore: Several[str] = option(())
    """Columns or tests to leave out."""
    keep: Several[str] = option(())
    """Columns to use even if they look like ids, or like values from after the index time."""
    body_part: Several[str] = option(())
    """Body parts to accept in DICOM beside the chest, as in ABDOMEN."""
    id_system: str | None = None
    """The FHIR or OMOP id that the other sources use: id, source_value, or a system's URI."""
    partial: Option[bool] = option(False)
    """Use a FHIR search even if some of its pages are missing."""
    sheet: str | None = None
    """The sheet of each workbook, by name or number."""
    encoding: str | None = None
    """The encoding of tables and notes, such as gb18030."""
    decimal: Literal[".", ","] | None = None
    """The decimal mark, for ambiguous numbers such as 1,234."""
    pseudonymise: Option[bool] = option(False)
    """Replace patient and study ids by keyed hashes."""
    key: PathOption = option()
    """The file with the key for --pseudonymise. By default it is in your settings folder."""
    overwrite: OverwriteOption = option(False)

    @property
    def day_first(self) -> bool | None:
        return None if self.dates is None else self.dates == "day-first"

    def for_files(self) -> FileOptions:
        return FileOptions(sheet=self.sheet, encoding=self.encoding, decimal=self.decimal)
