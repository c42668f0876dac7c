"""Take disease names, statements of test results and chosen words out of notes."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby, pairwise

from hilum.notes.lines import unwrapped
from hilum.notes.tokens import is_chinese, token_spans, tokens
from hilum.prepare.clauses import SENTENCE_ENDS, around_names
from hilum.prepare.cutting import cut
from hilum.prepare.lexicon import Lexicon, covered
from hilum.prepare.statements import clauses, result_statements
from hilum.prepare.word_lists import ALSO_WORDS, GLUE

_CLAUSE_ENDS = frozenset(".,;:!?\n。、 ")
_SPEAKERS = "patient", "者"
_MOST_PASSES = 8


@dataclass(frozen=True)
class MaskedNote:
    """What masking found in a note, and what it left."""

    masked: str
    removed: tuple[str, ...]
    """The stretches that matched, as the note spells them."""
    statements: tuple[str, ...]
    """Those of them that state a test result."""
    results: frozenset[bool]
    """For each test result that the note states, whether it is positive."""
    words: frozenset[str]
    """The words of `masked`; for Chinese, characters and pairs of them."""
    companions: frozenset[str] = frozenset()
    """Those of them that stand only in sentences that something was taken from."""


class Masker:
    """Only `study` keeps a note in memory, and only training calls it."""

    def __init__(
        self, phrases: tuple[str, ...], *, are_names: bool, statements: bool, whole_clauses: bool
    ) -> None:
        self._lexicon = Lexicon(phrases, variants=are_names)
        self._are_names, self._statements = are_names, statements
        self._whole_clauses = whole_clauses
        self._studied: dict[str, MaskedNote] = {}

    def study(self, text: str) -> MaskedNote:
        if text not in self._studied:
            self._studied[text] = self._read(text)
        return self._studied[text]

    def mask(self, text: str) -> str:
        return (self._studied.get(text) or self._read(text)).masked

    def _read(self, text: str, passes: int = _MOST_PASSES) -> MaskedNote:
        note = tokens(text)
        found = covered(self._lexicon.find(note))
        if self._whole_clauses and self._are_names:
            found = {at for at in found if note[at] not in ALSO_WORDS or note[at].upper() in text}
        statements = result_statements(note, found) if self._statements else []
        found |= covered(statement.span for statement in statements)
        results = frozenset(statement.positive for statement in statements)
        if self._whole_clauses:
            gone = around_names(note, found, takes_answers=self._are_names)
        else:
            gone = found | _stranded(note, found)
        if not gone:
            return MaskedNote(text, (), (), results, _words(note))
        places = token_spans(text)
        # A cut shortens a line, which would then no longer pass for wrapped.
        masked = cut(unwrapped(text) if self._whole_clauses else text, _stretches(gone, places))
        removed = tuple(text[start:end] for start, end in _stretches(found, places))
        spans = (statement.span for statement in statements)
        stated = tuple(text[places[first][0] : places[end - 1][1]] for first, end in spans)
        if passes == 1:
            return MaskedNote(masked, removed, stated, results, _words(tokens(masked)))
        # Closing a gap can make a new name, as in "intensive COVID care".
        again = self._read(masked, passes - 1)
        companions = again.words - _words(_other_sentences(note, found)) if found else frozenset()
        return MaskedNote(again.masked, removed, stated, results, again.words, companions)


def name_masker(names: tuple[str, ...], statements: bool, whole_clauses: bool = True) -> Masker:
    return _masker(names, are_names=True, statements=statements, whole_clauses=whole_clauses)


def word_masker(words: tuple[str, ...], whole_clauses: bool = True) -> Masker:
    return _masker(words, are_names=False, statements=False, whole_clauses=whole_clauses)


_masker = lru_cache(maxsize=12)(Masker)


def _other_sentences(note: list[str], found: set[int]) -> list[str]:
    untouched = filter(found.isdisjoint, clauses(note, SENTENCE_ENDS))
    return [token for each in untouched for token in (*note[each.start : each.stop], ".")]


def _words(note: list[str]) -> frozenset[str]:
    words = frozenset(filter(str.isalnum, note))
    chinese = set() if "".join(words).isascii() else set(filter(is_chinese, words))
    if not chinese:
        return words
    return words | {one + two for one, two in pairwise(note) if one in chinese and two in chinese}


def _stranded(note: list[str], found: set[int]) -> set[int]:
    """Without `whole_clauses`, what is left of a clause such as "the patient has ...".

    A clause that was written unfinished goes too, or its staying would be the mark.
    """
    stranded: set[int] = set()
    for clause in clauses(note, _CLAUSE_ENDS):
        if not all(note[at] in GLUE or at in found or not note[at].isalnum() for at in clause):
            continue
        left = [at for at in clause if at not in found and note[at] in GLUE]
        unfinished = len(left) > 1 and note[left[-1]] not in _SPEAKERS
        if unfinished or not found.isdisjoint(clause):
            stranded.update(left)
    return stranded


def _stretches(positions: set[int], places: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Where each run of neighbouring tokens starts and ends in the text."""
    runs = groupby(enumerate(sorted(positions)), lambda ranked: ranked[1] - ranked[0])
    members = ([position for _, position in run] for _, run in runs)
    return [(places[run[0]][0], places[run[-1]][1]) for run in members]
