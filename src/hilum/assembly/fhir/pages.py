"""Whether an export holds every page of its searches."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from hilum.assembly.fhir.files import Json, objects


@dataclass(frozen=True)
class Page:
    place: str
    links: dict[str, str]
    total: int | None
    """How many matches the whole search has, if the server says."""
    matches: frozenset[str]

    @classmethod
    def of(cls, place: str, bundle: Json) -> Self:
        links = {
            str(link.get("relation")): unquote(str(link.get("url", "")))
            for link in objects(bundle.get("link"))
        }
        matches = (
            _name(entry) or f"{place}#{number}"
            for number, entry in enumerate(objects(bundle.get("entry")))
            if not any(
                s.get("mode") in ("include", "outcome") for s in objects(entry.get("search"))
            )
        )
        total = str(bundle.get("total"))
        return cls(place, links, int(total) if total.isdecimal() else None, frozenset(matches))


def _name(entry: Json) -> str:
    """So that a page that was saved twice counts once."""
    resources = (r for r in objects(entry.get("resource")) if r.get("id"))
    return next((f"{r.get('resourceType')}/{r['id']} {r.get('meta')}" for r in resources), "")


def missing_pages(pages: list[Page]) -> str:
    """Words on the first search that is not whole, or ""."""
    saved = {page.links["self"] for page in pages if "self" in page.links}
    following = {page.links["next"] for page in pages if "next" in page.links}
    by_total: dict[int | None, set[str]] = defaultdict(set)
    for page in pages:
        by_total[page.total] |= page.matches
    # Some servers spell a page's own link differently from the link to it.
    unlinked = sum(
        page.links.get("self") not in following and bool({"previous", "prev"} & page.links.keys())
        for page in pages
    )
    for page in pages:
        is_linked = page.links.get("next") in saved or (
            "next" not in page.links and page.links.get("self") in following
        )
        if is_linked:  # a total may change between pages, or be given on the first alone
            continue
        if page.total is not None and (found := len(by_total[page.total])) < page.total:
            return (
                f"{page.place} is from a search with {page.total:,} matches, and {found:,} are here"
            )
        if page.total is None and "next" in page.links and (unlinked := unlinked - 1) < 0:
            return f"{page.place} is a page of a search, and its next page is not here"
    return ""
