"""The resources in NDJSON files and bundles."""

import gzip
import json
import zlib
from collections.abc import Iterator
from typing import Any, NamedTuple

from hilum.assembly.folders import Listing
from hilum.tables.limits import MAX_BYTES, check_limit

Json = dict[str, Any]
_DEEPEST_BUNDLE = 20


class FhirResource(NamedTuple):
    place: str
    resource: Json | None
    """None where the text is no resource."""
    url: str = ""
    """Its `fullUrl`, by which others in the bundle refer to it."""


def read_resources(listing: Listing) -> Iterator[FhirResource]:
    for place in listing.places:
        path = listing.root / place
        try:
            with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
                data = file.read(MAX_BYTES + 1)
            check_limit(place, len(data), MAX_BYTES, "bytes or more")
            text = data.decode(json.detect_encoding(data))
        except (OSError, EOFError, zlib.error, UnicodeError):
            yield FhirResource(place, None)
            continue
        if (whole := _parse(text)) is not None:
            yield from _unpacked(place, whole)
        elif ".ndjson" in place.lower() or _parse(text.lstrip().partition("\n")[0]) is not None:
            for number, line in enumerate(text.split("\n"), 1):
                if line.strip():
                    yield from _unpacked(f"{place}:{number}", _parse(line))
        else:
            yield FhirResource(place, None)


def _parse(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _unpacked(place: str, value: Any, url: str = "", depth: int = 0) -> Iterator[FhirResource]:
    if depth > _DEEPEST_BUNDLE:
        yield FhirResource(place, None)
    elif isinstance(value, list):
        for number, item in enumerate(value, 1):
            yield from _unpacked(f"{place}#{number}", item, depth=depth + 1)
    elif not (isinstance(value, dict) and isinstance(value.get("resourceType"), str)):
        yield FhirResource(place, None)
    elif value["resourceType"] == "Bundle":
        for number, entry in enumerate(_objects(value.get("entry")), 1):
            inner, inner_url = entry.get("resource"), str(entry.get("fullUrl", ""))
            yield from _unpacked(f"{place}#{number}", inner, inner_url, depth + 1)
    else:
        yield FhirResource(place, value, url)
        for inner in _objects(value.get("contained")):
            if inner.get("resourceType") == "Observation":
                # Its id means nothing outside its container, whose patient and times it shares.
                shared = ("subject", "effectiveDateTime", "issued")
                inherited = {key: value[key] for key in shared if key in value}
                yield FhirResource(f"{place}#{inner.get('id')}", inherited | inner | {"id": None})


def _objects(items: Any) -> list[Json]:
    """Converters from XML write a list of one as its item. What is no object becomes empty."""
    listed = items if isinstance(items, list) else [items] if items else []
    return [item if isinstance(item, dict) else {} for item in listed]
