"""The resources in NDJSON files and bundles."""

import gzip
import json
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from hilum.assembly.folders import Listing
from hilum.tables.limits import MAX_BYTES, check_limit

Json = dict[str, Any]
_DEEPEST_BUNDLE = 20


@dataclass(frozen=True)
class FhirResource:
    place: str
    resource: Json | None = None
    """None where the text is no resource, or the entry is a deletion."""
    location: tuple[str, ...] = ()
    """Its folders and its file, and the line of its bundle."""
    entry: Json = field(default_factory=dict)
    """The bundle's entry for it."""
    history: tuple[str, int] | None = None
    """In a history bundle: that bundle's place, and a number that is higher for later versions."""


def read_resources(listing: Listing) -> Iterator[FhirResource]:
    """A bundle comes before its entries."""
    for place in listing.places:
        path, file = listing.root / place, FhirResource(place, location=tuple(place.split("/")))
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as opened:
                data = opened.read(MAX_BYTES + 1)
            check_limit(place, len(data), MAX_BYTES, "bytes or more")
            text = data.decode(json.detect_encoding(data))
        except (OSError, EOFError, zlib.error, UnicodeError):
            yield file
            continue
        if (whole := _parse(text)) is not None:
            yield from _unpacked(file, whole)
        elif ".ndjson" in place.lower() or _parse(text.lstrip().partition("\n")[0]) is not None:
            for number, line in enumerate(text.split("\n"), 1):
                if line.strip():
                    at_line = FhirResource(f"{place}:{number}", location=file.location)
                    yield from _unpacked(at_line, _parse(line))
        else:
            yield file


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _unpacked(at: FhirResource, value: Any, depth: int = 0) -> Iterator[FhirResource]:
    if depth > _DEEPEST_BUNDLE:
        yield at
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _unpacked(replace(at, place=f"{at.place}#{number}"), item, depth + 1)
    elif not (isinstance(value, dict) and isinstance(value.get("resourceType"), str)):
        yield at
    else:
        yield FhirResource(at.place, value, at.location, at.entry, at.history)
        entries = objects(value.get("entry")) if value["resourceType"] == "Bundle" else []
        for number, entry in enumerate(entries, 1):
            # A history lists the newest version first.
            history = (at.place, -number) if value.get("type") == "history" else None
            place, location = f"{at.place}#{number}", (*at.location, at.place)
            inner = FhirResource(place, None, location, entry, history)
            yield from _unpacked(inner, entry.get("resource"), depth + 1)


def contained_observations(container: FhirResource) -> Iterator[FhirResource]:
    """Their ids mean nothing outside the container, whose patient and times they share."""
    outer = container.resource or {}
    shared = {k: outer[k] for k in ("subject", "effectiveDateTime", "issued") if k in outer}
    for inner in objects(outer.get("contained")):
        if inner.get("resourceType") == "Observation":
            place = f"{container.place}#{inner.get('id')}"
            yield replace(container, place=place, resource=shared | inner | {"id": None})


def objects(items: Any) -> list[Json]:
    """Converters from XML write a list of one as its item. What is no object becomes empty."""
    listed = items if isinstance(items, list) else [items] if items else []
    return [item if isinstance(item, dict) else {} for item in listed]
