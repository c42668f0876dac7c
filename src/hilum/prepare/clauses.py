"""What must go with a masked name, so that the rest of its clause does not give it away."""

from collections.abc import Iterator
from itertools import count, pairwise

from hilum.notes import cues
from hilum.notes.assertions import Assertion, find_scopes
from hilum.notes.findings import DETAILS, FINDINGS
from hilum.notes.sentences import ABBREVIATIONS
from hilum.notes.tokens import is_chinese
from hilum.prepare.lexicon import HYPHENS, covered
from hilum.prepare.statements import clauses
from hilum.prepare.word_lists import ANSWERS, CONCLUSIONS, EVERYDAY, GLUE, SPEAKERS

_AND = "and", "but", "但"
SENTENCE_ENDS = frozenset(".!?\n。|•")
_PUNCTUATION = SENTENCE_ENDS | frozenset(",;:、 ")
_CLAUSE_ENDS = _PUNCTUATION | {*_AND}
_LINKING = GLUE | cues.ENDS
_JOINING = frozenset({",", "、", "and", "or", "nor", "/", "及", "和", "或"})
_ATTACHING = HYPHENS | {
    "in",
    "for",
    "of",
    "at",
    "on",
    "the",
    "since",
    "to",
    "a",
    "x",
    "°",
    "%",
    "/",
}
_REACH = 20
"""In tokens from the name."""
_LONGEST_PHRASE = 5
_LONGEST_FINDING = _LONGEST_HEADING = 4


def around_names(note: list[str], found: set[int], takes_answers: bool) -> set[int]:
    """The positions of each clause that holds one of `found`, without its symptoms and signs.

    With `takes_answers`, what answers "Pneumonia:" or "Pneumonia?" goes too.
    """
    gone = set(found)
    if found and len(note) > _LONGEST_PHRASE and _PUNCTUATION.isdisjoint(note) and "[" not in note:
        # Nothing shows where the clause starts, and a cut that takes too much is a mark as well.
        for at in range(max(found), -1, -1):
            if at + 1 in gone and note[at] in GLUE:
                gone.add(at)
        _mend_lists(note, found, gone)
    elif found:
        findings = _findings(note) - found
        for start in sorted(at for at in found if at - 1 not in found):
            clause = range(_edge(note, found, start, -1), _edge(note, found, start, 1) + 1)
            is_heading = note[clause.stop : clause.stop + 1] == [":"]
            if is_heading and 0 < clause.start < start and note[clause.start - 1] == ":":
                clause = clause[1:]  # the answer to the question before, on a form
            gone |= set(clause) - _observed(note, clause, found, findings)
            if takes_answers:
                gone.update(_answer(note, clause.stop, findings))
        _mend_lists(note, found, gone)
        for sentence in clauses(note, SENTENCE_ENDS):
            left = {note[at] for at in sentence if at not in gone and note[at].isalnum()}
            if left <= _LINKING and not found.isdisjoint(sentence):
                gone.update(sentence)
    gone.update(_list_numbers(note))
    return gone.union(_idle_headings(note, gone))


def _ends_clause(note: list[str], at: int) -> bool:
    if note[at] == "." and at and (note[at - 1] in ABBREVIATIONS or note[at - 1] in "eig"):
        return False
    if note[at] == "\n" and at and note[at - 1] in HYPHENS:
        return False
    return note[at] in _CLAUSE_ENDS


def _edge(note: list[str], found: set[int], start: int, step: int) -> int:
    """The last position of the clause in one direction. Brackets around a name bound it."""
    inward, outward = ("([", ")]") if step > 0 else (")]", "([")
    edge, depth, reach = start, 0, _REACH
    while reach and 0 <= (at := edge + step) < len(note):
        if at not in found:
            depth += (note[at] in inward) - (note[at] in outward)
            if depth < 0 or (_ends_clause(note, at) and (not depth or note[at] in SENTENCE_ENDS)):
                break
        edge, reach = at, reach - 1
    return edge


def _findings(note: list[str]) -> set[int]:
    spans = [(at, at + 1) for at, token in enumerate(note) if token in FINDINGS]
    for at in (at for at, token in enumerate(note) if is_chinese(token)):
        ends = range(at + 2, min(at + _LONGEST_FINDING, len(note)) + 1)
        spans += [(at, end) for end in ends if "".join(note[at:end]) in FINDINGS]
    return covered(spans)


