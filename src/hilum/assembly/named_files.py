"""Notes and pictures, whose paths name the patient and often the time."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath

from hilum.assembly import words
from hilum.assembly.folders import Listing
from hilum.assembly.ids import loosely
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Fate, Kind, Record, Source, collect
from hilum.cohort.paths import NOTE_SUFFIXES
from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES
from hilum.tables.cells import as_note
from hilum.tables.decoding import decode
from hilum.tables.limits import MAX_NOTE_BYTES, check_limit

_IN_NAME = re.compile(
    r"(?<!\d)(?P<day>(?:19|20)\d\d(?:[-_./年]\d\d?[-_./月]\d\d?日?|[01]\d[0-3]\d)"
    r"|\d\d?[-_.]\d\d?[-_.](?:19|20)\d\d"
    r"|\d\d?[-_ ]?(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-_ ]?(?:19|20)\d\d)"
    r"(?:[-_t /]?(?P<hour>[01]\d|2[0-3])[-_:.h时]?(?P<minute>[0-5]\d)分?"
    r"(?:[-_:.]?(?P<second>[0-5]\d))?(?P<zone>z|\+\d\d:?\d\d|-[01]\d:?[03]0)?)?(?!\d)",
    re.IGNORECASE,
)
_DATE_LINE = re.compile(
    r"^\W*(?:(?:(?:note|report|service|entry|signed|written|created|recorded)\W*)?"
    r"(?:date\W*time|date|time|signed|written|created|recorded)(?: of (?:note|service|report))?"
    r"|(?:记录|书写|报告)?(?:日期|时间))\s*[:：]\s*(.+)$"
    r"|^\W*(\d{1,4}[-/.年]\d\d?[-/.月]\d[\d:：日t+z -]*)",
    re.IGNORECASE | re.MULTILINE,
)
_HEAD_LINES = 6
_PICTURE_VISITS = -(2**40)
"""Pictures count down from here, apart from the numbers of studies."""


def _patients_and_times(places: list[str], known: set[str]) -> list[tuple[str, str]]:
    """Patients are named by files, or by the folders at one depth: whichever name more of them."""
    near = set(map(loosely, known))

    @cache
    def patient_in(name: str) -> str:
        if name in known:
            return name
        bare = _IN_NAME.sub("/", name).strip("-_. /") or (name if loosely(name) in near else "")
        pieces = [piece for part in bare.split("/") for piece in _pieces(part.strip("-_. "))]
        exact = (piece for piece in pieces if piece in known)
        close = (piece for piece in pieces if loosely(piece) in near)
        return next(chain(exact, close, pieces))

    def worth(level: int) -> tuple[int, int]:
        ids = {row[level] for row in rows if level == -1 or level < len(row) - 1} - {""}
        return sum(loosely(id_) in near for id_ in ids), len(ids)

    paths = [PurePosixPath(place.removesuffix(".gz")).with_suffix("") for place in places]
    rows = [[patient_in(part) for part in path.parts] for path in paths]
    level = max([*range(max(map(len, rows)) - 1), -1], key=worth)
    found = []
    for path, row in zip(paths, rows, strict=True):
        patient = row[min(level, len(row) - 1)]
        if level == -1 and loosely(patient) not in near:
            patient = next((id_ for id_ in row if id_ in known), patient)
        dates = [date for date in _IN_NAME.finditer(str(path)) if date[0] != patient]
        found.append((patient, _time(dates[-1]) if dates else ""))
    return found


def _pieces(name: str) -> Iterator[str]:
    """The name, its beginnings from the longest, then later words that are not mere counters."""
    yield name
    yield from (name[: cut.start()] for cut in reversed(list(re.finditer(r"[-_. (]+", name))))
    first, *later = re.split(r"[_ ]+", name)
    if not re.search(r"\d", first):
        yield from later[:1]


def _time(date: re.Match[str]) -> str:
    day = re.sub("[_/]", "-", date["day"])
    # In "2020-03-10_0002" the last part is more likely a counter than two minutes past midnight.
    if not date["hour"] or re.search(r"[-_ /]00\d\d$", date[0]):
        return day
    return f"{day} {date['hour']}:{date['minute']}:{date['second'] or '00'}{date['zone'] or ''}"


def read_pictures(
    listing: Listing, known: set[str], options: AssembleOptions, with_studies: set[str], first: int
) -> Source:
    """Without --at, each is a case, numbered from `first`, unless its patient has studies."""
    records = []
    named = _patients_and_times(listing.places, known)
    files = zip(listing.places, listing.paths(), named, strict=True)
    for number, (place, path, (patient, time)) in enumerate(files, first):
        record = Record(place, patient, fate=Fate.DAMAGED)
        records.append(record)
        if not place.lower().endswith(IMAGE_SUFFIXES):
            record.detail = "not named as a picture"
        elif options.at or patient in with_studies:
            record.entries = [Entry(Kind.IMAGE, "image", path, time or None)]
        else:
            visit = _PICTURE_VISITS - number
            record.entries = [
                Entry(Kind.IMAGE, "image", path, visit=visit),
                Entry(Kind.INDEX, "picture", time=time, visit=visit),
            ]
    return collect(listing.name, "file", records, options.day_first)


def read_notes(
    listing: Listing, known: set[str], options: AssembleOptions, remarks: list[str]
) -> Source:
    records, notices = [], list[str]()
    named = _patients_and_times(listing.places, known)
    for place, (patient, time) in zip(listing.places, named, strict=True):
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
        time = _finer(time, _time_in_text("\n".join(head)))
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


def _finer(named: str, written: str) -> str:
    """The name's time, unless the text gives the hour of that very day."""
    return written if not named or written.startswith((f"{named} ", f"{named}T")) else named


def _time_in_text(head: str) -> str:
    line = _DATE_LINE.search(head)
    return (line[1] or line[2]).strip(" -:：tT*") if line else ""
