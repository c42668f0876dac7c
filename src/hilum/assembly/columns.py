"""Planning and filling the case table's columns from the values visible to each case."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import BaseModel

from hilum.assembly import words
from hilum.assembly.options import Statistic
from hilum.assembly.records import Kind, Status
from hilum.assembly.visible import OF_VISIT, VisibleValues, unit_key
from hilum.tables.cells import as_note, fold, from_texts, mapped
from hilum.tables.headers import header_key
from hilum.tables.timestamps import NONE

AGE_CAP = 90

_NO_RESULT = (
    r"^(pending|cancell?ed|error|qns|tnp|nd|not (done|performed|available))$|^see\b"
    r"|\b(h[ae]+moly[sz]|clotted|insufficient)|溶血|未[做查测检]$|待[查报]|凝固|标本"
)
_SEXES = dict.fromkeys(("m", "male", "man", "男", "男性"), "M")
_SEXES |= dict.fromkeys(("f", "female", "woman", "女", "女性"), "F")
_PER_YEAR = {"days": 365.25, "d": 365.25, "weeks": 52.18, "months": 12}
_NOTE_LENGTH = 40
"""Texts longer than this, on average, are notes."""


class OutputColumn(BaseModel, extra="forbid", frozen=True):
    """One column of the case table, as a recipe stores it."""

    name: str
    test: str
    holds: Literal["image", "note", "word", "number"]
    unit: str = ""
    statistic: Statistic | Literal["latest"] = "latest"


def plan_columns(
    tests: dict[str, VisibleValues], also: tuple[Statistic, ...], reserved: Iterable[str]
) -> list[OutputColumn]:
    """The columns, decided only by values that some case may see."""

    def place(column: OutputColumn) -> tuple[int, str]:
        leading = column.test == "view" or words.is_about_patient(column.test)
        return 0 if leading else {"image": 1, "note": 2}.get(column.holds, 3), fold(column.test)

    planned = sorted((c for test in tests.values() for c in _columns_of(test, also)), key=place)
    taken = Counter(map(header_key, reserved))
    for position, column in enumerate(planned):
        taken[header_key(column.name)] += 1
        if (count := taken[header_key(column.name)]) > 1:
            planned[position] = column.model_copy(update={"name": f"{column.name} ({count})"})
    return planned


def _columns_of(visible: VisibleValues, also: tuple[Statistic, ...]) -> list[OutputColumn]:
    name = visible.name()
    if visible.kinds & {Kind.IMAGE, Kind.NOTE}:
        is_image = Kind.IMAGE in visible.kinds
        return [OutputColumn(name=name, test=name, holds="image" if is_image else "note")]
    textual = np.flatnonzero(np.isnan(visible.numbers))
    if len(textual) * 2 > len(visible.numbers) and not words.matches(name, words.AGE):
        texts = visible.texts(textual)
        results = (~mapped(texts, lambda text: words.matches(text, _NO_RESULT), bool)).sum()
        if results > len(visible.numbers) - len(textual):
            prose = Kind.FACT not in visible.kinds and mapped(texts, len, int).mean() > _NOTE_LENGTH
            return [OutputColumn(name=name, test=name, holds="note" if prose else "word")]

    (units, codes), typed = visible.units()
    counts = np.bincount(codes[np.isfinite(visible.numbers)], minlength=len(units))
    found = sorted((-count, unit) for count, unit in zip(counts, units, strict=True) if count)
    ranked = [unit for _, unit in found]
    if len(stated := [unit for unit in ranked if unit]) == 1:
        ranked = stated
    measured = (visible.times > OF_VISIT).any() and not words.is_about_patient(name)
    statistics = dict.fromkeys(also if measured and Kind.VALUE in visible.kinds else ())
    columns = []
    for unit in ranked:
        own = name if unit == ranked[0] else f"{name} ({typed[unit] or 'no unit'})"
        make = partial(OutputColumn, test=name, holds="number", unit=typed[unit])
        columns += [make(name=own), *(make(name=f"{own}_{s}", statistic=s) for s in statistics)]
    return columns


def fill_columns(
    columns: list[OutputColumn], tests: dict[str, VisibleValues], count: int, planned: bool
) -> dict[str, np.ndarray]:
    """Each column's cell for each of `count` cases. It sets every value's status.

    `planned` says that the columns were planned from `tests`, rather than loaded from a recipe.
    """
    by_test = defaultdict(list)
    for column in columns:
        by_test[header_key(column.test)].append(column)
    filled = {column.name: _empty(column, count) for column in columns}
    for key, visible in tests.items():
        own = by_test[key]
        if own and own[0].holds != "number":
            _fill_texts(own[0], visible, filled[own[0].name])
        elif own or planned:
            _fill_numbers(own, visible, filled)
        visible.mark_sources()
    return filled


def _empty(column: OutputColumn, count: int) -> np.ndarray:
    if column.holds != "number":
        return np.full(count, "", object)
    return np.full(count, 0.0 if column.statistic == "count" else np.nan)


def _fill_numbers(
    columns: list[OutputColumn], visible: VisibleValues, filled: dict[str, np.ndarray]
) -> None:
    (units, codes), _ = visible.units()
    visible.statuses[np.isnan(visible.numbers)] = Status.NO_NUMBER
    visible.statuses[np.isinf(visible.numbers)] = Status.DOUBTFUL
    planned = {unit_key(column.unit) for column in columns}
    for unit in planned:
        # A value with no unit has the test's, where the test has only one.
        fits = np.array([own == unit or (not own and len(planned) == 1) for own in units])
        rows = np.flatnonzero(fits[codes] & np.isfinite(visible.numbers))
        visible.statuses[rows] = Status.USED
        rows = _without_conflicts(visible, rows, visible.numbers[rows])
        cases, times, numbers = visible.cases[rows], visible.times[rows], visible.numbers[rows]
        if words.matches(columns[0].test, words.AGE):
            numbers = _capped(numbers, columns[0].test, unit)
        for column in (column for column in columns if unit_key(column.unit) == unit):
            _summarise(column.statistic, cases, times, numbers, filled[column.name])


def _capped(ages: np.ndarray, name: str, unit: str) -> np.ndarray:
    stated = (n for own, n in _PER_YEAR.items() if unit == own or words.matches(name, rf"\b{own}$"))
    per_year = next(stated, 1)
    return np.where(ages > (AGE_CAP - 1) * per_year, round(AGE_CAP * per_year), ages)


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
    """One row for each case. Of two at one time, the later row wins: it may be a correction."""
    rows = np.flatnonzero(_is_latest(cases, times))
    return rows[_is_latest(cases[rows], rows)]


def _without_conflicts(visible: VisibleValues, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Nothing says which of two undated values is right, so neither is used."""
    cases, times = visible.cases[rows], visible.times[rows]
    if not (times <= OF_VISIT).any():
        return rows
    rivals = np.flatnonzero(_is_latest(cases, times) & (times <= OF_VISIT))
    kinds = pd.Series(values[rivals]).groupby(cases[rivals]).nunique()
    conflict = np.isin(cases, kinds.index[kinds > 1])
    visible.statuses[rows[conflict]] = Status.CONFLICT
    return rows[~conflict]


def _fill_texts(column: OutputColumn, visible: VisibleValues, cells: np.ndarray) -> None:
    rows = np.arange(len(visible.cases))
    texts = mapped(visible.texts(rows), str if column.holds == "image" else as_note)
    visible.statuses[:] = Status.USED
    if column.holds == "note":
        order = np.argsort(visible.times, kind="stable")
        notes = pd.DataFrame({"case": visible.cases[order], "text": texts[order]}).drop_duplicates()
        joined = notes.groupby("case")["text"].agg("\n\n".join)
        cells[joined.index] = joined
        return
    if column.holds == "word":
        if words.matches(column.test, words.SEX) and len(visible.parts) > 1:
            texts = np.array([_SEXES.get(fold(text), text) for text in texts], object)
        rows = _without_conflicts(visible, rows, mapped(from_texts(texts), fold))
    chosen = rows[_latest(visible.cases[rows], visible.times[rows])]
    cells[visible.cases[chosen]] = texts[chosen]
    if column.holds == "image":
        visible.statuses[np.setdiff1d(rows, chosen)] = Status.NOT_CHOSEN
