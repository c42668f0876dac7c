"""Negation detection: which tokens of a note are denied.

The method is NegEx (Chapman et al., 2001): a cue denies a few words on one side of it, up to the
end of the clause.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto

from hilum.notes import cues
from hilum.notes.tokens import is_word, tokens

# How far a denial reaches from its cue or from the last separator of a list.
_REACH_IN_WORDS = 6
_REACH_IN_CHARACTERS = 12
_VERB_LENGTH = 2
_LONGEST_LIST = 60
_LONGEST_LIST_ITEM = 4

_STOPS = frozenset(".!?;:。\n|•")
_CONJUNCTIONS = frozenset({"or", "and", "nor"})
_SEPARATORS = _CONJUNCTIONS | frozenset(",/、及和或")


class _Cue(Enum):
    BEFORE = auto()
    BEFORE_A_LIST = auto()
    BEFORE_A_VERB = auto()
    AFTER = auto()
    EITHER_SIDE = auto()
    ANSWER = auto()
    END = auto()


_CUES = {
    tuple(tokens(phrase)): cue
    for cue, phrases in (
        (_Cue.ANSWER, cues.ANSWERS),
        (_Cue.BEFORE, cues.BEFORE),
        (_Cue.BEFORE_A_LIST, cues.BEFORE_A_LIST),
        (_Cue.BEFORE_A_VERB, [cues.VERB_DENIAL]),
        (_Cue.AFTER, cues.AFTER),
        (_Cue.EITHER_SIDE, cues.EITHER_SIDE),
        (_Cue.END, cues.ENDS | cues.PSEUDO),
    )
    for phrase in phrases
}
_PREFIXES = {phrase[:length] for phrase in _CUES for length in range(1, len(phrase) + 1)}
_FIRST_TOKENS = {phrase[0] for phrase in _CUES}


def denied_positions(note: Sequence[str]) -> set[int]:
    """The positions of the denied words among the tokens of a note. Cues are never denied."""
    found = list(_find_cues(note))
    denied: set[int] = set()
    for number, (start, end, cue) in enumerate(found):
        if cue is _Cue.END:
            continue
        # No scope crosses another cue, so the work is linear in the length of the note.
        floor = found[number - 1][1] if number else 0
        ceiling = found[number + 1][0] if number + 1 < len(found) else len(note)
        if _looks_back(note, start, end, cue):
            denied.update(_scope_before(note, floor, start))
        elif cue is _Cue.BEFORE_A_VERB:
            if end < ceiling and note[end] in cues.DENIABLE_VERBS:
                denied.update(_scope(note, range(end, min(end + _VERB_LENGTH, ceiling))))
        elif cue is not _Cue.ANSWER:
            denied.update(_scope_after(note, end, ceiling, cue is _Cue.BEFORE_A_LIST))
    return denied


def _find_cues(note: Sequence[str]) -> Iterator[tuple[int, int, _Cue]]:
    """The longest cue at each place, left to right, without overlap."""
    taken = 0
    for start in [position for position, token in enumerate(note) if token in _FIRST_TOKENS]:
        if start < taken:
            continue
        cue = None
        for end in range(start + 1, len(note) + 1):
            phrase = tuple(note[start:end])
            if phrase not in _PREFIXES:
                break
            if phrase in _CUES:
                cue, taken = _CUES[phrase], end
        if cue:
            yield start, taken, cue


def _looks_back(note: Sequence[str], start: int, end: int, cue: _Cue) -> bool:
    previous = note[start - 1] if start else "."
    if previous in cues.ANSWER_MARKS and "".join(note[start:end]) in cues.ANSWERS:
        following, after_that = [*note[end : end + 2], ".", "."][:2]
        if after_that == ":" or not (is_word(following) or following == "-"):
            return True
    if cue is _Cue.EITHER_SIDE:
        return previous in cues.ANSWER_MARKS or (is_word(previous) and previous not in cues.OPENERS)
    return cue is _Cue.AFTER


def _scope_before(note: Sequence[str], floor: int, start: int) -> Iterator[int]:
    # "Cough and fever were absent" denies both; "cough and PCR negative" denies one.
    is_plural = not cues.PLURAL_VERBS.isdisjoint(note[max(0, start - 1) : start + 1])
    if start > floor and note[start - 1] in cues.ANSWER_MARKS:
        start -= 1
    first = start
    while first > floor and note[first - 1] not in cues.AFFIRMATIONS:
        if note[first - 1] == "and" and not is_plural:
            break
        first -= 1
    return _scope(note, range(start - 1, first - 1, -1))


def _scope_after(note: Sequence[str], end: int, ceiling: int, takes_list: bool) -> Iterator[int]:
    if takes_list and end < ceiling and note[end] == ":":
        end += 1
    positions = range(end, min(ceiling, end + _LONGEST_LIST))
    return _scope(note, positions, takes_list or _is_list(note, positions))


def _is_list(note: Sequence[str], positions: range) -> bool:
    """Whether commas join findings ("no fever, cough or pain") rather than clauses."""
    commas = item_length = 0
    for position in positions:
        token = note[position]
        if token == ",":
            commas, item_length = commas + 1, 0
        elif commas and token in _CONJUNCTIONS:
            return token != "and" or item_length > 0 or commas > 1
        elif token in _STOPS or (commas and token in cues.NEW_CLAUSE):
            break
        elif commas and is_word(token):
            item_length += 1
            # Chinese lists have a comma of their own.
            if item_length > _LONGEST_LIST_ITEM or not token.isascii():
                return False
    return commas > 1


def _scope(note: Sequence[str], positions: range, across_commas: bool = False) -> Iterator[int]:
    """The words along `positions`, up to the end of the clause or of the denial's reach."""
    reach = 0
    has_finding = False
    for position in positions:
        token = note[position]
        if token in _STOPS or (token == "," and not (across_commas and has_finding)):
            return
        if has_finding and (token == " " or token in cues.NEW_CLAUSE):
            return
        if token in _SEPARATORS:
            reach = 0
        elif is_word(token) and token not in cues.FILLERS:
            reach += 1
            if reach > (_REACH_IN_WORDS if token.isascii() else _REACH_IN_CHARACTERS):
                return
            has_finding = has_finding or token not in cues.QUALIFIERS
            yield position
