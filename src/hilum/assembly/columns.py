"""From what the cases may see of a test to its columns."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict

from hilum.assembly import words
from hilum.assembly.options import Statistic
from hilum.assembly.records import Fate, Kind
from hilum.assembly.visible import OF_VISIT, Seen, unit_key
from hilum.tables.cells import as_note, fold, from_texts, mapped
from hilum.tables.headers import header_key
from hilum.tables.timestamps import NONE

OLDEST = 90

_NO_RESULT = (
    r"^(pending|cancell?ed|error|qns|tnp|nd|not (done|performed|available))$|^see\b"
    r"|\b(h[ae]+moly[sz]|clotted|insufficient)|溶血|未[做查测检]$|待[查报]|凝固|标本"
)
_SEXES = dict.fromkeys(("m", "male", "man", "男", "男性"), "M")
_SEXES |= dict.fromkeys(("f", "female", "woman", "女", "女性"), "F")
_PER_YEAR = {"days": 365.25, "d": 365.25, "weeks": 52.18, "months": 12}
_PROSE = 40
"""Texts longer than this, on average, are notes."""


class Column(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    test: str
    holds: Literal["image", "note", "word", "number"]
    unit: str = ""
    statistic: Statistic | Literal["latest"] = "latest"


def plan_columns(
    tests: dict[str, Seen], also: tuple[Statistic, ...], reserved: Iterable[str]
) -> list[Column]:
    """The columns, decided only by values that some case may see."""

    def place(column: Column) -> tuple[int, str]:
        leading = column.test == "view" or words.is_about_patient(column.test)
        return 0 if leading else {"image": 1, "note": 2}.get(column.holds, 3), fold(column.test)

    planned = sorted((c for seen in tests.values() for c in _columns_of(seen, also)), key=place)
    taken = Counter(map(header_key, reserved))
    for position, column in enumerate(planned):
        taken[header_key(column.name)] += 1
        if (count := taken[header_key(column.name)]) > 1:
            planned[position] = column.model_copy(update={"name": f"{column.name} ({count})"})
    return planned


def _columns_of(seen: Seen, also: tuple[Statistic, ...]) -> list[Column]:
    name = seen.name()
    if seen.kinds & {Kind.IMAGE, Kind.NOTE}:
        return [Column(name=name, test=name, holds="image" if Kind.IMAGE in seen.kinds else "note")]
    worded = np.flatnonzero(np.isnan(seen.numbers))
    if len(worded) * 2 > len(seen.numbers) and not words.says(name, words.AGE):
        texts = seen.texts(worded)
        results = (~mapped(texts, lambda text: words.says(text, _NO_RESULT), bool)).sum()
        if results > len(seen.numbers) - len(worded):
            prose = Kind.FACT not in seen.kinds and mapped(texts, len, int).mean() > _PROSE
            return [Column(name=name, test=name, holds="note" if prose else "word")]

    (units, codes), typed = seen.units()
    counts = np.bincount(codes[np.isfinite(seen.numbers)], minlength=len(units))
    found = sorted((-count, unit) for count, unit in zip(counts, units, strict=True) if count)
    ranked = [unit for _, unit in found]
    if len(stated := [unit for unit in ranked if unit]) == 1:
        ranked = stated
    measured = (seen.times > OF_VISIT).any() and not words.is_about_patient(name)
    statistics = dict.fromkeys(also if measured and Kind.VALUE in seen.kinds else ())
    columns = []
    for unit in ranked:
        own = name if unit == ranked[0] else f"{name} ({typed[unit] or 'no unit'})"
        latest = Column(name=own, test=name, holds="number", unit=typed[unit])
        columns.append(latest)
        columns += [
            latest.model_copy(update={"name": f"{own}_{s}", "statistic": s}) for s in statistics
        ]
    return columns


def fill_columns(
    columns: list[Column], tests: dict[str, Seen], count: int, planned: bool
) -> dict[str, np.ndarray]:
    """Each column's cell for each of `count` cases. It settles the fate of every value.

    `planned` says that the columns were planned from these very tests, and not by a recipe.
    """
    by_test = defaultdict(list)
    for column in columns:
        by_test[header_key(column.test)].append(column)
    filled = {column.name: _empty(column, count) for column in columns}
    for key, seen in tests.items():
        own = by_test[key]
        if own and own[0].holds != "number":
            _fill_texts(own[0], seen, filled[own[0].name])
        elif own or planned:
            _fill_numbers(own, seen, filled)
        seen.settle()
    return filled


def _empty(column: Column, count: int) -> np.ndarray:
    if column.holds != "number":
        return np.full(count, "", object)
    return np.full(count, 0.0 if column.statistic == "count" else np.nan)


def _fill_numbers(columns: list[Column], seen: Seen, filled: dict[str, np.ndarray]) -> None:
    (units, codes), _ = seen.units()
    seen.fates[np.isnan(seen.numbers)] = Fate.NO_NUMBER
    seen.fates[np.isinf(seen.numbers)] = Fate.DOUBTFUL
    planned = {unit_key(column.unit) for column in columns}
    for unit in planned:
        # A value with no unit has the test's, where the test has only one.
        fits = np.array([own == unit or (not own and len(planned) == 1) for own in units])
        rows = np.flatnonzero(fits[codes] & np.isfinite(seen.numbers))
        seen.fates[rows] = Fate.USED
        rows = _without_conflicts(seen, rows, seen.numbers[rows])
        cases, times, numbers = seen.cases[rows], seen.times[rows], seen.numbers[rows]
        if words.says(columns[0].test, words.AGE):
            numbers = _capped(numbers, columns[0].test, unit)
        for column in (column for column in columns if unit_key(column.unit) == unit):
            _summarise(column.statistic, cases, times, numbers, filled[column.name])


def _capped(ages: np.ndarray, name: str, unit: str) -> np.ndarray:
    stated = (n for own, n in _PER_YEAR.items() if unit == own or words.says(name, rf"\b{own}$"))
    per_year = next(stated, 1)
    return np.where(ages > (OLDEST - 1) * per_year, round(OLDEST * per_year), ages)


def _summarise(
    statistic: str, cases: np.ndarray, times: np.ndarray, numbers: np.ndarray, cells: np.ndarray
) -> None:
    if statistic == "count":  # exports that overlap repeat rows
        once = pd.DataFrame({"case": cases, "time": times, "number": numbers}).drop_duplicates()
        cells[:] = np.bincount(once["case"], minlength=len(cells))
    elif statistic in ("lowest", "highest"):
        (np.fmin if statistic == "lowest" else np.fmax).at(cells, cases, numbers)
    else:
        chosen = _latest(cases, times if statistic == "latest" else -times)
        cells[cases[chosen]] = numbers[chosen]


def _is_latest(cases: np.ndarray, times: np.ndarray) -> np.ndarray:
    latest = np.full(cases.max(initial=0) + 1, NONE)
    np.maximum.at(latest, cases, times)
    return times == latest[cases]


def _latest(cases: np.ndarray, times: np.ndarray) -> np.ndarray:
    """One row for each case. Of two at one time, the lower row stands, as a correction would."""
    rows = np.flatnonzero(_is_latest(cases, times))
    return rows[_is_latest(cases[rows], rows)]


def _without_conflicts(seen: Seen, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Nothing says which of two undated values is right, so neither is used."""
    cases, times = seen.cases[rows], seen.times[rows]
    if not (times <= OF_VISIT).any():
        return rows
    rivals = np.flatnonzero(_is_latest(cases, times) & (times <= OF_VISIT))
    kinds = pd.Series(values[rivals]).groupby(cases[rivals]).nunique()
    conflict = np.isin(cases, kinds.index[kinds > 1])
    seen.fates[rows[conflict]] = Fate.CONFLICT
    return rows[~conflict]


def _fill_texts(column: Column, seen: Seen, cells: np.ndarray) -> None:
    rows = np.arange(len(seen.cases))
    texts = mapped(seen.texts(rows), str if column.holds == "image" else as_note)
    seen.fates[:] = Fate.USED
    if column.holds == "note":
        order = np.argsort(seen.times, kind="stable")
        notes = pd.DataFrame({"case": seen.cases[order], "text": texts[order]}).drop_duplicates()
        joined = notes.groupby("case")["text"].agg("\n\n".join)
        cells[joined.index] = joined
        return
    if column.holds == "word":
        if words.says(column.test, words.SEX) and len(seen.parts) > 1:
            texts = np.array([_SEXES.get(fold(text), text) for text in texts], object)
        rows = _without_conflicts(seen, rows, mapped(from_texts(texts), fold))
    chosen = rows[_latest(seen.cases[rows], seen.times[rows])]
    cells[seen.cases[chosen]] = texts[chosen]
    if column.holds == "image":
        seen.fates[np.setdiff1d(rows, chosen)] = Fate.NOT_CHOSEN