def _observed(note: list[str], clause: range, found: set[int], findings: set[int]) -> set[int]:
    """Between names, from the first finding to the last, and whatever opens the clause."""
    kept: set[int] = set()
    names = [clause.start - 1, *(at for at in clause if at in found), clause.stop]
    for before, after in pairwise(names):
        if own := [at for at in range(before + 1, after) if at in findings]:
            first = clause.start if before < clause.start else _detailed(note, own[0], before, -1)
            kept.update(range(first, _detailed(note, own[-1], after, 1) + 1))
    return kept


def _detailed(note: list[str], finding: int, limit: int, step: int) -> int:
    """The far end of the finding's details: "cough for three days", "dry cough"."""
    edge = finding
    for at in range(finding + step, limit, step):
        if note[at] in DETAILS or note[at].lstrip(".").isdigit():
            edge = at
        elif note[at] not in (_ATTACHING if step > 0 else HYPHENS):
            return edge + (step > 0 and note[edge + 1] == "%")
    # Details that run up to a name describe the name: "cough of severe pneumonia".
    touches_name = edge + step == limit and 0 <= limit < len(note) and not _ends_clause(note, limit)
    return finding if touches_name and step > 0 else edge


def _answer(note: list[str], mark: int, findings: set[int]) -> range:
    """From the colon or question mark at `mark` to the end of a bare answer."""
    if note[mark : mark + 1] not in ([":"], ["?"]):
        return range(0)
    start = mark + 1 + (note[mark + 1 : mark + 2] == ["\n"])
    for colon in (start + 1, start + 2):
        if note[colon : colon + 1] == [":"] and "".join(note[start:colon]) in SPEAKERS:
            start = colon + 1
    end, last = start, min(len(note), start + _REACH)
    while end < last and (note[end] in ANSWERS or note[end] in EVERYDAY or note[end] in ",01"):
        end += 1
    if note[mark] == ":" and start == mark + 1:
        stop = next((at for at in range(end, last) if _ends_clause(note, at)), last)
        if note[stop : stop + 1] == [":"]:
            return range(mark, min(end, start + 1))  # the next question of a form follows
        if findings.isdisjoint(range(start, stop)):
            return range(mark, stop)
    while end > start and end < len(note) and not _ends_clause(note, end):
        end -= 1
    return range(mark, end) if end > start else range(0)


def _mend_lists(note: list[str], found: set[int], gone: set[int]) -> None:
    """What stays is still denied or doubted, and no "and" is left hanging."""
    for scope in find_scopes(note):
        left = [at for at in scope.words if at not in gone]
        if not left or scope.cue.start not in gone or not found.isdisjoint(scope.cue):
            continue
        between = range(scope.cue.stop, min(left))
        # A doubt about the name is one about a finding only in a list with it.
        if scope.assertion is not Assertion.UNCERTAIN or any(
            note[at] in _JOINING for at in between
        ):
            gone.update(between)
            gone.difference_update(scope.cue)
    for first in [at for at in gone if at - 1 not in gone]:
        end = next(at for at in count(first) if at not in gone)
        before, after = note[first - 1] if first else ".", note[end] if end < len(note) else "."
        if before in _AND and after in _CLAUSE_ENDS:
            gone.add(first - 1)
        elif after in _AND and before in _CLAUSE_ENDS - {","}:
            gone.add(end)


# The next two go from every note. If only a cut took them, their absence would be its mark.


def _list_numbers(note: list[str]) -> Iterator[int]:
    for at in range(len(note) - 1):
        is_number = note[at + 1] in ".)" and len(note[at]) == 1 and note[at].isdigit()
        if is_number and (not at or note[at - 1] in SENTENCE_ENDS):
            yield from (at, at + 1)


def _idle_headings(note: list[str], gone: set[int]) -> Iterator[int]:
    """Headings with nothing under them, and those that announce a diagnosis."""
    if ":" not in note:
        return
    is_empty = True
    for clause in reversed(list(clauses(note, SENTENCE_ENDS | frozenset(":,;")))):
        left = [note[at] for at in clause if at not in gone]
        if note[clause.stop : clause.stop + 1] != [":"] or clause.stop in gone:
            is_empty = is_empty and not left
            continue
        is_idle = is_empty and len(left) <= _LONGEST_HEADING and FINDINGS.isdisjoint(left)
        if is_idle or "".join(left) in CONCLUSIONS:
            yield from range(clause.start, clause.stop + 1)
            if note[clause.stop + 1 : clause.stop + 3] == ["1", "."]:
                yield from (clause.stop + 1, clause.stop + 2)
        is_empty = note[clause.start - 1] in SENTENCE_ENDS
