"""Find whole words and phrases among a note's tokens, however they are spelled or hyphenated."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from hilum.notes.tokens import tokens

Span = tuple[int, int]
"""The position of a first token, and the position after the last."""

HYPHENS = frozenset("-_‐‑‒–—−")
_JOINERS = HYPHENS | {"\n", " "}
_MOST_JOINERS = 2
_SHORTEST_MISSPELT = 9
_ACCENTS = re.compile("[\u0300-\u036f]")
_SPELLINGS = ("ae", "e"), ("oe", "e"), ("æ", "e"), ("œ", "e"), ("mour", "mor"), ("iz", "is")
_PLURALS = ("y", "ies"), ("is", "es"), ("x", "ces"), ("us", "i"), ("um", "a")


class Lexicon:
    """ "corona virus" finds "Coronavirus", "corona-viruses" and "CORONA VIRUS", not "coronary"."""

    def __init__(self, phrases: Iterable[str], *, variants: bool = True) -> None:
        stems = {"".join(filter(str.isalnum, _respelled(tokens(phrase)))) for phrase in phrases}
        stems.discard("")
        self._forms = {form for stem in stems for form in _variants(stem)} if variants else stems
        self._beginnings = {form[:end] for form in self._forms for end in range(1, len(form) + 1)}

    def find(self, note: Sequence[str]) -> list[Span]:
        """The longest phrase that starts at each token. They may overlap."""
        spelled = _respelled(note)
        starts = (start for start, token in enumerate(spelled) if token in self._beginnings)
        return [(start, end) for start in starts if (end := self._end(spelled, start))]

    def occurs_in(self, text: str) -> bool:
        return bool(self.find(tokens(text)))

    def _end(self, spelled: list[str], start: int) -> int | None:
        so_far, joiners, end = "", 0, None
        for position in range(start, len(spelled)):
            if spelled[position] in _JOINERS and joiners < _MOST_JOINERS:
                joiners += 1
                continue
            so_far, joiners = so_far + spelled[position], 0
            if so_far not in self._beginnings:
                break
            if so_far in self._forms:
                end = position + 1
        return end


def covered(spans: Iterable[Span]) -> set[int]:
    return {position for start, end in spans for position in range(start, end)}


def name_tokens(name: str) -> list[str]:
    """The words of a header or a class, which may be written in snake case or camel case."""
    return list(filter(str.isalnum, tokens(re.sub(r"(?<=[a-z]{2})(?=[A-Z])", " ", name))))


def _respelled(note: Sequence[str]) -> list[str]:
    """Without accents, and with British and American spellings made one."""
    text = "\t".join(note)
    if not text.isascii():
        text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text)))
    for spelling, plain in _SPELLINGS:
        text = text.replace(spelling, plain)
    return text.split("\t")


def _variants(stem: str) -> set[str]:
    """Plurals, the singular and, for a long word, a letter left out or two swapped."""
    if not stem.isascii() or not stem[-1].isalpha() or len(stem) < 3:
        return {stem}
    forms = {stem, stem + ("es" if stem.endswith(("s", "x", "ch", "sh")) else "s")}
    forms |= {stem.removesuffix(one) + many for one, many in _PLURALS if stem.endswith(one)}
    if len(stem) > 5 and not stem.endswith(("ss", "us", "is")):
        forms.add(stem.removesuffix("s"))
    if len(stem) >= _SHORTEST_MISSPELT:
        for at in range(1, len(stem) - 1):
            forms.add(stem[:at] + stem[at + 1 :])
            forms.add(stem[:at] + stem[at + 1] + stem[at] + stem[at + 2 :])
    return forms
