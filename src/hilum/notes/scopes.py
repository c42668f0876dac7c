"""How far a cue reaches among the tokens of a note."""

from collections.abc import Iterator, Sequence

from hilum.notes import cues
from hilum.notes.findings import FINDINGS, SITES
from hilum.notes.tokens import is_word

# How far a cue reaches from itself or from the last separator of a list.
_REACH_IN_WORDS = 6
_REACH_IN_CHARACTERS = 12
_LONGEST_LIST = 60
_LONGEST_LIST_ITEM = 5

STOPS = frozenset(".!?;:。\n|•")
_CONJUNCTIONS = frozenset({"or", "and", "nor"})
_SEPARATORS = _CONJUNCTIONS | frozenset(",/、及和或")


def before(note: Sequence[str], floor: int, start: int) -> Iterator[int]:
    """The words that a cue at `start` governs behind it, down to `floor`."""
    # "Cough and fever were absent" denies both; "cough and PCR negative" denies one.
    is_plural = not cues.PLURAL_VERBS.isdisjoint(note[max(0, start - 1) : start + 1])
    if start > floor and note[start - 1] in cues.ANSWER_MARKS:
        start -= 1
    first, is_list = start, False
    while first > max(floor, start - _LONGEST_LIST) and note[first - 1] not in cues.AFFIRMATIONS:
        token = note[first - 1]
        if token in STOPS or token in cues.EXPLAINING or (token == "and" and not is_plural):
            break
        is_list = is_list or token in _CONJUNCTIONS
        first -= 1
    return along(note, range(start - 1, first - 1, -1), is_list and is_plural)


def after(note: Sequence[str], end: int, ceiling: int, takes_list: bool) -> Iterator[int]:
    """The words that a cue ending at `end` governs ahead of it, up to `ceiling`."""
    if takes_list and end < ceiling and note[end] == ":":
        end += 1
    last = min(ceiling, end + _LONGEST_LIST)
    has_comma = False
    for position in range(end, last - 1):
        token, following = note[position], note[position + 1]
        if (
            token in STOPS
            or (token in cues.CHANGES and following in cues.AFTER_A_CHANGE)
            or (following in cues.STATING and token in (",", "and"))
        ):
            last = position
            break
        has_comma = has_comma or token == ","
    positions = range(end, last)
    return along(note, positions, has_comma and (takes_list or _is_list(note, positions)))


def along(note: Sequence[str], positions: range, across_commas: bool = False) -> Iterator[int]:
    """The words along `positions`, up to the end of the clause or of the cue's reach."""
    reach = 0
    has_finding = False
    for position in positions:
        token = note[position]
        if token in STOPS or (token == "," and not (across_commas and has_finding)):
            return
        if has_finding and (token == " " or token in cues.NEW_CLAUSE):
            if positions.step < 0 or cues.LINKS.isdisjoint(note[position + 1 : position + 4]):
                return
        elif token in _SEPARATORS:
            reach = 0
        elif token not in cues.FILLERS and is_word(token):
            is_link = token in cues.LINKS
            reach = 0 if is_link else reach + 1
            if reach > (_REACH_IN_WORDS if token.isascii() else _REACH_IN_CHARACTERS):
                return
            has_finding = not is_link and (has_finding or token not in cues.QUALIFIERS)
            yield position


def _is_list(note: Sequence[str], positions: range) -> bool:
    """Whether commas join findings ("no fever, cough or pain") rather than clauses."""
    commas, follows_finding = 0, False
    item: list[str] = []
    for position in positions:
        token = note[position]
        if token == ",":
            commas, item = commas + 1, []
            follows_finding = note[position - 1] in FINDINGS
        elif commas and token in _CONJUNCTIONS:
            return token != "and" or bool(item) or commas > 1
        elif token in STOPS or (commas and token in cues.NEW_CLAUSE):
            break
        elif commas and is_word(token):
            item.append(token)
            # Chinese lists have a comma of their own.
            if len(item) > _LONGEST_LIST_ITEM or not token.isascii():
                return False
    # After a single comma, only the bare name of a finding carries the list on.
    is_bare = bool(item) and all(word in FINDINGS or word in SITES for word in item)
    return commas > 1 or (follows_finding and is_bare)
