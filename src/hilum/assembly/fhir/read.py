"""The steps from FHIR exports to records."""

from collections import defaultdict
from functools import lru_cache

from hilum.assembly import words
from hilum.assembly.fhir.entries import DECEASED, EntryReader
from hilum.assembly.fhir.files import read_resources
from hilum.assembly.fhir.pages import Page, missing_pages
from hilum.assembly.fhir.patients import name_patients
from hilum.assembly.fhir.resources import Resource, instant, read_resource
from hilum.assembly.fhir.servers import assign_servers
from hilum.assembly.fhir.versions import keep_latest
from hilum.assembly.folders import Listing
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Entry, Kind, RecordSet, SourceRecord, collect
from hilum.assembly.statuses import Status
from hilum.errors import HilumError

_is_identifying = lru_cache(maxsize=1 << 14)(words.is_identifying)


def read_fhir(
    listings: list[Listing], known: set[str], options: AssembleOptions, remarks: list[str]
) -> list[RecordSet]:
    """`known` holds the other sources' ids, which decide what identifies a Patient."""
    reader, pages = EntryReader(options), list[Page]()
    exports = [_read_export(listing, reader, pages) for listing in listings]
    if missing := missing_pages(pages):
        if not options.partial:
            raise HilumError(
                f"{missing}. A result or an outcome on another page would seem absent. Save every "
                "page, or give --partial to use what is here."
            )
        remarks.append(f"FHIR: {missing}. The absence of an outcome is not read as follow-up.")
    resources = [resource for export in exports for resource in export]
    assign_servers(resources)
    name_patients(resources, known, options.id_system, remarks)
    keep_latest(resources)
    tests, answers = reader.tests.names(distinct=True), reader.answers.names(distinct=False)
    for resource in resources:
        _finish(resource.record, tests, answers, reader.label_codes)
    if (reader.label == DECEASED or reader.label_codes) and not missing:
        _add_follow_up(resources)
    return [
        collect(listing.name, "resource", [resource.record for resource in export])
        for listing, export in zip(listings, exports, strict=True)
    ]


def _read_export(listing: Listing, reader: EntryReader, pages: list[Page]) -> list[Resource]:
    resources = []
    for found in read_resources(listing):
        if found.resource and found.resource["resourceType"] == "Bundle":
            if found.resource.get("type") in ("searchset", "history"):
                pages.append(Page.of(found.place, found.resource))
        else:
            resource = read_resource(found, listing.name, reader)
            resources += [resource, *resource.contained]
    if all(resource.record.status == Status.DAMAGED for resource in resources):
        raise HilumError(f"{listing.name} holds no FHIR resource. Give R4 in NDJSON or JSON.")
    return resources


def _finish(
    record: SourceRecord, tests: dict[str, str], answers: dict[str, str], label_codes: set[str]
) -> None:
    """Puts names for the keys of codes, and keeps the entries that are inputs or outcomes."""
    entries, record.entries = record.entries, []
    for entry in entries:
        is_label = entry.kind == Kind.CONDITION and entry.test in label_codes
        test, text = tests.get(entry.test, entry.test), answers.get(entry.text, entry.text)
        if is_label:
            record.entries.append(Entry(Kind.OUTCOME, test, text, entry.time))
        elif entry.kind == Kind.CONDITION and text != "1":
            record.status = Status.WITHDRAWN if text else Status.UNCONFIRMED
        elif _is_identifying(test):
            record.status = Status.NOT_WANTED
        else:
            record.entries.append(entry._replace(test=test, text=text))


def _add_follow_up(resources: list[Resource]) -> None:
    """A patient is followed until their last Encounter or Observation, or their death."""
    by_patient = defaultdict(list)
    for resource in resources:
        by_patient[resource.record.patient].append(resource)
    by_patient.pop("", None)
    for own in by_patient.values():
        # Without the Patient resource, nothing says whether the patient has died.
        described = [r for r in own if r.person and r.record.status == Status.EMPTY]
        times = [resource.last_seen for resource in own if instant(resource.last_seen) is not None]
        if described and times:
            last = max(times, key=lambda time: instant(time) or 0)
            described[0].record.entries.append(Entry(Kind.FOLLOW_UP, "", time=last))
