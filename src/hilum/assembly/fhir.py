"""FHIR R4 resources to records. Nothing that a URL names is ever fetched."""

import base64
import math
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator
from urllib.parse import unquote

from hilum.assembly import words
from hilum.assembly.fhir_files import FhirResource, Json, read_resources
from hilum.assembly.folders import Listing
from hilum.assembly.ids import loose_id
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Kind, RecordSet, SourceRecord, Status, collect
from hilum.errors import HilumError
from hilum.tables.cells import as_note
from hilum.tables.headers import header_key
from hilum.tables.numbers import parse_number

_WITHDRAWN = ("entered-in-error", "cancelled")
_LOINC = "http://loinc.org"
_PATIENT = re.compile(r"(?:^|/)Patient/([^/]+)(?:/_history/[^/]+)?$")
_BY_IDENTIFIER = re.compile(r"Patient\?identifier=(?:.*\|)?(.+)$")
_MALFORMED = (AttributeError, LookupError, TypeError, ValueError, OverflowError)


def read_fhir(
    listings: list[Listing], known: set[str], options: AssembleOptions, remarks: list[str]
) -> list[RecordSet]:
    """`known` holds the other sources' ids, which decide what identifies a Patient."""
    reader = _FhirReader(options)
    exports = [[reader.read(found) for found in read_resources(listing)] for listing in listings]
    system = reader.id_system(known)
    remarks.append(
        f"FHIR: patients are matched by {f'the identifier {system}' if system else 'id'}."
    )
    names = reader.test_names()
    sources = []
    for listing, records in zip(listings, exports, strict=True):
        if all(record.status == Status.DAMAGED for record in records):
            raise HilumError(f"{listing.name} holds no FHIR resource. Give R4 in NDJSON or JSON.")
        for record in records:
            record.patient = reader.patient_id(record.patient, system)
            entries = [
                entry._replace(test=names.get(entry.test, entry.test)) for entry in record.entries
            ]
            record.entries = [entry for entry in entries if not words.is_identifying(entry.test)]
            if len(record.entries) < len(entries):
                record.status = Status.NOT_WANTED
        sources.append(collect(listing.name, "resource", records))
    return sources


