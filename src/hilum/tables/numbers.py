"""Numbers as people and laboratories type them."""

import html
import math
import re
import unicodedata
from collections.abc import Set
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.tables.cells import Cells, is_missing, tidy
from hilum.tables.decimal_marks import EITHER_WAY, OTHER_MARK, Marks
from hilum.tables.headers import is_age
from hilum.tables.table import Table
from hilum.tables.units import LETTER_UNITS, LONGEST_NUMBER, read_unit

_TYPED = re.compile(
    r"[<>=≤≥≦≧~≈↑↓ ]*(?P<sign>[+-]?) ?"
    r"(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?:[.,]\d+)?|[.,]?\d+(?:[.,]\d+)*\.?)"
    r"(?P<exponent>[eE][+-]?\d+)?(?P<suffix>.*)",
    re.ASCII,
)
_GROUPED = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}(,\d{2,3})*,\d{3})(\.\d*)?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}(\.\d{3})+)(,\d*)?"),
}
# The commonest clear forms, which Arrow reads without a call to `parse_number` for each.
_PLAIN = (
    r"^[<>]?(?P<digits>-?(?:\d+|\d+\.\d\d?|0\.\d+|\d+\.\d{4,}))"
    r" ?(?P<suffix>(?:[^\d.,eE].*)?)$"
)
_USUAL_BLANKS = pa.array(["NA", "N/A", "n/a", "NULL", "None", "#N/A", "-", ".", " "])
_NO_VALUE = frozenset({"none", "missing", "unknown"})


class Number(NamedTuple):
    value: float
    unit: str = ""
    mark: str = ""
    """The decimal mark that the cell shows, if it shows one."""
    doubt: str = ""
    """The mark of a cell such as "1,234". `value` takes it for a decimal mark."""
    letter: str = ""
    """A flag that may be a unit, as in "3 L"."""


@lru_cache(maxsize=1 << 13)
def parse_number(cell: str) -> Number | None:
    """None where the cell is no number; a NaN value where it is missing."""
    if is_missing(cell) or cell.strip().casefold() in _NO_VALUE:
        return Number(math.nan)
    if len(cell) > LONGEST_NUMBER:
        return None
    text = html.unescape(cell).replace("º", "°").replace("−", "-").replace("–", "-")
    text = tidy(unicodedata.normalize("NFKC", text))
    if re.fullmatch(r"[\d.,]*\d[.,]\d+-", text):  # As SAP exports it. "2-" may be a grade.
        text = f"-{text[:-1]}"
    typed = _TYPED.fullmatch(text)
    if not typed or (unit := read_unit(typed["suffix"])) is None:
        return _in_two_units(text)
    digits = re.sub("[ '’]", "", typed["digits"])
    marks = [mark for mark, pattern in _GROUPED.items() if pattern.fullmatch(digits)]
    if not marks:
        return None
    doubt = digits[-4] if EITHER_WAY.fullmatch(digits) and not typed["exponent"] else ""
    mark = next((mark for mark in marks if mark in digits), marks[0])
    plain = digits.replace(OTHER_MARK[mark], "").replace(",", ".")
    value = float(typed["sign"] + plain + (typed["exponent"] or ""))
    shown = "" if doubt or digits.isdigit() else mark
    letter = typed["suffix"].strip().lower()
    value = value if math.isfinite(value) else math.nan
    return Number(value, unit, shown, doubt, letter if letter in LETTER_UNITS else "")


def _in_two_units(text: str) -> Number | None:
    """As in "2y 6m" or "5 ft 10 in"."""
    if not (parts := re.fullmatch(r"(\d+) ?([^\d,]+),? ?(\d+) ?(\D+)", text, re.ASCII)):
        return None
    unit, lesser = read_unit(parts[2]), read_unit(parts[4])
    if (unit, lesser) not in (("years", "months"), ("years", "m"), ("ft", "in")):
        return None
    return Number(int(parts[1]) + int(parts[3]) / 12, unit or "")


