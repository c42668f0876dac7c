"""Matching headers regardless of letter case, spaces and underscores."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from hilum.tables.cells import normalised

NAMELESS = "Unnamed: "
"""With its position, the name of a column that has none; pandas writes the same."""
_LONGEST = 1000
"""Headers are cut to this length before their words are matched."""


@lru_cache(maxsize=1 << 15)
def header_key(header: str) -> str:
    """What is left of a header without letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", normalised(header)).casefold()


def match_header(name: str, headers: Collection[str]) -> str | None:
    if name in headers:
        return name
    matches = [header for header in headers if header_key(header) == header_key(name)]
    return matches[0] if len(matches) == 1 else None


def match_headers(names: Collection[str], headers: Collection[str]) -> dict[str, str]:
    """`match_header` for many names at once; the names that match nothing are left out."""
    spare = {header_key(header): header for header in headers if header not in names}
    found = {name: name if name in headers else spare.get(header_key(name)) for name in names}
    return {name: header for name, header in found.items() if header is not None}


@lru_cache(maxsize=1 << 15)
def header_words(header: str) -> str:
    plain = "".join(
        c for c in normalised(header[:_LONGEST], "NFKD") if not unicodedata.combining(c)
    )
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return " ".join(re.findall(r"[^\W_]+", spaced.replace("#", " no ").casefold()))
