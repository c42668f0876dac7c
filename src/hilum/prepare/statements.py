"""Find statements of a test result: "swab was positive", "confirmed COVID-19", "核酸阳性"."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby

from hilum.prepare import word_lists
from hilum.prepare.lexicon import HYPHENS, Lexicon, Span, covered

_CLAUSE_ENDS = frozenset(".,;!?\n。、 ")
_INSIDE = HYPHENS | frozenset("():/=+")
_DENIALS = frozenset(("not", "no", "non", "未", "无"))
_LONGEST = 40
_REACH = 4
"""How many other words may stand between a test and its result."""


@dataclass(frozen=True)
class Statement:
    span: Span
    positive: bool


def clauses(note: list[str], ends: frozenset[str] = _CLAUSE_ENDS) -> Iterator[range]:
    for at_end, positions in groupby(range(len(note)), lambda position: note[position] in ends):
        if not at_end:
            inside = list(positions)
            yield range(inside[0], inside[-1] + 1)


def result_statements(note: list[str], named: set[int]) -> list[Statement]:
    """`named` holds the positions of disease names, which take a result as a test does."""
    positives, negatives, tests, companions = _lexicons()
    positive, negative = covered(positives.find(note)), covered(negatives.find(note))
    results = positive | negative | _signs(note)
    if not results:
        return []
    subjects = covered(tests.find(note)) | named
    belonging = subjects | results | covered(companions.find(note))
    statements: list[Statement] = []
    for clause in clauses(note):
        for result in sorted(results.intersection(clause)):
            if statements and result < statements[-1].span[1]:
                continue
            if span := _statement(note, clause, result, subjects, belonging):
                denied = any(at in negative or note[at] in _DENIALS for at in range(*span))
                statements.append(Statement(span, positive=not denied and note[result] != "-"))
    return statements


def _signs(note: list[str]) -> set[int]:
    """The sign in "PCR+", "swab -ve" and "PCR (-)"."""
    padded = ["", *note, ""]
    return {
        position
        for position, token in enumerate(note)
        if token in "+-"
        and (
            padded[position + 2] == "ve"
            or (padded[position], padded[position + 2]) == ("(", ")")
            or (token == "+" and not padded[position + 2].isalnum())
        )
    }


def _statement(
    note: list[str], clause: range, result: int, subjects: set[int], belonging: set[int]
) -> Span | None:
    def is_filler(position: int) -> bool:
        return note[position] in word_lists.GLUE or note[position] in _INSIDE

    def reached(step: int) -> tuple[int, int] | None:
        """The first subject in one direction, after the number of other words before it."""
        others = 0
        for position in range(result + step, result + step * _LONGEST, step):
            if position not in clause or others > _REACH:
                break
            if position in subjects:
                return others, position
            others += position not in belonging and not is_filler(position)
        return None

    def widened(edge: int, step: int) -> int:
        """Filler goes too if it leads to more of the statement."""
        position = edge + step
        while position in clause and (position in belonging or is_filler(position)):
            edge = position if position in belonging else edge
            position += step
        return edge

    if not (found := list(filter(None, map(reached, (-1, 1))))):
        return None
    _, nearest = min(found)
    return widened(min(nearest, result), -1), widened(max(nearest, result), 1) + 1


@lru_cache(maxsize=1)
def _lexicons() -> tuple[Lexicon, Lexicon, Lexicon, Lexicon]:
    return (
        Lexicon(word_lists.POSITIVE_RESULTS),
        Lexicon(word_lists.NEGATIVE_RESULTS),
        Lexicon(word_lists.TESTS | word_lists.TESTING),
        Lexicon(word_lists.STATEMENT_WORDS | {"ve"}),
    )
