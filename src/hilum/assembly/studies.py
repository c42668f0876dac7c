"""A tree of DICOM files to studies, each with an image per modality."""

import hashlib
import os
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from pydicom import uid

from hilum.assembly import choosing
from hilum.assembly.dicom_headers import Header, iso_day, read_header, study_time
from hilum.assembly.folders import Listing
from hilum.assembly.ids import as_id
from hilum.assembly.records import Entry, Fate, Kind, Record, Source, collect
from hilum.console import progress
from hilum.imaging.quiet import silence_decoders

_PER_YEAR = {"Y": 1, "": 1, "M": 12, "W": 365.25 / 7, "D": 365.25}


@dataclass
class StudyReader:
    series_folder: Path
    """Where a series that has no folder to itself is given one, of links."""
    make_cases: bool
    """Whether each study is a case, rather than a dated record like any other."""
    links: dict[str, list[str]] = field(default_factory=dict)
    """By the name of such a folder, its files."""
    _seen: set[tuple[str, ...]] = field(default_factory=set)
    _visits: dict[tuple[str, str], int] = field(default_factory=dict)

    def read(self, listing: Listing) -> Source:
        silence_decoders()
        records = [Record(place) for place in listing.places]
        paths = listing.paths()
        studies: dict[tuple[str, str], dict[int, Header]] = defaultdict(dict)
        with progress("Reading DICOM headers", len(paths)) as advance:
            for file, record in enumerate(records):
                if header := self._image_header(paths[file], record):
                    study = header.get("StudyInstanceUID") or study_time(header) or record.place
                    studies[record.patient, study][file] = header
                advance(1)

        crowds = _files_under([os.path.dirname(path) for path in paths])  # noqa: PTH120
        followers = {}
        for (patient, study), headers in studies.items():
            visit = self._visits.setdefault((patient, study), len(self._visits))
            time = min(filter(None, map(study_time, _one_per_series(headers))), default="")
            own = (
                Entry(Kind.FACT, "", visit=visit)
                if self.make_cases
                else Entry(Kind.FACT, "", time=time)
            )
            chosen = choosing.choose(headers)
            for column, files in chosen.items():
                path = self._image_path([paths[file] for file in files], crowds)
                entries = records[files[0]].entries
                entries.append(own._replace(kind=Kind.IMAGE, test=column, text=path))
                if column == "xray":
                    entries.append(
                        own._replace(test="view", text=choosing.view(headers[files[0]]) or "")
                    )
                followers |= dict.fromkeys(files[1:], files[0])
            first = min((files[0] for files in chosen.values()), default=min(headers))
            records[first].entries += _about_patient(headers[first], own)
            if self.make_cases:
                name = headers[first].get("StudyInstanceUID", "")
                records[first].entries.append(Entry(Kind.INDEX, "study", name, time, visit=visit))
            if not chosen:
                records[
                    first
                ].detail = "it gives the case, but the rule chose no image of its study"
        source = collect(listing.name, "file", records)
        source.followers = followers
        return source

    def _image_header(self, path: str, record: Record) -> Header | None:
        """The header of an image that may be chosen. It sets the record's patient and fate."""
        record.fate = Fate.DAMAGED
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
                record.fate, record.detail = Fate.NOT_WANTED, kind.name
            return None
        fields = ("StudyInstanceUID", "SeriesInstanceUID", "InstanceNumber", "ViewPosition")
        identity = (record.patient, header.get("SOPInstanceUID") or path)
        identity += tuple(header.get(keyword, "") for keyword in fields)  # type: ignore[assignment]
        copy = identity in self._seen
        self._seen.add(identity)
        record.fate = Fate.COPY if copy else Fate.NOT_CHOSEN if record.patient else Fate.NO_ID
        return header if record.fate == Fate.NOT_CHOSEN else None

    def _image_path(self, paths: list[str], crowds: Counter[str]) -> str:
        if len(paths) == 1:
            return paths[0]
        folder = os.path.commonpath(paths)
        if crowds[folder] == len(paths):
            return folder
        name = "s" + hashlib.sha256(os.fsencode(paths[0])).hexdigest()[:16]
        self.links[name] = paths
        return str(self.series_folder / name)


def _files_under(folders: list[str]) -> Counter[str]:
    """How many files each folder holds, at any depth."""
    crowds: Counter[str] = Counter()
    for folder, count in Counter(folders).items():
        for above in (folder, *map(str, Path(folder).parents)):
            crowds[above] += count
    return crowds


def _one_per_series(headers: dict[int, Header]) -> list[Header]:
    return list({header.get("SeriesInstanceUID"): header for header in headers.values()}.values())


def _about_patient(header: Header, own: Entry) -> list[Entry]:
    facts = {"site": header.get("InstitutionName"), "sex": header.get("PatientSex")}
    entries = [own._replace(test=test, text=text) for test, text in facts.items() if text]
    if age := re.fullmatch(r"(\d{1,3}) ?([DWMY]?)", header.get("PatientAge", "").upper()):
        years = round(int(age[1]) / _PER_YEAR[age[2]], 2)
        entries.append(own._replace(kind=Kind.VALUE, test="age", text=age[0], number=years))
    elif birth := iso_day(header.get("PatientBirthDate", "")):
        entries.append(Entry(Kind.BIRTH, "age", time=birth, visit=own.visit))
    return entries
