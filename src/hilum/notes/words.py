"""The words of a note, with the denied and the uncertain ones marked."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from hilum.notes.assertions import Assertion, assertions
from hilum.notes.tokens import is_chinese, is_word, token_spans, tokens

DENIED_PREFIX, UNCERTAIN_PREFIX = "no_", "maybe_"
_PREFIXES = {
    Assertion.STATED: "",
    Assertion.UNCERTAIN: UNCERTAIN_PREFIX,
    Assertion.DENIED: DENIED_PREFIX,
}


@dataclass(frozen=True)
class Word:
    """A case-folded word, a Chinese character or a pair of them, found at `text[start:end]`."""

    term: str
    start: int
    end: int
    assertion: Assertion

    @property
    def denied(self) -> bool:
        return self.assertion is Assertion.DENIED

    @property
    def uncertain(self) -> bool:
        return self.assertion is Assertion.UNCERTAIN

    @property
    def marked_term(self) -> str:
        """The word as `terms` spells it."""
        return _PREFIXES[self.assertion] + self.term


def words(text: str) -> list[Word]:
    """The words in order, each with its place in `text`."""
    spans = token_spans(text)
    return [
        Word(term, spans[first][0], spans[last][1], assertion)
        for term, first, last, assertion in _read(text)
    ]


def terms(text: str) -> list[str]:
    """The words in order, marked if denied or uncertain: "no_opacity", "maybe_opacity"."""
    return [_PREFIXES[assertion] + term for term, _, _, assertion in _read(text)]


def without_doubt(marked: Iterable[str]) -> list[str]:
    """The terms, with an uncertain word as if it were stated."""
    return [term.removeprefix(UNCERTAIN_PREFIX) for term in marked]


def _read(text: str) -> Iterator[tuple[str, int, int, Assertion]]:
    """Each term, the positions of its first and last token, and how it is asserted."""
    note = tokens(text)
    marked, stated = assertions(note), Assertion.STATED
    wanted = set(filter(is_word, set(note)))
    chinese = set() if text.isascii() else set(filter(is_chinese, wanted))
    previous = ""
    for position, token in enumerate(note):
        if token in wanted:
            assertion = marked.get(position, stated)
            if previous in chinese and token in chinese:
                shared = assertion if marked.get(position - 1) is assertion else stated
                yield previous + token, position - 1, position, shared
            yield token, position, position, assertion
        previous = token
