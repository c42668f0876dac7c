"""The text of `--where`, parsed into comparisons. Nothing in it is run as code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, NoReturn

from hilum.errors import HilumError
from hilum.tables.headers import match_headers
from hilum.tables.table import Table

LONGEST, DEEPEST = 100_000, 30
_LONGEST_HEADER = 300
_QUOTED = r"""'(?P<a>[^']*)'|"(?P<b>[^"]*)"|`(?P<c>[^`]*)`|“(?P<d>[^”]*)”|‘(?P<e>[^’]*)’"""
_SIGN = r"<=|>=|==|!=|<>|[<>=≤≥≠]"
_SIGNS = {"=": "==", "<>": "!=", "≤": "<=", "≥": ">=", "≠": "!="}
_OPERATOR = re.compile(rf"(?=\s*(?:{_SIGN})|\s+(?:not|in|is|between)\b)", re.IGNORECASE)
_JOINS = {"or": r"or\b|\|\|?", "and": r"and\b|&&?"}
_VALUE_ENDS = r"\s+(?:and|or)\b|[<>=!≤≥≠()\[\]&|]|$"
_EXAMPLES = "Write it like: age >= 18 and (ward in (A, B) or crp is missing)"


@dataclass(frozen=True)
class Value:
    text: str
    quoted: bool
    span: tuple[int, int]
    """Its place in the condition's text."""


@dataclass(frozen=True)
class Comparison:
    header: str
    operator: str
    """<, <=, >, >=, "in" for equality with any of the values, or "missing"."""
    values: tuple[Value, ...] = ()


@dataclass(frozen=True)
class Combination:
    operator: Literal["and", "or", "not"]
    parts: tuple["Condition", ...]


Condition = Comparison | Combination


def parse_condition(text: str, table: Table) -> Condition:
    """The table's headers show where a name with spaces, brackets or keywords ends."""
    parser = _Parser(text, table)
    if len(text) > LONGEST:
        parser.fail(f"at most {LONGEST:,} characters")
    condition = parser.joined("or", 0)
    if not parser.take("$"):
        parser.fail("'and', 'or' or the end")
    return condition


def comparisons(condition: Condition) -> Iterator[Comparison]:
    if isinstance(condition, Comparison):
        yield condition
    else:
        for part in condition.parts:
            yield from comparisons(part)


class _Parser:
    def __init__(self, text: str, table: Table) -> None:
        self.text, self.table, self.at = text, table, 0

    def take(self, pattern: str) -> re.Match[str] | None:
        found = re.compile(rf"\s*(?:{pattern})", re.IGNORECASE).match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def fail(self, wanted: str) -> NoReturn:
        rest = self.text[self.at :].strip()[:40]
        place = f"at {rest!r}" if rest else "at its end"
        raise HilumError(f"--where {self.text[:200]!r} needs {wanted} {place}. {_EXAMPLES}")

    def joined(self, word: Literal["and", "or"], depth: int) -> Condition:
        parts: list[Condition] = []
        while not parts or self.take(_JOINS[word]):
            parts.append(self.joined("and", depth) if word == "or" else self.term(depth))
        return Combination(word, tuple(parts)) if len(parts) > 1 else parts[0]

    def term(self, depth: int) -> Condition:
        if depth > DEEPEST:
            self.fail("fewer brackets")
        if header := self.header():
            return self.comparison(header)
        if self.take(r"not\b"):
            return Combination("not", (self.term(depth + 1),))
        if self.take(r"\("):
            inner = self.joined("or", depth + 1)
            return inner if self.take(r"\)") else self.fail("a closing bracket")
        if name := next(self.names(), (None, ""))[1]:
            self.table.require(name)
        return self.fail("a column and a comparison")

    def names(self) -> Iterator[tuple[int, str]]:
        """Each stretch from here to an operator, with its end."""
        for found in _OPERATOR.finditer(self.text, self.at, self.at + _LONGEST_HEADER):
            yield found.start(), self.text[self.at : found.start()].strip()

    def header(self) -> str | None:
        if quoted := self.take(_QUOTED):
            name = quoted[quoted.lastgroup or 0]
            return match_headers([name], self.table.columns).get(name) or self.table.require(name)
        names = list(self.names())
        for end, name in reversed(names):
            if header := self.table.find(name):
                self.at = end
                return header
        # Then "crp" for "CRP (mg/L)". A bracket or "not" before it is the condition's.
        for end, name in names[:1]:
            if not re.match(r"\(|not\b", name, re.IGNORECASE) and name:
                header = match_headers([name], self.table.columns).get(name)
                self.at = end if header else self.at
                return header
        return None

    def comparison(self, header: str) -> Condition:
        condition: Condition
        if sign := self.take(_SIGN):
            operator = _SIGNS.get(sign[0].strip(), sign[0].strip())
            negated = operator == "!="
            operator = "in" if operator in ("==", "!=") else operator
            condition = Comparison(header, operator, (self.value(),))
        elif found := self.take(r"is\s+(not\s+)?(?:missing|empty|blank|null|na)\b"):
            negated, condition = bool(found[1]), Comparison(header, "missing")
        elif found := self.take(r"(not\s+)?in\s*[(\[]"):
            negated, condition = bool(found[1]), Comparison(header, "in", self.values())
        elif found := self.take(r"(not\s+)?between\b"):
            low = self.value()
            high = self.value() if self.take(_JOINS["and"]) else self.fail("'and'")
            ends = Comparison(header, ">=", (low,)), Comparison(header, "<=", (high,))
            negated, condition = bool(found[1]), Combination("and", ends)
        else:
            self.fail("==, !=, <, <=, >, >=, in (...), between or 'is missing'")
        return Combination("not", (condition,)) if negated else condition

    def values(self) -> tuple[Value, ...]:
        values = [self.value(",|")]
        while self.take(","):
            values.append(self.value(",|"))
        return tuple(values) if self.take(r"[)\]]") else self.fail("a comma or a closing bracket")

    def value(self, more_ends: str = "") -> Value:
        self.take("")
        start = self.at
        if quoted := self.take(_QUOTED):
            return Value(quoted[quoted.lastgroup or 0], True, (start, self.at))
        bare = self.take(rf"(?s:.*?)(?={more_ends}{_VALUE_ENDS})")
        text = bare[0].strip() if bare else ""
        if not text or text[0] in "'\"`“‘":
            self.at = start
            self.fail("a closing quote" if text else "a value")
        return Value(text, False, (start, start + len(text)))
