"""Which words of a note are denied, and which are doubted or hypothetical.

The method is NegEx (Chapman et al., 2001) with ConText's further states (Harkema et al., 2009): a
cue governs a few words on one side of it, up to the end of the clause.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, IntEnum, auto
from typing import NamedTuple

from hilum.notes import cues, scopes
from hilum.notes.tokens import is_word, tokens

_VERB_LENGTH = 2
_LONGEST_HEADING = 4


class Assertion(IntEnum):
    """Where two cues reach one word, the higher counts."""

    STATED = 0
    UNCERTAIN = 1
    DENIED = 2


class Scope(NamedTuple):
    assertion: Assertion
    cue: range
    words: list[int]


class _Side(Enum):
    """Where a cue stands in relation to its finding."""

    BEFORE = auto()
    BEFORE_A_LIST = auto()
    BEFORE_A_VERB = auto()
    AFTER = auto()
    EITHER = auto()
    BETWEEN = auto()
    ANSWER = auto()
    BOX = auto()
    NONE = auto()


_Cue = tuple[Assertion, _Side]
_CUES: dict[tuple[str, ...], _Cue] = {
    tuple(tokens(phrase)): (assertion, side)
    for assertion, side, phrases in (
        (Assertion.DENIED, _Side.ANSWER, cues.ANSWERS | cues.CODED_ANSWERS),
        (Assertion.DENIED, _Side.BEFORE, cues.BEFORE),
        (Assertion.DENIED, _Side.BEFORE_A_LIST, cues.BEFORE_A_LIST),
        (Assertion.DENIED, _Side.BEFORE_A_VERB, [cues.VERB_DENIAL]),
        (Assertion.DENIED, _Side.AFTER, cues.AFTER),
        (Assertion.DENIED, _Side.EITHER, cues.EITHER_SIDE),
        (Assertion.DENIED, _Side.BOX, cues.EMPTY_BOXES),
        (Assertion.STATED, _Side.BOX, cues.TICKED_BOXES),
        (Assertion.STATED, _Side.NONE, cues.ENDS | cues.PSEUDO),
        (Assertion.UNCERTAIN, _Side.BEFORE, cues.DOUBT_BEFORE | cues.CONDITIONS | {"?"}),
        (Assertion.UNCERTAIN, _Side.AFTER, cues.DOUBT_AFTER),
        (Assertion.UNCERTAIN, _Side.EITHER, cues.DOUBT_EITHER_SIDE),
        (Assertion.UNCERTAIN, _Side.BETWEEN, cues.ALTERNATIVES),
    )
    for phrase in phrases
}
_PREFIXES = {phrase[:length] for phrase in _CUES for length in range(1, len(phrase) + 1)}
_FIRST_TOKENS = {phrase[0] for phrase in _CUES}


def assertions(note: Sequence[str]) -> dict[int, Assertion]:
    """By position among the tokens of a note, the words that a cue governs."""
    ranked = sorted(find_scopes(note), key=lambda scope: scope.assertion)
    return {position: scope.assertion for scope in ranked for position in scope.words}


def find_scopes(note: Sequence[str]) -> Iterator[Scope]:
    found = list(_find_cues(note))
    boxes_lead = False
    for number, (start, end, (assertion, side)) in enumerate(found):
        if side is _Side.NONE:
            continue
        # A scope crosses few other cues, so the work is linear in the length of the note.
        floor = found[number - 1][1] if number else 0
        if side is _Side.BOX:
            before = note[floor:start]
            if not (number and found[number - 1][2][1] is side and scopes.STOPS.isdisjoint(before)):
                boxes_lead = not (start and is_word(note[start - 1]))
                boxes_lead &= any(map(is_word, note[end : end + 1]))
            side = _Side.BEFORE if boxes_lead else _Side.AFTER
        elif side is _Side.EITHER and assertion is Assertion.UNCERTAIN:
            # In "opacity likely atelectasis" the opacity is certain.
            leads = end < len(note) and is_word(note[end]) and note[end] not in cues.ENDS
            side = _Side.BEFORE if leads else _Side.AFTER
        words: list[int] = []
        ceiling = _ceiling(len(note), found, number)
        looks_back = _looks_back(note, start, end, side)
        if looks_back or side is _Side.BETWEEN:
            words += scopes.before(note, floor, start)
        if side is _Side.BEFORE_A_VERB:
            if end < ceiling and note[end] in cues.DENIABLE_VERBS:
                words += scopes.along(note, range(end, min(end + _VERB_LENGTH, ceiling)))
        elif not looks_back and side is not _Side.ANSWER:
            words += scopes.after(note, end, ceiling, side is _Side.BEFORE_A_LIST)
        yield Scope(assertion, range(start, end), words)


def _ceiling(length: int, found: list[tuple[int, int, _Cue]], number: int) -> int:
    """The next cue, other than a doubt within a denial: "no opacity suspicious for cancer"."""
    is_denial = found[number][2][0] is Assertion.DENIED
    for start, _, (assertion, side) in found[number + 1 : number + 4]:
        if not (is_denial and assertion is Assertion.UNCERTAIN and side is not _Side.AFTER):
            return start
    return length


def _find_cues(note: Sequence[str]) -> Iterator[tuple[int, int, _Cue]]:
    """The longest cue at each place, left to right, without overlap."""
    taken = 0
    for start in [position for position, token in enumerate(note) if token in _FIRST_TOKENS]:
        if start < taken:
            continue
        phrase: tuple[str, ...] = (note[start],)
        cue, end = _CUES.get(phrase), start + 1
        for position in range(start + 1, len(note)):
            token = note[position]
            if (longer := (*phrase, token)) in _PREFIXES:
                if (phrase := longer) in _CUES:
                    cue, end = _CUES[phrase], position + 1
            elif not (token in cues.INSERTS or token.endswith("ly")) or position > start + 6:
                break
        if cue and (end > start + 1 or _is_meant(note, start)):
            taken = end
            yield start, end, cue


def _is_meant(note: Sequence[str], at: int) -> bool:
    """Signs and codes are cues only in their place: "?pneumonia", "Fever: 0"."""
    previous = note[at - 1] if at else "."
    if note[at] == "?":
        return previous in ".,;:(\n"
    if note[at] in cues.CODED_ANSWERS:
        following = "".join(note[at + 1 : at + 2])
        is_number = following[-1:].isdigit() or following in ("/", "-", "%")
        is_bare = note[at] == "n" and is_word(previous) and following in ("", *".,;\n")
        return is_bare or (previous in (":", "=", "?") and not is_number)
    return True


def _looks_back(note: Sequence[str], start: int, end: int, side: _Side) -> bool:
    previous = note[start - 1] if start else "."
    following = note[end] if end < len(note) else "."
    if side is _Side.ANSWER or "".join(note[start:end]) in cues.ANSWERS:
        if previous in cues.ANSWER_MARKS and _closes_answer(note, end, side is _Side.ANSWER):
            return True
        if is_word(previous) and previous.isascii() and following in ".,;\n":
            return not "".join(note[end + 1 : end + 2]).isdigit()  # "bed no. 4"
    if side is _Side.EITHER:
        if previous == ":" and is_word(following) and not _closes_answer(note, end, False):
            return False
        return previous in cues.ANSWER_MARKS or (is_word(previous) and previous not in cues.OPENERS)
    return side is _Side.AFTER


def _closes_answer(note: Sequence[str], end: int, is_code: bool) -> bool:
    """Whether the clause ends here, or the next question of a form begins."""
    ahead = [*note[end : end + _LONGEST_HEADING + 2], ".", "."]
    if ahead[1] in (":", "=") or not (is_word(ahead[0]) or ahead[0] == "-"):
        return True
    if ":" not in ahead or not all(map(is_word, ahead[: (colon := ahead.index(":"))])):
        return False
    return is_code or ahead[colon + 1] in cues.ANSWERS | cues.AFFIRMATIONS
