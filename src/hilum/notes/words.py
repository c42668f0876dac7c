"""The words of a note, with the negated ones marked."""

from collections.abc import Iterator
from dataclasses import dataclass

from hilum.notes.denials import denied_positions
from hilum.notes.tokens import is_chinese, is_word, token_spans, tokens

DENIED_PREFIX = "no_"


@dataclass(frozen=True)
class Word:
    """A case-folded word, a Chinese character or a pair of them, found at `text[start:end]`."""

    term: str
    start: int
    end: int
    denied: bool

    @property
    def marked_term(self) -> str:
        """The word as `terms` spells it."""
        return DENIED_PREFIX + self.term if self.denied else self.term


def words(text: str) -> list[Word]:
    """The words in order, each with its place in `text`."""
    spans = token_spans(text)
    return [
        Word(term, spans[first][0], spans[last][1], denied)
        for term, first, last, denied in _read(text)
    ]


def terms(text: str) -> list[str]:
    """The words in order, a denied one as a term of its own: "no", "no_opacity"."""
    return [DENIED_PREFIX + term if denied else term for term, _, _, denied in _read(text)]


def _read(text: str) -> Iterator[tuple[str, int, int, bool]]:
    """Each term, the positions of its first and last token, and whether it is denied."""
    note = tokens(text)
    denied = denied_positions(note)
    distinct = set(note)
    wanted = set(filter(is_word, distinct))
    chinese = set(filter(is_chinese, wanted))
    previous = ""
    for position, token in enumerate(note):
        if token in wanted:
            if previous in chinese and token in chinese:
                both_denied = position in denied and position - 1 in denied
                yield previous + token, position - 1, position, both_denied
            yield token, position, position, position in denied
        previous = token