def settle(number: Number, marks: Marks, shown: Set[str]) -> float | None:
    """The value, given the decimal marks shown in its column; None if it could be either."""
    if not number.doubt:
        return number.value
    evidence = {marks.decimal} if marks.stated or not shown else shown
    if evidence == {number.doubt}:
        return number.value
    if evidence == {None}:
        return number.value if number.doubt == "." and marks.point_is_usual else None
    if number.doubt in evidence or marks.decimal == number.doubt:
        return None
    return float(round(number.value * 1000))


@dataclass(frozen=True)
class Evidence:
    """What a column's cells show of how its other cells are to be read."""

    marks: frozenset[str] = frozenset()
    large: bool = False
    """Whether one is 100 or more: beside 987, 1.234 is as likely to be thousands."""
    suffixes: frozenset[str] = frozenset()
    """Units, and letters that may be units."""
    ages: bool = False
    """Whether they are ages, in which "18M" is in months."""
    grouped: bool = False
    """Whether one is written as "1,234.5", which only a text cell can be."""

    @classmethod
    def of_column(cls, header: str, trained: str | None = None) -> Self:
        """What is known before any cell: "2 L" is in litres for a model that learned from mL."""
        return cls(suffixes=frozenset([trained] if trained else []), ages=is_age(header))

    def unit_of(self, suffix: str) -> str:
        # Beside "58F", "58M" is a man.
        if suffix == "m" and (self.ages or "years" in self.suffixes) and "°F" not in self.suffixes:
            return "months"
        if suffix not in LETTER_UNITS:
            return suffix
        unit, relatives = LETTER_UNITS[suffix]
        return unit if relatives & self.suffixes else ""

    @property
    def units(self) -> list[str]:
        return sorted(set(map(self.unit_of, self.suffixes)) - {""})


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers. Rows are given as positions."""

    values: np.ndarray
    """NaN where missing, unread or doubtful."""
    unread: np.ndarray
    doubtful: np.ndarray
    """Rows such as "1,234" that nothing in the table settles."""
    units: dict[str, np.ndarray]
    """The rows that state each unit."""
    evidence: Evidence
    """From these cells and from `known`."""


def read_numbers(table: Table, header: str, known: Evidence | None = None) -> Numbers:
    """Where `table` is a part, `known` is the evidence of the column's other cells."""
    cells = table.columns[header]
    typed = header in table.typed
    decimal = "." if typed else table.marks.decimal
    values = _cast(cells, decimal) if known is None or _settled(cells, decimal, known) else None
    known = known or Evidence.of_column(header)
    if values is not None:
        values, nowhere = np.where(np.isfinite(values), values, np.nan), np.empty(0, int)
        evidence = replace(known, large=known.large or bool((values >= 100).any()))
        return Numbers(values, nowhere, nowhere, {}, evidence)

    encoded = cells.dictionary_encode().combine_chunks()
    different = pc.utf8_trim_whitespace(encoded.dictionary)
    codes = encoded.indices.fill_null(len(different)).to_numpy()  # the last value is for empty
    values, suffixes, has_point = _read_plain(different)
    rest = np.flatnonzero(np.isnan(values[:-1]))
    texts = different.take(rest).to_pylist()
    parsed = dict(zip(rest.tolist(), map(parse_number, texts), strict=True))
    numbers = {code: number for code, number in parsed.items() if number is not None}
    shown = {number.mark for number in numbers.values() if number.mark}
    if has_point:
        shown.add(".")
    for code, number in numbers.items():
        if suffix := number.unit or number.letter:
            suffixes.setdefault(suffix, []).append(code)
    clear = [number.value for number in numbers.values() if not number.doubt]
    evidence = Evidence(
        known.marks | shown,
        known.large or bool((np.append(values, clear) >= 100).any()),
        known.suffixes.union(suffixes),
        known.ages,
        known.grouped or any(re.search(r"\d,\d{3}\.\d", text) for text in texts),
    )
    marks = replace(table.marks, point_is_usual=False) if evidence.large else table.marks
    # Numeric cells always have a point, so they are no evidence about the text cells.
    decisive = evidence.marks - {"."} if typed and not evidence.grouped else evidence.marks

    doubtful = []
    for code, number in numbers.items():
        exact = typed and number.doubt == "."
        value = number.value if exact else settle(number, marks, decisive)
        if value is None:
            doubtful.append(code)
        else:
            values[code] = value

    def rows(chosen: list[int]) -> np.ndarray:
        if not chosen:
            return np.empty(0, int)
        wanted = np.zeros(len(values), bool)
        wanted[chosen] = True
        return np.flatnonzero(wanted.take(codes))

    unread = [code for code, number in parsed.items() if number is None]
    units: dict[str, list[int]] = {}
    for suffix in sorted(suffixes, key=LETTER_UNITS.__contains__):
        if unit := evidence.unit_of(suffix):
            units.setdefault(unit, []).extend(suffixes[suffix])
    by_unit = {unit: rows(chosen) for unit, chosen in units.items()}
    return Numbers(values.take(codes), rows(unread), rows(doubtful), by_unit, evidence)


