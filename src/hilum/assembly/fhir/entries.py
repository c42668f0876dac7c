"""What one resource says: its values, notes and outcomes."""

import math
from collections.abc import Iterator

from hilum.assembly.fhir.attachments import attached_text
from hilum.assembly.fhir.concepts import CodeNames, codes, concept_name, display
from hilum.assembly.fhir.files import Json
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Kind
from hilum.assembly.statuses import Status
from hilum.tables.cells import as_note
from hilum.tables.headers import header_key
from hilum.tables.numbers import parse_number

DECEASED = "deceased"
_WITHDRAWN = {"entered-in-error", "cancelled"}
_SUSPECTED = {"unconfirmed", "provisional", "differential"}


class EntryReader:
    def __init__(self, options: AssembleOptions) -> None:
        self.label, self.at = (header_key(name or "") for name in (options.label, options.at))
        self.tests = CodeNames(asked=(self.label, self.at))
        # A bare code would be read as a number by whatever opens the case table.
        self.answers = CodeNames(prefix="code ")
        self.label_codes: set[str] = set()
        """The keys of the Conditions that --label names."""

    def read(self, resource: Json) -> tuple[list[Entry], Status]:
        """Its entries, and its status if they are given none. A damaged one may raise anything."""
        verified = set(codes(resource.get("verificationStatus", {})))
        if {resource.get("status"), resource.get("docStatus"), *verified} & _WITHDRAWN:
            return [], Status.WITHDRAWN
        if resource.get("status") == "superseded":
            return [], Status.SUPERSEDED
        status = Status.EMPTY
        match resource["resourceType"]:
            case "Patient":
                entries = list(self._patient(resource))
            case "Observation":
                entries = list(self._observation(resource))
            case "Condition":
                entries = [self._condition(resource, verified)]
            case "DiagnosticReport" | "DocumentReference":
                entries, skipped = _note(resource)
                if not entries:
                    status = Status.NOT_FETCHED if skipped else Status.NOT_WANTED
            case "Encounter" if self.at == "encounter" and resource.get("status") != "planned":
                start = resource.get("period", {}).get("start", "")
                entries = [Entry(Kind.VALUE, "Encounter", "Encounter", start)]
            case _:
                return [], Status.NOT_WANTED
        texts = (text for e in entries for text in (e.test, e.text, e.time or "", e.unit, e.known))
        if not all(isinstance(text, str) for text in texts):
            raise TypeError("a field that should be text is not")
        return entries, status

    def _patient(self, patient: Json) -> Iterator[Entry]:
        if patient.get("gender", "unknown") != "unknown":
            yield Entry(Kind.FACT, "sex", patient["gender"])
        if "birthDate" in patient:
            yield Entry(Kind.BIRTH, "age", time=patient["birthDate"])
        died = patient.get("deceasedDateTime") or patient.get("deceasedBoolean")
        if self.label == DECEASED and died is not None:
            time = patient.get("deceasedDateTime", "")
            yield Entry(Kind.OUTCOME, DECEASED, "0" if died in (False, "false") else "1", time)

    def _observation(self, observation: Json) -> Iterator[Entry]:
        issued = observation.get("issued", "")
        time = _effective(observation) or issued
        for part in (observation, *observation.get("component", [])):
            if value := self._value(part, time):
                text, number, unit = value
                test = self.tests.key(part["code"], time)
                yield Entry(Kind.VALUE, test, text, time, number, unit, issued)

    def _value(self, part: Json, time: str) -> tuple[str, float, str] | None:
        """As text, as a number, and its unit."""
        if "value" in (quantity := part.get("valueQuantity", {})):
            number = float(quantity["value"])
            unit = quantity.get("code") or quantity.get("unit", "")
            return (str(number), number, unit) if math.isfinite(number) else None
        for key in ("valueInteger", "valueBoolean"):
            if key in part:
                return str(int(part[key])), float(part[key]), ""
        concept = part.get("valueCodeableConcept", {})
        text = part.get("valueString") or display(concept)
        if text and (read := parse_number(text)):
            return text, math.inf if read.doubt == "," else read.value, read.unit
        text = self.answers.key(concept, time) or text
        return (text, math.nan, "") if text else None

    def _condition(self, condition: Json, verified: set[str]) -> Entry:
        """Dated by when it was recorded, since its onset is often filled in afterwards.

        Its text is "1", "0" if it is refuted, or empty if it is only suspected.
        """
        onset = condition.get("onsetDateTime") or condition.get("onsetPeriod", {}).get("start", "")
        time, code = condition.get("recordedDate") or onset, condition["code"]
        text = "0" if "refuted" in verified else "" if verified & _SUSPECTED else "1"
        key = self.tests.key(code, time)
        if self.label and self.label in map(header_key, [display(code), *codes(code)]):
            self.label_codes.add(key)
        return Entry(Kind.CONDITION, key, text, time, 1, known=onset)


def last_seen(resource: Json) -> str:
    """The latest time at which the resource shows the patient to have been under care."""
    match resource["resourceType"]:
        case "Encounter" if resource.get("status") != "planned":
            period = resource.get("period", {})
            return str(period.get("end") or period.get("start") or "")
        case "Observation":
            return str(_effective(resource))
        case "Patient":
            return str(resource.get("deceasedDateTime") or "")
    return ""


def _effective(resource: Json) -> str:
    period = resource.get("effectivePeriod", {})
    events = resource.get("effectiveTiming", {}).get("event", [])
    stated = (resource.get("effectiveDateTime"), resource.get("effectiveInstant"))
    return next(filter(None, (*stated, period.get("end"), period.get("start"), *events[-1:])), "")


def _note(resource: Json) -> tuple[list[Entry], bool]:
    """The text of a report or document, and whether an attachment had to be skipped."""
    attachments = resource.get("presentedForm", []) + [
        content["attachment"] for content in resource.get("content", [])
    ]
    # Several attachments are one document in several formats.
    plain_first = sorted(attachments, key=lambda a: "plain" not in a.get("contentType", ""))
    texts = map(attached_text, plain_first)
    body, conclusion = next(filter(None, texts), ""), resource.get("conclusion", "")
    coded = "; ".join(map(concept_name, resource.get("conclusionCode", [])))
    text = as_note(body if conclusion and conclusion in body else f"{body}\n{conclusion or coded}")
    period = resource.get("context", {}).get("period", {})
    created = max((attachment.get("creation", "") for attachment in attachments), default="")
    written = resource.get("issued") or resource.get("date") or created
    time = _effective(resource) or written or period.get("end", "")
    # One time for both the examination and its report is the examination's, copied.
    known = "" if written == time else written
    entries = [Entry(Kind.NOTE, "notes", text, time, known=known)] if text else []
    return entries, bool(attachments)
