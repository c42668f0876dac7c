"""A tree of DICOM files to studies, each with an image per modality."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydicom import uid

from hilum.assembly import choosing
from hilum.assembly.dicom_headers import Header, iso_day, read_header, study_time
from hilum.assembly.folders import Listing
from hilum.assembly.ids import as_id
from hilum.assembly.records import Entry, Kind, RecordSet, SourceRecord, Status, collect
from hilum.console import progress
from hilum.imaging.quiet import silence_decoders
from hilum.tables.timestamps import NONE

# Anonymisers may give many images one UID, so that alone does not mark a copy.
_IDENTITY = ("PatientID", "StudyInstanceUID", "SeriesInstanceUID", "InstanceNumber", "ViewPosition")
_PER_YEAR = {"Y": 1, "": 1, "M": 12, "W": 365.25 / 7, "D": 365.25}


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
    _studies: dict[tuple[str, str], int] = field(default_factory=dict)
    _seen: set[tuple[str | None, ...]] = field(default_factory=set)

    def read(self, listing: Listing) -> RecordSet:
        silence_decoders()
        records = [SourceRecord(place) for place in listing.places]
        paths = listing.paths()
        studies: dict[tuple[str, str], dict[int, Header]] = defaultdict(dict)
        with progress("Reading DICOM headers", len(paths)) as advance:
            for file, record in enumerate(records):
                if header := self._image_header(paths[file], record):
                    study = header.get("StudyInstanceUID") or study_time(header) or record.place
                    studies[record.patient, study][file] = header
                advance(1)

        file_counts = _files_under(listing)
        same_status_as: dict[int, int] = {}
        for key, headers in studies.items():
            chosen = choosing.choose(headers)
            first = min((files[0] for files in chosen.values()), default=min(headers))
            own, records[first].entries = self._describe(key, headers, headers[first])
            for column, files in chosen.items():
                path = self._image_path([paths[file] for file in files], file_counts)
                entries = records[files[0]].entries
                entries.append(own._replace(kind=Kind.IMAGE, test=column, text=path))
                if column == "xray":
                    view = choosing.view(headers[files[0]]) or ""
                    entries.append(own._replace(test="view", text=view))
                same_status_as |= dict.fromkeys(files[1:], files[0])
            if not chosen:
                records[first].detail = "its header only: the rule chose no image of its study"
        source = collect(listing.name, "file", records)
        source.values = [replace(v, incidental=v.kind != Kind.IMAGE) for v in source.values]
        source.same_status_as = same_status_as
        return source

    def _describe(
        self, key: tuple[str, str], headers: dict[int, Header], first: Header
    ) -> tuple[Entry, list[Entry]]:
        """A template entry for the study, and the entries read from its headers."""
        one_per_series = {header.get("SeriesInstanceUID"): header for header in headers.values()}
        time = min(filter(None, map(study_time, one_per_series.values())), default="")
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

    def _image_header(self, path: str, record: SourceRecord) -> Header | None:
        """The header of an image that may be chosen. It sets the record's patient and status."""
        record.status = Status.DAMAGED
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
        identity = (header.get("SOPInstanceUID") or path, *map(header.get, _IDENTITY))
        copy = identity in self._seen
        self._seen.add(identity)
        record.status = (
            Status.COPY if copy else Status.NOT_CHOSEN if record.patient else Status.NO_ID
        )
        return header if record.status == Status.NOT_CHOSEN else None

    def _image_path(self, paths: list[str], file_counts: Counter[str]) -> str:
        if len(paths) == 1:
            return paths[0]
        folder = os.path.commonpath(paths)
        if file_counts[folder] == len(paths):
            return folder
        name = "s" + hashlib.sha256(os.fsencode(paths[0])).hexdigest()[:16]
        self.links[name] = paths
        return str(self.series_folder / name)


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
    if age := re.fullmatch(r"(\d{1,3}) ?([DWMY]?)", header.get("PatientAge", "").upper()):
        years = round(int(age[1]) / _PER_YEAR[age[2]], 2)
        entries.append(own._replace(kind=Kind.VALUE, test="age", text=age[0], number=years))
    elif birth := iso_day(header.get("PatientBirthDate", "")):
        entries.append(Entry(Kind.BIRTH, "age", time=birth, visit=own.visit))
    return entries