def _settled(cells: Cells, decimal: str | None, known: Evidence) -> bool:
    """Whether plain numbers in a part could neither add a mark nor be put in doubt by one."""
    if decimal in known.marks:
        return len(known.marks) == 1
    return decimal is None or not pc.any(pc.match_substring(cells, decimal)).as_py()


def _read_plain(different: pa.Array) -> tuple[np.ndarray, dict[str, list[int]], bool]:
    """Values (NaN if not plain, and a last NaN), positions by suffix, whether one has a point."""
    parts = pc.extract_regex(different, _PLAIN)
    digits = pc.struct_field(parts, "digits")
    values = np.append(digits.cast(pa.float64()).to_numpy(False), np.nan)
    suffixes = pc.struct_field(parts, "suffix").fill_null("").dictionary_encode()
    indices = suffixes.indices.to_numpy()
    # Each suffix is parsed once, after a dummy number.
    judged = [parse_number(f"1 {suffix}") for suffix in suffixes.dictionary.to_pylist()]
    known = [number if number and number.value == 1 else None for number in judged]
    read = np.array([number is not None for number in known], bool)[indices]
    read &= np.isfinite(values[:-1])
    values[:-1][~read] = np.nan
    units: dict[str, list[int]] = {}
    for index, number in enumerate(known):
        if number and (suffix := number.unit or number.letter):
            units.setdefault(suffix, []).extend(np.flatnonzero(indices == index).tolist())
    return values, units, bool(pc.any(pc.match_substring(digits.filter(read), ".")).as_py())


def _cast(cells: Cells, decimal: str | None) -> np.ndarray | None:
    """The fast path, for a column of nothing but plain numbers."""
    if pc.any(pc.is_in(cells[:500], _USUAL_BLANKS)).as_py():
        cells = pc.if_else(pc.is_in(cells, _USUAL_BLANKS), None, cells)
    if decimal != ".":
        if decimal is None and pc.any(pc.match_substring(cells, ",")).as_py():
            return None
        if pc.any(pc.match_substring(cells, ".")).as_py():
            return None
        if decimal and pc.any(pc.match_substring_regex(cells, r",(\D|$)")).as_py():
            return None
        cells = pc.replace_substring(cells, ",", ".") if decimal else cells
    try:
        cells[:500].cast(pa.float64())  # a cast that fails is slow, so fail early
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def doubt_message(cell: str) -> str:
    return (
        f"{cell!r} could hold a decimal mark or a thousands separator. Write it so that it is "
        "clear (1234 or 1.2340), or give --decimal with '.' or ','."
    )
