"""A tree of DICOM files to studies, each with an image per modality."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydicom import uid

from hilum.assembly import anatomy, choosing
from hilum.assembly.dicom_headers import (
    Header,
    earliest_time,
    iso_day,
    issuer,
    read_header,
    study_time,
)
from hilum.assembly.folders import Listing
from hilum.assembly.ids import as_id, describe_shared, qualified_id
from hilum.assembly.records import Entry, Kind, RecordSet, SourceRecord, collect
from hilum.assembly.statuses import Status
from hilum.console import progress, say
from hilum.imaging.quiet import silence_decoders
from hilum.tables.cells import counted, quoted
from hilum.tables.timestamps import NONE

# Anonymisers may give many images one UID, so that alone does not mark a copy.
_IDENTITY = ("StudyInstanceUID", "SeriesInstanceUID", "InstanceNumber", "ViewPosition")
_PER_YEAR = {"Y": 1, "": 1, "M": 12, "W": 365.25 / 7, "D": 365.25}
_OLDEST = 125
_FIRST_BIRTH = "1902"
"""Anonymisers write 1900-01-01, 1901-01-01 or earlier for a date of birth that they remove."""


_Image = tuple[SourceRecord, Header]


@dataclass
class StudyReader:
    series_folder: Path
    """Where folders of links are made, for series that share a folder with other files."""
    make_cases: bool
    """Whether each study is a case, rather than a dated record like any other."""
    links: dict[str, list[str]] = field(default_factory=dict)
    """By the name of such a folder, its files."""
    visits: dict[str, int] = field(default_factory=dict)
    """Each study's number, by its UID and by its accession number, for tables that name studies."""
    body_parts: Collection[str] = ()
    """Parts to accept beside the chest."""
    _studies: dict[tuple[str, str], int] = field(default_factory=dict)
    _seen: set[tuple[str | None, ...]] = field(default_factory=set)

    def read_folders(self, listings: list[Listing]) -> list[RecordSet]:
        """All folders at once, since an id in one may be another issuer's in the next."""
        silence_decoders()
        folders = [_read_headers(listing) for listing in listings]
        _separate_issuers([image for _, images in folders for image in images.values()])
        pairs = zip(listings, folders, strict=True)
        return [self._read_studies(listing, *folder) for listing, folder in pairs]

    def _read_studies(
        self, listing: Listing, records: list[SourceRecord], images: dict[int, _Image]
    ) -> RecordSet:
        paths = listing.paths()
        studies: dict[tuple[str, str], dict[int, Header]] = defaultdict(dict)
        for file, (record, header) in images.items():
            own_id = header.get("SOPInstanceUID") or paths[file]
            identity = (record.patient, own_id, *map(header.get, _IDENTITY))
            record.status = Status.COPY if identity in self._seen else Status.NOT_CHOSEN
            self._seen.add(identity)
            if record.status != Status.COPY:
                study = header.get("StudyInstanceUID") or study_time(header) or record.place
                studies[record.patient, study][file] = header

        file_counts, unstated = _files_under(listing), 0
        same_status_as: dict[int, int] = {}
        for key, headers in studies.items():
            chosen = choosing.choose(self._of_wanted_parts(headers, records))
            unstated += sum(not anatomy.body_part(headers[files[0]]) for files in chosen.values())
            first = min((files[0] for files in chosen.values()), default=min(headers))
            own, records[first].entries = self._describe(key, headers, headers[first])
            for column, files in chosen.items():
                path = self._image_path([paths[file] for file in files], file_counts)
                entries = records[files[0]].entries
                entries.append(own._replace(kind=Kind.IMAGE, test=column, text=path))
                if column == "xray":
                    view = anatomy.view(headers[files[0]]) or ""
                    entries.append(own._replace(test="view", text=view))
                same_status_as |= dict.fromkeys(files[1:], files[0])
            if not chosen:
                why = records[first].detail or "the rule chose no image of its study"
                records[first].detail = f"its header only: {why}"
        if unstated:
            say(f"{listing.name}: {counted(unstated, 'image')} with no stated body part, kept.")
        if others := [images[f][1] for f, r in enumerate(records) if r.status == Status.OTHER_PART]:
            say(
                f"{listing.name}: {counted(len(others), 'file')} of other parts than the chest, "
                f"left out: {quoted(map(anatomy.body_part, others), 10)}. See --body-part."
            )
        source = collect(listing.name, "file", records)
        source.values = [replace(v, incidental=v.kind != Kind.IMAGE) for v in source.values]
        source.same_status_as = same_status_as
        return source

    def _of_wanted_parts(
        self, headers: dict[int, Header], records: list[SourceRecord]
    ) -> dict[int, Header]:
        """It sets the status of the others."""
        wanted = {}
        for file, header in headers.items():
            part = anatomy.body_part(header)
            if part and not anatomy.is_wanted(part, self.body_parts):
                records[file].status, records[file].detail = Status.OTHER_PART, part
            else:
                wanted[file] = header
        return wanted

    def _describe(
        self, key: tuple[str, str], headers: dict[int, Header], first: Header
    ) -> tuple[Entry, list[Entry]]:
        """A template entry for the study, and the entries read from its headers."""
        one_per_series = {header.get("SeriesInstanceUID"): header for header in headers.values()}
        time = earliest_time(one_per_series.values())
        # One series may state what another leaves empty.
        for header in one_per_series.values():
            first = header | {keyword: value for keyword, value in first.items() if value}
        if not self.make_cases:
            own = Entry(Kind.FACT, "", time=time)
            return own, _about_patient(first, own)
        visit = self._studies.setdefault(key, len(self._studies))
        name, accession = first.get("StudyInstanceUID", ""), first.get("AccessionNumber", "")
        for alias in filter(None, (name, accession)):
            # An alias that several studies share identifies none of them.
            self.visits[alias] = visit if self.visits.get(alias, visit) == visit else NONE
        own = Entry(Kind.FACT, "", visit=visit)
        return own, [
            Entry(Kind.INDEX, "study", name, time, visit=visit),
            *_about_patient(first, own),
        ]

    def _image_path(self, paths: list[str], file_counts: Counter[str]) -> str:
        if len(paths) == 1:
            return paths[0]
        folder = os.path.commonpath(paths)
        if file_counts[folder] == len(paths):
            return folder
        name = "s" + hashlib.sha256(os.fsencode(paths[0])).hexdigest()[:16]
        self.links[name] = paths
        return str(self.series_folder / name)


