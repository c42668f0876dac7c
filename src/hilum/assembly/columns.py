"""Filling the case table's columns from the values visible to each case."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from hilum.assembly import words
from hilum.assembly.planning import OutputColumn, Test, Tests, test_of, unit_key
from hilum.assembly.statuses import Status
from hilum.assembly.visible import OF_VISIT, VisibleValues
from hilum.tables.cells import as_note, fold
from hilum.tables.missing_codes import find_codes, named

AGE_CAP = 90

_SEXES = dict.fromkeys(("m", "male", "man", "男", "男性"), "M")
_SEXES |= dict.fromkeys(("f", "female", "woman", "女", "女性"), "F")
_PER_YEAR = {"days": 365.25, "d": 365.25, "weeks": 52.18, "months": 12}
_NO_WORD = "(?i) *(cancell?ed|pending|not done|_+) *"
_IN_TARGETS = "visible JOIN targets USING (series)"
# Of two values at one time, the later row wins: it may be a correction.
_ORDER = "time::HUGEINT * 1099511627776 + place"
_STATISTICS = {
    "latest": f"arg_max(number, {_ORDER})",
    "first": f"arg_max(number, {_ORDER.replace('time', '-time', 1)})",
    "lowest": "min(number)",
    "highest": "max(number)",
    "count": "count(DISTINCT (time, number))",  # exports that overlap repeat rows
}


@dataclass(frozen=True)
class _Target:
    """The columns that summarise the same values: one test in one unit."""

    test: Test
    columns: list[OutputColumn]
    series: list[int]

    @property
    def holds(self) -> str:
        return self.columns[0].holds

    def word(self, text: str | None) -> str:
        text = (text or "") if self.holds == "image" else as_note(text or "")
        several = len({series.source for series in self.test.series.values()}) > 1
        is_sex = several and words.matches(self.test.name, words.SEX)
        return _SEXES.get(fold(text), text) if is_sex else text


class ColumnFiller:
    """Gives each column's `cells`, and every visible value its status."""

    def __init__(
        self, columns: list[OutputColumn], tests: Tests, visible: VisibleValues, planned: bool
    ) -> None:
        """`planned` says that the columns come from `tests`, rather than from a recipe."""
        self.visible, self.run = visible, visible.database.run
        self.cells = {column.name: _empty(column, len(visible.cases)) for column in columns}
        self.codes: dict[str, str] = {}
        """By column, the missing codes and impossible values that were left out."""
        self.targets = _targets(columns, tests)
        links = [(s, n) for n, target in enumerate(self.targets) for s in target.series]
        series, targets = np.array(links, np.int32).reshape(-1, 2).T.copy()
        self.visible.database.add(targets={"series": series, "target": targets})

        held = {id(target.test): target.holds for target in self.targets}
        default = "number" if planned else ""
        numeric = [test for test in tests.values() if held.get(id(test), default) == "number"]
        mixed = visible.among([n for t in numeric if t.numbers.total() < t.count for n in t.series])
        visible.drop(f"{mixed} AND isnan(number)", Status.NO_NUMBER)
        visible.drop(f"{mixed} AND isinf(number)", Status.DOUBTFUL)
        spare = {n for test in tests.values() for n in test.series} - set(series.tolist())
        visible.drop(visible.among(sorted(spare)), Status.NOT_IN_RECIPE)
        unsaid = f"time > {OF_VISIT} AND regexp_full_match(text, '{_NO_WORD}')"
        visible.drop(f"{self._holding('word')} AND {unsaid}", Status.NO_NUMBER)
        self._drop_codes()
        self._drop_conflicts()
        self._fill_numbers()
        self._fill_texts()
        visible.mark_used()

    def _holding(self, *kinds: str, undated: bool = False) -> str:
        chosen = (t for t in self.targets if t.holds in kinds and (t.test.unchecked or not undated))
        return self.visible.among([number for target in chosen for number in target.series])

    def _drop_codes(self) -> None:
        """Each test's distribution is judged from its distinct values, with their counts."""
        numbers, targets, counts = self.visible.database.arrays(
            f"""SELECT number, target, count(*) FROM {_IN_TARGETS} WHERE {self._holding("number")}
            GROUP BY ALL ORDER BY target, number"""
        )
        found: dict[str, list[float]] = {"target": [], "number": []}
        bounds = np.searchsorted(targets, np.arange(len(self.targets) + 1))
        for number, target in enumerate(self.targets):
            own = slice(bounds[number], bounds[number + 1])
            values = np.repeat(numbers[own], counts[own])
            # In order, they would look like a counter.
            values = np.random.default_rng(0).permutation(values[:: 1 + len(values) // 50_000])
            if len(values) and (codes := find_codes(values, target.test.name)).any():
                self.codes[target.columns[0].name] = named(values[codes])
                different = np.unique(values[codes]).tolist()
                found["number"] += different
                found["target"] += [number] * len(different)
        if self.codes:
            self.visible.database.add(codes=found)
            coded = "SELECT series, number FROM codes JOIN targets USING (target)"
            self.visible.drop(f"(series, number) IN ({coded})", Status.MISSING_CODE)

    def _drop_conflicts(self) -> None:
        """Nothing says which of two undated values is right, so neither is used."""
        rows = self.run(
            f"""SELECT own, target, list(DISTINCT number), list(DISTINCT text) FROM (
                SELECT * FROM {_IN_TARGETS} WHERE {self._holding("number", "word", undated=True)}
                QUALIFY time = max(time) OVER (PARTITION BY own, target))
            WHERE time <= {OF_VISIT} GROUP BY ALL
            HAVING count(DISTINCT text) > 1 OR count(DISTINCT number) > 1"""
        )
        found: dict[str, list[int]] = {"own": [], "target": []}
        for own, number, numbers, texts in rows.fetchall():
            target = self.targets[number]
            kinds = numbers if target.holds == "number" else {fold(target.word(t)) for t in texts}
            if len(kinds) > 1:
                found["own"].append(own)
                found["target"].append(number)
        if found["own"]:
            self.visible.database.add(conflicts=found)
            rivals = "SELECT own, series FROM conflicts JOIN targets USING (target)"
            self.visible.drop(f"(own, series) IN ({rivals})", Status.CONFLICT)

    def _fill_numbers(self) -> None:
        wanted = sorted({"latest"} | {c.statistic for t in self.targets for c in t.columns})
        cases, targets, *results = self.visible.database.arrays(
            f"""SELECT own, target, {", ".join(f"{_STATISTICS[s]} AS _{s}" for s in wanted)}
            FROM {_IN_TARGETS} WHERE {self._holding("number")} GROUP BY ALL ORDER BY target"""
        )
        bounds = np.searchsorted(targets, np.arange(len(self.targets) + 1))
        for number, target in enumerate(self.targets):
            own = slice(bounds[number], bounds[number + 1])
            for column in target.columns if target.holds == "number" else ():
                numbers = results[wanted.index(column.statistic)][own]
                if words.matches(column.test, words.AGE):
                    numbers = _capped(numbers, column.test, unit_key(column.unit))
                self.cells[column.name][cases[own]] = numbers

    def _fill_texts(self) -> None:
        images = self._holding("image")
        latest = f"SELECT own, arg_max(place, {_ORDER}) FROM {_IN_TARGETS} WHERE {images}"
        self.visible.drop(
            f"{images} AND (own, place) NOT IN ({latest} GROUP BY own, target)", Status.OTHER_IMAGE
        )
        notes = f"list(text ORDER BY time, place) FROM {_IN_TARGETS} WHERE {self._holding('note')}"
        last = (
            f"[arg_max(text, {_ORDER})] FROM {_IN_TARGETS} WHERE {self._holding('word', 'image')}"
        )
        for query in (notes, last):
            for own, number, texts in self.run(
                f"SELECT own, target, {query} GROUP BY ALL"
            ).fetchall():
                target = self.targets[number]
                joined = "\n\n".join(dict.fromkeys(map(target.word, texts)))
                self.cells[target.columns[0].name][own] = joined


def _targets(columns: list[OutputColumn], tests: Tests) -> list[_Target]:
    grouped: dict[int, dict[str, list[OutputColumn]]] = defaultdict(lambda: defaultdict(list))
    for column in columns:
        grouped[id(test_of(column, tests))][unit_key(column.unit)].append(column)
    targets = []
    for test in tests.values():
        for unit, own in grouped[id(test)].items():
            # A value with no unit has the test's, where the test has only one.
            fitting = {unit, ""} if len(grouped[id(test)]) == 1 else {unit}
            is_text = own[0].holds != "number"
            series = [n for n, s in test.series.items() if is_text or unit_key(s.unit) in fitting]
            targets.append(_Target(test, own, series))
    return targets


def _empty(column: OutputColumn, count: int) -> np.ndarray:
    if column.holds != "number":
        return np.full(count, "", object)
    return np.full(count, 0.0 if column.statistic == "count" else np.nan)


def _capped(ages: np.ndarray, name: str, unit: str) -> np.ndarray:
    stated = (n for own, n in _PER_YEAR.items() if unit == own or words.matches(name, rf"\b{own}$"))
    per_year = next(stated, 1)
    return np.where(ages > (AGE_CAP - 1) * per_year, round(AGE_CAP * per_year), ages)