class _FhirReader:
    def __init__(self, options: AssembleOptions) -> None:
        self.label, self.at = (header_key(name or "") for name in (options.label, options.at))
        self.patients: dict[str, dict[str, str]] = {}
        """By Patient reference, the ids by identifier system; "" is the resource's own."""
        self.spellings: dict[str, tuple[str, str]] = {}
        """By code, the time and the name of its earliest use."""
        self.seen: set[tuple[str, ...]] = set()

    def read(self, found: FhirResource) -> SourceRecord:
        record = SourceRecord(found.place, status=Status.DAMAGED)
        if found.resource is not None:
            record.detail = found.resource["resourceType"]
            try:
                record.status = self._fill(record, found.resource, found.url)
            except _MALFORMED:
                record.entries = []
        return record

    def _fill(self, record: SourceRecord, resource: Json, url: str) -> Status:
        kind = resource["resourceType"]
        record.patient = self._register(resource, url) if kind == "Patient" else _subject(resource)
        verified = _codes(resource.get("verificationStatus", {}))
        if {resource.get("status"), resource.get("docStatus"), *verified} & {*_WITHDRAWN}:
            return Status.WITHDRAWN
        match kind:
            case "Patient":
                entries = list(self._patient(resource))
            case "Observation":
                entries = list(self._observation(resource))
            case "Condition":
                entries = self._condition(resource, refuted="refuted" in verified)
                if not entries:
                    return Status.WITHDRAWN
            case "DiagnosticReport" | "DocumentReference":
                entries, skipped = _note(resource)
                if not entries:
                    return Status.NOT_FETCHED if skipped else Status.NOT_WANTED
            case "Encounter" if self.at == "encounter":
                start = resource.get("period", {}).get("start", "")
                entries = [Entry(Kind.VALUE, kind, kind, start)]
            case _:
                return Status.NOT_WANTED
        texts = (text for e in entries for text in (e.test, e.text, e.time or "", e.unit, e.known))
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a field that should be text is not")
        if resource.get("id"):
            identity = (kind, resource["id"], record.patient, repr(entries))
            if identity in self.seen:
                return Status.COPY
            self.seen.add(identity)
        record.entries = entries
        return Status.EMPTY

    def _register(self, patient: Json, url: str) -> str:
        ids = {
            str(identifier.get("system") or "with no system"): str(identifier["value"])
            for identifier in patient.get("identifier", [])
            if "value" in identifier
        }
        own = str(patient.get("id") or url.removeprefix("urn:uuid:"))
        for alias in (f"Patient/{own}", url, *(f"identifier={value}" for value in ids.values())):
            if alias:
                self.patients[alias] = ids | {"": own}
        return f"Patient/{own}"

    def _patient(self, patient: Json) -> Iterator[Entry]:
        if patient.get("gender", "unknown") != "unknown":
            yield Entry(Kind.FACT, "sex", patient["gender"])
        if "birthDate" in patient:
            yield Entry(Kind.BIRTH, "age", time=patient["birthDate"])
        died = patient.get("deceasedDateTime") or patient.get("deceasedBoolean")
        if self.label == "deceased" and died is not None:
            time = patient.get("deceasedDateTime", "")
            yield Entry(Kind.OUTCOME, "deceased", "1" if died else "0", time)

    def _observation(self, observation: Json) -> Iterator[Entry]:
        time, issued = _effective(observation), observation.get("issued", "")
        for part in (observation, *observation.get("component", [])):
            if value := _value(part):
                text, number, unit = value
                test = self._code(part["code"], time or issued)
                yield Entry(Kind.VALUE, test, text, time or issued, number, unit, issued)

    def _condition(self, condition: Json, refuted: bool) -> list[Entry]:
        """Dated by when it was recorded, since its onset is often filled in afterwards."""
        onset = condition.get("onsetDateTime") or condition.get("onsetPeriod", {}).get("start", "")
        time, code = condition.get("recordedDate") or onset, condition["code"]
        text = "0" if refuted else "1"
        if self.label and self.label in map(header_key, [_name(code), *_codes(code)]):
            return [Entry(Kind.OUTCOME, _name(code), text, time)]
        if refuted:
            return []
        return [Entry(Kind.CONDITION, self._code(code, time), text, time, 1, known=onset)]

    def _code(self, concept: Json, time: str) -> str:
        """A key for the test, which `test_names` turns into its name."""
        codings = [coding for coding in concept.get("coding", []) if "code" in coding]
        coding = min(codings, key=lambda c: c.get("system") != _LOINC, default=None)
        if coding is None:
            return _name(concept)
        key = f"{coding.get('system', '')}|{coding['code']}"
        asked = [c for c in _codes(concept) if header_key(c) in {self.label, self.at} - {""}]
        use = (str(time or "~"), asked[0] if asked else _name(concept))
        self.spellings[key] = min(self.spellings.get(key, use), use)
        return key

    def test_names(self) -> dict[str, str]:
        """One name for each code. Of two codes with one name, the later gets its code appended."""
        names, taken = {}, set()
        for key, (_, name) in sorted(self.spellings.items(), key=lambda item: item[1]):
            names[key] = f"{name} [{key.partition('|')[2]}]" if header_key(name) in taken else name
            taken.add(header_key(name))
        return names

    def id_system(self, known: set[str]) -> str:
        near = set(map(loose_id, known))
        matched: dict[str, set[str]] = defaultdict(set)
        for ids in self.patients.values():
            for system, id_ in ids.items():
                if loose_id(id_) in near:
                    matched[system].add(id_)
        counts = Counter({"": 0} | {system: len(ids) for system, ids in matched.items()})
        return counts.most_common(1)[0][0]

    def patient_id(self, reference: str, system: str) -> str:
        own = _PATIENT.search(reference)
        ids = self.patients.get(reference) or self.patients.get(f"Patient/{own[1]}" if own else "")
        ids = ids or self.patients.get(reference.replace("urn:uuid:", "Patient/"))
        if ids:
            return ids.get(system, "")
        if reference.startswith("identifier="):
            return reference.partition("=")[2]
        return own[1] if own and not system else ""


