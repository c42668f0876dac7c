"""Coded concepts, and one name for each code."""

from collections.abc import Collection
from functools import cache

from hilum.assembly.fhir.files import Json
from hilum.tables.headers import header_key

_LOINC = "http://loinc.org"


def codes(concept: Json) -> list[str]:
    return [str(coding["code"]) for coding in concept.get("coding", []) if "code" in coding]


def display(concept: Json) -> str:
    """Its name in words, or "" if it has only codes."""
    displays = (coding.get("display") for coding in concept.get("coding", []))
    names = (" ".join(name.split()) for name in (concept.get("text"), *displays) if name)
    return next((name for name in names if name not in codes(concept)), "")


def concept_name(concept: Json) -> str:
    return display(concept) or next(iter(codes(concept)), "")


class CodeNames:
    """A code is named as at its earliest use, so that later resources cannot change the name."""

    def __init__(self, asked: Collection[str] = (), prefix: str = "") -> None:
        """A code or name in `asked` wins. `prefix` goes before a code that is never named."""
        keys = set(map(header_key, asked)) - {""}
        self._is_asked, self._prefix = cache(lambda name: header_key(name) in keys), prefix
        self._uses: dict[str, tuple[int, str, str]] = {}

    def key(self, concept: Json, time: str) -> str:
        """What stands for the concept until `names` is known."""
        codings = [coding for coding in concept.get("coding", []) if "code" in coding]
        coding = min(codings, key=lambda c: c.get("system") != _LOINC, default=None)
        if coding is None:
            return display(concept)
        key, name = f"{coding.get('system', '')}|{coding['code']}", display(concept)
        asked = [own for own in (*codes(concept), name) if self._is_asked(own)]
        rank = 0 if asked else 1 if name else 2
        name = asked[0] if asked else name or f"{self._prefix}{coding['code']}"
        use = (rank, str(time or "~"), name)
        self._uses[key] = min(self._uses.get(key, use), use)
        return key

    def names(self, distinct: bool) -> dict[str, str]:
        """By key. With `distinct`, the later of two codes with one name gets its code appended."""
        names, taken = {}, set()
        for key, (*_, name) in sorted(self._uses.items(), key=lambda item: (item[1], item[0])):
            repeated = distinct and header_key(name) in taken
            names[key] = f"{name} [{key.partition('|')[2]}]" if repeated else name
            taken.add(header_key(name))
        return names
