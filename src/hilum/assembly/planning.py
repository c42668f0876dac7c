"""The case table's columns, decided only by the values that some case may see."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Literal

from pydantic import BaseModel

from hilum.assembly import words
from hilum.assembly.options import Statistic
from hilum.assembly.records import Kind
from hilum.assembly.results import BLOOD, is_fluid
from hilum.assembly.visible import NOTE_LENGTH, OF_VISIT, UNDATED, Series, VisibleValues
from hilum.tables.cells import fold
from hilum.tables.headers import header_key
from hilum.tables.units import read_unit

_NO_RESULT = (
    r"^(pending|cancell?ed|error|qns|tnp|nd|not (done|performed|available)|)$|^see\b"
    r"|\b(h[ae]+moly[sz]|clotted|insufficient)|溶血|未[做查测检]$|待[查报]|凝固|标本"
)


class OutputColumn(BaseModel, extra="forbid", frozen=True):
    """One column of the case table, as a recipe stores it."""

    name: str
    test: str
    holds: Literal["image", "note", "word", "number"]
    unit: str = ""
    statistic: Statistic | Literal["latest"] = "latest"
    specimen: str | None = None
    """None for blood, and for a test that states no specimen."""


@dataclass
class Test:
    """The visible values of one test in one specimen, whatever its letter case and spaces."""

    name: str
    """As its earliest value spells it, so that later records cannot change it."""
    specimen: str
    series: dict[int, Series] = field(default_factory=dict)
    numbers: Counter[str] = field(default_factory=Counter)
    """How many are in each unit."""
    texts: int = 0
    count: int = 0
    dated: bool = False
    unchecked: bool = False
    """Whether some value is undated, and is not from the case's own image."""

    @property
    def kinds(self) -> set[Kind]:
        return {series.kind for series in self.series.values()}


Tests = dict[tuple[str, str], Test]


def unit_key(unit: str) -> str:
    """One spelling for all ways to type a unit."""
    return read_unit(unit) or fold(unit)


def visible_tests(visible: VisibleValues) -> Tests:
    known, tests = list(visible.series), Tests()
    rows = visible.database.run(
        f"""SELECT series, count(*), count_if(isfinite(number)), count_if(isnan(number)),
            max(time) > {OF_VISIT}, bool_or(time = {UNDATED})
        FROM visible GROUP BY series ORDER BY min(time), series"""
    )
    for number, count, numbers, texts, dated, undated in rows.fetchall():
        series = known[number]
        test = tests.setdefault(series.test, Test(series.name, series.specimen))
        test.series[number] = series
        test.numbers[unit_key(series.unit)] += numbers
        test.count, test.texts = test.count + count, test.texts + texts
        test.dated |= dated
        test.unchecked |= undated or (series.noun == "row" and not series.dated)
    return tests


def test_of(column: OutputColumn, tests: Tests) -> Test | None:
    """A recipe that names no specimen also takes a test's only one, unless that is a fluid."""
    key = header_key(column.test)
    found = tests.get((key, column.specimen or BLOOD))
    if found or column.specimen:
        return found
    others = [test for (name, _), test in tests.items() if name == key]
    return others[0] if len(others) == 1 and _name(others[0], False) == others[0].name else None


def plan_columns(
    visible: VisibleValues, tests: Tests, also: tuple[Statistic, ...], reserved: Iterable[str]
) -> list[OutputColumn]:
    def place(column: OutputColumn) -> tuple[int, str, str]:
        leading = column.test == "view" or words.is_about_patient(column.test)
        group = 0 if leading else {"image": 1, "note": 2}.get(column.holds, 3)
        return group, fold(column.test), column.specimen or ""

    specimens, texts = Counter(key for key, _ in tests), _texts(visible, tests)
    planned = [
        column
        for key, test in tests.items()
        for column in _columns_of(test, _name(test, specimens[key[0]] > 1), texts[key], also)
    ]
    planned.sort(key=place)
    taken = Counter(map(header_key, reserved))
    for position, column in enumerate(planned):
        taken[header_key(column.name)] += 1
        if (count := taken[header_key(column.name)]) > 1:
            planned[position] = column.model_copy(update={"name": f"{column.name} ({count})"})
    return planned


def _name(test: Test, several: bool) -> str:
    unsaid = is_fluid(test.specimen) and test.specimen not in fold(test.name)
    return f"{test.name} ({test.specimen})" if test.specimen and (several or unsaid) else test.name


def _texts(visible: VisibleValues, tests: Tests) -> dict[tuple[str, str], Counter[str]]:
    """For each test that holds mostly text, how often each beginning occurs."""
    keys = {
        number: key
        for key, test in tests.items()
        if test.texts * 2 > test.count and not test.kinds & {Kind.IMAGE, Kind.NOTE}
        for number in test.series
    }
    found: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    query = f"""SELECT series, left(coalesce(text, ''), 400), count(*) FROM visible
        WHERE {visible.among(list(keys))} AND isnan(number) GROUP BY ALL"""
    for number, text, count in visible.database.run(query).fetchall():
        found[keys[number]][text] += count
    return found


def _columns_of(
    test: Test, name: str, texts: Counter[str], also: tuple[Statistic, ...]
) -> list[OutputColumn]:
    make = partial(OutputColumn, test=test.name, specimen=test.specimen or None)
    if test.kinds & {Kind.IMAGE, Kind.NOTE}:
        return [make(name=name, holds="image" if Kind.IMAGE in test.kinds else "note")]
    results = sum(count for text, count in texts.items() if not _is_no_result(text))
    if results > test.count - test.texts and not words.matches(name, words.AGE):
        length = sum(len(text) * count for text, count in texts.items()) / test.texts
        prose = Kind.FACT not in test.kinds and length > NOTE_LENGTH
        return [make(name=name, holds="note" if prose else "word")]

    typed = {unit_key(s.unit): s.unit for _, s in sorted(test.series.items(), reverse=True)}
    ranked = [unit for _, unit in sorted((-n, unit) for unit, n in test.numbers.items() if n)]
    if len(stated := [unit for unit in ranked if unit]) == 1:
        ranked = stated
    measured = test.dated and Kind.VALUE in test.kinds and not words.is_about_patient(name)
    columns = []
    for unit in ranked:
        own = name if unit == ranked[0] else f"{name} ({typed[unit] or 'no unit'})"
        number = partial(make, holds="number", unit=typed[unit])
        columns.append(number(name=own))
        columns += [number(name=f"{own}_{s}", statistic=s) for s in dict.fromkeys(also) if measured]
    return columns


def _is_no_result(text: str) -> bool:
    return bool(text.strip(" +-")) and words.matches(text, _NO_RESULT)
