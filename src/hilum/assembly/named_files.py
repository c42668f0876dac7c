"""Notes and pictures, whose paths name the patient and often the time."""

import re
from collections.abc import Iterator
from functools import cache
from itertools import chain
from pathlib import Path, PurePosixPath

from hilum.assembly import words
from hilum.assembly.folders import Listing
from hilum.assembly.ids import loose_id
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Kind, RecordSet, SourceRecord, collect
from hilum.assembly.statuses import Status
from hilum.cohort.paths import NOTE_SUFFIXES
from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES
from hilum.tables.cells import as_note
from hilum.tables.date_formats import MONTHS
from hilum.tables.decoding import decode
from hilum.tables.limits import MAX_NOTE_BYTES, check_limit

_IN_NAME = re.compile(
    r"(?<!\d)(?P<day>(?:19|2[0-2])\d\d[-_./年]\d\d?[-_./月]\d\d?日?"
    r"|(?:19|20)\d\d[01]\d[0-3]\d"  # Eight digits from 21 on are more likely an id.
    r"|\d\d?[-_.]\d\d?[-_.](?:19|2[0-2])\d\d"
    rf"|\d\d?[-_ ]?(?:{'|'.join(MONTHS)})[a-z]*[-_ ]?(?:19|2[0-2])\d\d)"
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
"""Pictures' visit numbers count down from here, so that they never equal a study's."""


def _patients_and_times(places: list[str], known: set[str]) -> list[tuple[str, str]]:
    """Ids come from file names or from one level of folders, whichever gives more patients."""
    near = set(map(loose_id, known))

    @cache
    def patient_in(name: str) -> str:
        if name in known:
            return name
        bare = _IN_NAME.sub("/", name).strip("-_. /") or (name if loose_id(name) in near else "")
        pieces = [piece for part in bare.split("/") for piece in _candidate_ids(part.strip("-_. "))]
        exact = (piece for piece in pieces if piece in known)
        close = (piece for piece in pieces if loose_id(piece) in near)
        return next(chain(exact, close, pieces))

    def score(level: int) -> tuple[int, int]:
        ids = {row[level] for row in rows if level == -1 or level < len(row) - 1} - {""}
        return sum(loose_id(id_) in near for id_ in ids), len(ids)

    paths = [PurePosixPath(place.removesuffix(".gz")).with_suffix("") for place in places]
    rows = [[patient_in(part) for part in path.parts] for path in paths]
    level = max([*range(max(map(len, rows)) - 1), -1], key=score)
    found = []
    for path, row in zip(paths, rows, strict=True):
        patient = row[min(level, len(row) - 1)]
        if level == -1 and loose_id(patient) not in near:
            patient = next((id_ for id_ in row if id_ in known), patient)
        dates = [date for date in _IN_NAME.finditer(str(path)) if date[0] != patient]
        found.append((patient, _time(dates[-1]) if dates else ""))
    return found


def _candidate_ids(name: str) -> Iterator[str]:
    """Candidate ids: the name, its prefixes from the longest, then the word after a prefix."""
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
) -> RecordSet:
    """Without --at, each is a case, numbered from `first`, unless its patient has studies."""
    records = []
    named = _patients_and_times(listing.places, known)
    files = zip(listing.places, listing.paths(), named, strict=True)
    for number, (place, path, (patient, time)) in enumerate(files, first):
        record = SourceRecord(place, patient, status=Status.DAMAGED)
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
    listing: Listing,
    known: set[str],
    options: AssembleOptions,
    remarks: list[str],
    studies: set[str],
) -> RecordSet:
    """`studies` holds the ids of the imaging studies, after which their reports may be named."""
    kept = "undated_notes" in (*options.keep, *options.text)
    records, notices = [], list[str]()
    named = _patients_and_times(listing.places, known)
    for place, (patient, time) in zip(listing.places, named, strict=True):
        record = SourceRecord(place, patient)
        records.append(record)
        try:
            text = _read_note(listing.root / place, options.encoding, notices)
        except (HilumError, OSError) as error:
            record.status = Status.DAMAGED
            record.detail = getattr(error, "strerror", None) or str(error)
            continue
        head = text.split("\n", _HEAD_LINES)[:_HEAD_LINES]
        time = _more_precise(time, _time_in_text("\n".join(head)))
        if not time and words.matches(f"{place} {head[0][:40]}", words.AFTER_THE_FACT):
            record.status = Status.NOT_WANTED
            record.detail = "undated, and likely from after the fact"
        elif not (time or kept) and studies & set(re.findall(r"[^\W_]+", place)) - {patient}:
            record.status, record.detail = Status.OWN_REPORT, "named after a study, and undated"
        elif text:
            test = "notes" if time else "undated_notes"
            record.entries = [Entry(Kind.NOTE, test, text, time or None)]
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


def _more_precise(named: str, written: str) -> str:
    """The name's time, unless the text gives the hour of the same day."""
    return written if not named or written.startswith((f"{named} ", f"{named}T")) else named


def _time_in_text(head: str) -> str:
    line = _DATE_LINE.search(head)
    return (line[1] or line[2]).strip(" -:：tT*") if line else ""
