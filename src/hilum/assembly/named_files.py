"""Notes and pictures, whose paths name the patient and often the time."""

import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from hilum.assembly import words
from hilum.assembly.folders import Listing
from hilum.assembly.ids import loosely
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Fate, Kind, Record, Source, collect
from hilum.cohort.cells import as_note
from hilum.cohort.decoding import decode
from hilum.cohort.limits import MAX_NOTE_BYTES, check_limit
from hilum.cohort.paths import NOTE_SUFFIXES
from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES

_IN_NAME = re.compile(
    r"(?<!\d)(?P<day>(?:19|20)\d\d(?:[-_./年]\d\d?[-_./月]\d\d?日?|[01]\d[0-3]\d)"
    r"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d"
    r"|\d\d?[-_ ]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_ ]?(?:19|20)\d\d)"
    r"(?:[-_t /]?(?P<hour>[01]\d|2[0-3])[-_:.h时]?(?P<minute>[0-5]\d)分?(?:[-_:.]?(?P<second>[0-5]\d))?"
    r"(?P<zone>z|\+\d\d:?\d\d|(?<=[:t\d]\d\d\d\d)-[01]\d[03]0|-\d\d:\d\d)?)?(?!\d)",
    re.IGNORECASE,
)
_DATE_LINE = re.compile(
    r"^\W*(?:(?:(?:note|report|service|entry|signed|written|created|recorded)\W*)?"
    r"(?:date\W*time|date|time|signed|written|created|recorded)(?: of (?:note|service|report))?"
    r"|(?:记录|书写|报告)?(?:日期|时间))\s*[:：]\s*(.+)$|^\W*(\d{1,4}[-/.年]\d\d?[-/.月]\d[\d:：日t+z -]*)",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD_LINES = 6
_PICTURE_VISITS = -(2**40)
"""Pictures count down from here, apart from the numbers of studies."""


class Names:
    """Finds the patient in a path, by the ids that the other sources use."""

    def __init__(self, known: set[str]) -> None:
        self.known, self.near = known, set(map(loosely, known))

    def split(self, place: str) -> tuple[str, str]:
        """The patient, and the time or ""."""
        path = PurePosixPath(place.removesuffix(".gz")).with_suffix("")
        whole = next((part for part in reversed(path.parts) if part in self.known), None)
        text = "/".join(part for part in path.parts if part != whole)
        dates = [date for date in _IN_NAME.finditer(text) if date[0] not in self.known]
        if dates:
            text = f"{text[: dates[-1].start()]} {text[dates[-1].end() :]}"
        parts = [bare for part in reversed(text.split("/")) if (bare := part.strip("-_. "))]
        # A folder or a name that is an id outright comes before a piece of one.
        pieces = [piece for part in parts for piece in _pieces(part)]
        folders = list(reversed(path.parts[:-1]))
        found = (
            *(folder for folder in folders if folder in self.known),
            whole,
            *(piece for piece in pieces if piece in self.known),
            *(piece for piece in pieces if loosely(piece) in self.near),
            *(part.split("_ ")[0].strip("-_. ") for part in parts),
        )
        return next(filter(None, found), ""), _time(dates[-1]) if dates else ""


def _pieces(name: str) -> Iterator[str]:
    """The name, its beginnings from the longest, then later words that are not mere counters."""
    yield name
    yield from (name[: cut.start()] for cut in reversed(list(re.finditer(r"[-_. (]+", name))))
    first, *later = re.split(r"[_ ]+", name)
    if not re.search(r"\d", first):
        yield from later[:1]


def _time(date: re.Match[str]) -> str:
    day = re.sub("[_/]", "-", date["day"])
    if not date["hour"]:
        return day
    return f"{day} {date['hour']}:{date['minute']}:{date['second'] or '00'}{date['zone'] or ''}"


def read_pictures(
    listing: Listing, names: Names, options: AssembleOptions, with_studies: set[str], first: int
) -> Source:
    """Without --at, each picture is a case, unless its patient has studies. `first` numbers them."""
    records = []
    for number, (place, path) in enumerate(zip(listing.places, listing.paths(), strict=True)):
        patient, time = names.split(place)
        record = Record(place, patient, fate=Fate.DAMAGED)
        records.append(record)
        if not place.lower().endswith(IMAGE_SUFFIXES):
            record.detail = "not named as a picture"
        elif options.at or patient in with_studies:
            record.entries = [Entry(Kind.IMAGE, "image", path, time or None)]
        else:
            visit = _PICTURE_VISITS - first - number
            record.entries = [
                Entry(Kind.IMAGE, "image", path, visit=visit),
                Entry(Kind.INDEX, "picture", time=time, visit=visit),
            ]
    return collect(listing.name, "file", records, options.day_first)


def read_notes(
    listing: Listing, names: Names, options: AssembleOptions, remarks: list[str]
) -> Source:
    records, notices = [], list[str]()
    for place in listing.places:
        patient, time = names.split(place)
        record = Record(place, patient)
        records.append(record)
        try:
            text = _read_note(listing.root / place, options.encoding, notices)
        except (HilumError, OSError) as error:
            record.fate, record.detail = (
                Fate.DAMAGED,
                getattr(error, "strerror", None) or str(error),
            )
            continue
        head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
        time = time or _time_in_text("\n".join(head))
        if not time and words.says(f"{place} {head[0][:40]}", words.AFTER_THE_FACT):
            record.fate, record.detail = Fate.NOT_WANTED, "undated, and likely from after the fact"
        elif text:
            record.entries = [
                Entry(Kind.NOTE, "notes" if time else "undated_notes", text, time or None)
            ]
    remarks += notices[:1]
    return collect(listing.name, "file", records, options.day_first)


def _read_note(path: Path, encoding: str | None, notices: list[str]) -> str:
    if path.suffix.lower() not in (*NOTE_SUFFIXES, ""):
        raise HilumError(f"Notes are plain text, in files that end in {', '.join(NOTE_SUFFIXES)}.")
    check_limit("The note", path.stat().st_size, MAX_NOTE_BYTES, "bytes")
    text = decode(path.read_bytes(), "A note", encoding, notices)
    if "\0" in text:
        raise HilumError("It is not text.")
    return as_note(text)


def _time_in_text(head: str) -> str:
    line = _DATE_LINE.search(head)
    return (line[1] or line[2]).strip(" -:：tT*") if line else ""