def _read_headers(listing: Listing) -> tuple[list[SourceRecord], dict[int, _Image]]:
    """A record for each file and, by position, those that are images of a patient."""
    records = [SourceRecord(place, status=Status.DAMAGED) for place in listing.places]
    images = {}
    say(f"{listing.name}: reading the headers of {len(records):,} files.")
    with progress("Reading DICOM headers", len(records)) as advance:
        for file, path in enumerate(listing.paths()):
            if header := _image_header(path, records[file]):
                images[file] = records[file], header
            advance(1)
    return records, images


def _image_header(path: str, record: SourceRecord) -> Header | None:
    """It sets the record's patient, and the status of a file that cannot be chosen."""
    try:
        header = read_header(path)
    except Exception:  # pydicom fails in many ways, and one bad file must not stop the rest.
        return None
    if header is None:
        record.detail = "not DICOM"
        return None
    record.patient = as_id(header.get("PatientID", ""))
    if "Rows" not in header:
        kind = uid.UID(header.get("SOPClassUID", ""))
        if kind.type and "Image Storage" not in kind.name:
            record.status, record.detail = Status.NOT_WANTED, kind.name
        return None
    record.status = Status.NO_ID
    return header if record.patient else None


def _separate_issuers(images: list[_Image]) -> None:
    """Gives each patient an id of their own, where several issuers use one."""
    by_id = defaultdict(list)
    for record, header in images:
        by_id[record.patient].append((record, header))
    shared = []
    for id_, own in by_id.items():
        issuers = _issuers([header for _, header in own])
        if len(set(issuers) - {""}) > 1:
            shared.append(id_)
            for (record, _), name in zip(own, issuers, strict=True):
                record.patient = qualified_id(name, id_)
    if shared:
        say(describe_shared("DICOM", shared, "issuers"))


def _issuers(headers: list[Header]) -> list[str]:
    """Of files with one id. Where they are of two people, the institution stands for the issuer."""
    births = set(map(_birth, headers)) - {""}
    sexes = {header.get("PatientSex") for header in headers} & {"M", "F"}
    two_people = len(births) > 1 or len(sexes) > 1
    return [
        issuer(h) or (h.get("InstitutionName", "").upper() if two_people else "") for h in headers
    ]


def _files_under(listing: Listing) -> Counter[str]:
    """How many files each folder holds, at any depth."""
    file_counts: Counter[str] = Counter()
    for folder, count in Counter(place.rpartition("/")[0] for place in listing.places).items():
        path = listing.root / folder
        for above in (path, *path.parents):
            file_counts[str(above)] += count
    return file_counts


def _about_patient(header: Header, own: Entry) -> list[Entry]:
    facts = {"site": header.get("InstitutionName"), "sex": header.get("PatientSex")}
    entries = [own._replace(test=test, text=text) for test, text in facts.items() if text]
    age = re.fullmatch(r"(\d{1,3}) ?([DWMY]?)", header.get("PatientAge", "").upper())
    years = int(age[1]) / _PER_YEAR[age[2]] if age else 0
    # 000Y and 999Y stand for an age that is unknown, or was removed.
    if age and 0 < years <= _OLDEST:
        number = round(years, 2)
        entries.append(own._replace(kind=Kind.VALUE, test="age", text=age[0], number=number))
    elif birth := _birth(header):
        entries.append(Entry(Kind.BIRTH, "age", time=birth, visit=own.visit))
    return entries


def _birth(header: Header) -> str:
    day = iso_day(header.get("PatientBirthDate", ""))
    return day if day >= _FIRST_BIRTH else ""