def _subject(resource: Json) -> str:
    subject = resource.get("subject") or resource.get("patient") or {}
    reference = str(subject.get("reference", ""))
    if searched := _BY_IDENTIFIER.search(unquote(reference)):
        return f"identifier={searched[1]}"
    value = subject.get("identifier", {}).get("value")
    return f"identifier={value}" if value and not reference else reference


def _codes(concept: Json) -> list[str]:
    return [str(coding["code"]) for coding in concept.get("coding", []) if "code" in coding]


def _name(concept: Json) -> str:
    displays = (coding.get("display") for coding in concept.get("coding", []))
    name = next(filter(None, (concept.get("text"), *displays, *_codes(concept))), "")
    return " ".join(name.split())


def _effective(resource: Json) -> str:
    period = resource.get("effectivePeriod", {})
    events = resource.get("effectiveTiming", {}).get("event", [])
    stated = (resource.get("effectiveDateTime"), resource.get("effectiveInstant"))
    return next(filter(None, (*stated, period.get("end"), period.get("start"), *events[-1:])), "")


def _value(part: Json) -> tuple[str, float, str] | None:
    """As text, as a number, and its unit."""
    if "value" in (quantity := part.get("valueQuantity", {})):
        number = float(quantity["value"])
        unit = quantity.get("code") or quantity.get("unit", "")
        return (str(number), number, unit) if math.isfinite(number) else None
    for key in ("valueInteger", "valueBoolean"):
        if key in part:
            return str(int(part[key])), float(part[key]), ""
    if text := part.get("valueString") or _name(part.get("valueCodeableConcept", {})):
        read = parse_number(text)
        if read is None:
            return text, math.nan, ""
        return text, math.inf if read.doubt == "," else read.value, read.unit
    return None


def _note(resource: Json) -> tuple[list[Entry], bool]:
    """The text of a report or document, and whether an attachment had to be skipped."""
    attachments = resource.get("presentedForm", []) + [
        content["attachment"] for content in resource.get("content", [])
    ]
    # Several attachments are one document in several formats.
    plain_first = sorted(attachments, key=lambda a: "plain" not in a.get("contentType", ""))
    texts = map(_attached_text, plain_first)
    body, conclusion = next(filter(None, texts), ""), resource.get("conclusion", "")
    coded = "; ".join(map(_name, resource.get("conclusionCode", [])))
    text = as_note(body if conclusion and conclusion in body else f"{body}\n{conclusion or coded}")
    period = resource.get("context", {}).get("period", {})
    created = max((attachment.get("creation", "") for attachment in attachments), default="")
    written = resource.get("issued") or resource.get("date") or created
    time = _effective(resource) or written or period.get("end", "")
    entries = [Entry(Kind.NOTE, "notes", text, time, known=written)] if text else []
    return entries, bool(attachments)


def _attached_text(attachment: Json) -> str:
    kind = attachment.get("contentType", "text/plain").lower()
    if "data" not in attachment or not re.match("text/(plain|html|markdown)", kind):
        return ""
    charset = re.search(r"charset=\"?([\w-]+)", kind)
    text = base64.b64decode(attachment["data"]).decode(charset[1] if charset else "utf-8-sig")
    if kind.startswith("text/html"):
        from bs4 import BeautifulSoup, UnusualUsageWarning

        with warnings.catch_warnings(action="ignore", category=UnusualUsageWarning):
            return BeautifulSoup(text, "html.parser").get_text(" ", strip=True)
    return text
