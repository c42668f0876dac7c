"""What is kept of each resource: its record, which resource and version it is, and whose."""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple, Self
from urllib.parse import unquote

from hilum.assembly.fhir.entries import EntryReader, last_seen
from hilum.assembly.fhir.files import FhirResource, Json, contained_observations, objects
from hilum.assembly.records import SourceRecord
from hilum.assembly.statuses import Status

OWN_ID, NO_SYSTEM = "", "with no system"
"""Stand for the system of a resource's own id, and of an identifier that states none."""

_RESTFUL = re.compile(r"(?:https?://(.*)/|/)?([A-Z][A-Za-z]+)/([^/?]+)(?:/_history/[^/]+)?")
_BY_IDENTIFIER = re.compile(r"Patient\?identifier=(?:([^|]*)\|)?([^&]+)")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)
_FINALITY = {"registered": -2, "partial": -1, "preliminary": -1}
_FINALITY |= dict.fromkeys(("amended", "corrected", "appended"), 1)
_REMOVED = 2


class Reference(NamedTuple):
    """How a resource names its patient."""

    value: str = ""
    system: str = OWN_ID
    base: str = ""
    """The server's address, in an absolute reference."""


class Version(NamedTuple):
    number: int | None = None
    updated: float | None = None
    history: tuple[str, int] | None = None
    finality: int = 0


class Person(NamedTuple):
    """What tells one Patient from another with the same id."""

    identifiers: tuple[tuple[str, str], ...] = ()
    birth: str = ""
    gender: str = ""
    family_names: frozenset[str] = frozenset()

    @classmethod
    def of(cls, patient: Json) -> Self:
        stated = sorted(objects(patient.get("identifier")), key=lambda i: i.get("use") == "old")
        identifiers = tuple(
            (str(identifier.get("system") or NO_SYSTEM), str(identifier["value"]))
            for identifier in stated
            if identifier.get("value")
        )
        gender = str(patient.get("gender", "")).replace("unknown", "")
        names = {str(name.get("family", "")).casefold() for name in objects(patient.get("name"))}
        return cls(identifiers, str(patient.get("birthDate", "")), gender, frozenset(names - {""}))

    def is_unlike(self, other: "Person") -> bool:
        """Whether the dates of birth or the genders differ or, without the dates, the names."""
        named = self.family_names and other.family_names and not (self.birth and other.birth)
        if named and self.family_names.isdisjoint(other.family_names):
            return True
        pairs = ((self.birth, other.birth), (self.gender, other.gender))
        return any(not (own.startswith(its) or its.startswith(own)) for own, its in pairs)

    def shares_identifier(self, other: "Person") -> bool | None:
        """None if they have no system in common."""
        systems = dict(self.identifiers).keys() & dict(other.identifiers).keys()
        return bool(set(self.identifiers) & set(other.identifiers)) if systems else None


@dataclass(slots=True, eq=False)
class Resource:
    record: SourceRecord
    location: tuple[str, ...]
    """The export's name, then as in `FhirResource`."""
    kind: str = ""
    id: str = ""
    url: str = ""
    base: str = ""
    """The server's address, if the bundle gives it."""
    server: str = ""
    subject: Reference = field(default_factory=Reference)
    version: Version = field(default_factory=Version)
    person: Person | None = None
    is_deletion: bool = False
    last_seen: str = ""
    replaces: tuple[str, ...] = ()
    """The ids of the documents that this one replaces."""
    contained: list["Resource"] = field(default_factory=list)

    def leave_out(self, status: Status) -> None:
        for resource in (self, *self.contained):
            resource.record.entries, resource.record.status = [], status
            resource.last_seen = ""


def is_uuid(id_: str) -> bool:
    """Such an id is the same resource on whichever server."""
    return _UUID.fullmatch(id_) is not None


def instant(time: object) -> float | None:
    """For ordering only. A time without a zone is taken as UTC."""
    try:
        moment = datetime.fromisoformat(str(time))
        return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
    except ValueError:
        return None


def read_resource(found: FhirResource, export: str, reader: EntryReader) -> Resource:
    kept = Resource(SourceRecord(found.place, status=Status.DAMAGED), (export, *found.location))
    kept.contained = [read_resource(c, export, reader) for c in contained_observations(found)]
    try:
        _fill(kept, found, reader)
    except _MALFORMED:
        kept.record.entries, kept.record.status, kept.last_seen = [], Status.DAMAGED, ""
    if kept.record.status == Status.WITHDRAWN:
        kept.leave_out(Status.WITHDRAWN)
        kept.version = kept.version._replace(finality=_REMOVED)
    return kept


def _fill(kept: Resource, found: FhirResource, reader: EntryReader) -> None:
    resource, record, request = found.resource or {}, kept.record, found.entry.get("request", {})
    kept.url = str(found.entry.get("fullUrl", ""))
    if address := _RESTFUL.fullmatch(kept.url):
        kept.base = (address[1] or "").lower()
    meta, response = resource.get("meta", {}), found.entry.get("response", {})
    number = str(meta.get("versionId") or response.get("etag", "")).strip('W/"')
    kept.version = Version(
        int(number) if number.isdecimal() else None,
        instant(meta.get("lastUpdated") or response.get("lastModified")),
        found.history,
        _FINALITY.get(resource.get("docStatus") or resource.get("status", ""), 0),
    )
    if request.get("method") == "DELETE":
        if deleted := _RESTFUL.fullmatch(request.get("url", "")) or address:
            kept.kind, kept.id, kept.is_deletion = deleted[2], deleted[3], True
            record.status, record.detail = Status.WITHDRAWN, f"the deletion of a {kept.kind}"
        return
    record.detail = kept.kind = resource["resourceType"]
    kept.id = str(resource.get("id") or "")
    if kept.kind == "Patient":
        kept.id = kept.id or (address[3] if address else kept.url.removeprefix("urn:uuid:"))
        kept.person, kept.subject = Person.of(resource), Reference(kept.id)
    else:
        kept.subject = _subject(resource.get("subject") or resource.get("patient") or {})
    kept.replaces = tuple(
        re.split("[/:]", relation["target"].get("reference", ""))[-1]
        for relation in resource.get("relatesTo", [])
        if relation.get("code") == "replaces" and kept.kind == "DocumentReference"
    )
    record.entries, record.status = reader.read(resource)
    kept.last_seen = last_seen(resource)


def _subject(subject: Json) -> Reference:
    reference = str(subject.get("reference", ""))
    if searched := _BY_IDENTIFIER.search(unquote(reference)):
        return Reference(searched[2], searched[1] or NO_SYSTEM)
    if reference.startswith("urn:"):
        return Reference(reference)
    if (address := _RESTFUL.fullmatch(reference)) and address[2] == "Patient":
        return Reference(address[3], base=(address[1] or "").lower())
    identifier = subject.get("identifier", {})
    if not reference and identifier.get("value") and subject.get("type", "Patient") == "Patient":
        return Reference(str(identifier["value"]), str(identifier.get("system") or NO_SYSTEM))
    return Reference()
