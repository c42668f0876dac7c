"""The values known at each case's index time. Only this module filters inputs by time."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import pyarrow as pa

from hilum.assembly.cases import NO_PATIENT, Cases, Pairs
from hilum.assembly.options import AssembleOptions, microseconds
from hilum.assembly.records import Categorical, Kind, RecordSet, Status, Values
from hilum.tables.cells import Cells, fold
from hilum.tables.headers import header_key
from hilum.tables.timestamps import NONE
from hilum.tables.units import read_unit

# Placeholder times of undated values, in rising precedence. Any dated value is later, and wins.
DERIVED, UNDATED, OF_VISIT = NONE + 1, NONE + 2, NONE + 3


def unit_key(unit: str) -> str:
    """One spelling for all ways to type a unit."""
    return read_unit(unit) or fold(unit)


@dataclass(frozen=True)
class MatchedValues:
    """Values of one test from one source, each with a case that may see it."""

    source: RecordSet
    values: Values
    pairs: Pairs
    times: np.ndarray
    numbers: np.ndarray


class VisibleValues:
    """All values of one test that are visible to some case."""

    def __init__(self, parts: list[MatchedValues]) -> None:
        self.parts = parts
        self.kinds = {part.values.kind for part in parts}
        self.cases = np.concatenate([part.pairs.cases for part in parts])
        self.times = np.concatenate([part.times for part in parts])
        self.numbers = np.concatenate([part.numbers for part in parts])
        self.statuses = np.full(len(self.cases), Status.NOT_IN_RECIPE, np.uint8)

    def name(self) -> str:
        """The test's name as its earliest value spells it, so later records cannot change it."""
        part = min(self.parts, key=lambda part: part.times.min())
        tests = part.values.tests
        return tests.names[tests.codes[part.pairs.values[part.times.argmin()]]]

    def is_unchecked(self) -> bool:
        """Whether some value is undated, and is not from the case's own image."""
        return any(
            (part.times == UNDATED).any()
            or (part.source.noun == "row" and part.values.stamps is None)
            for part in self.parts
        )

    def texts(self, rows: np.ndarray) -> Cells:
        texts = (part.values.texts.take(part.pairs.values) for part in self.parts)
        chunks = [chunk for cells in texts for chunk in cells.cast(pa.large_string()).chunks]
        return pa.chunked_array(chunks, pa.large_string()).take(rows).fill_null("")

    def units(self) -> tuple[Categorical, dict[str, str]]:
        """Each value's unit in one spelling, and how that was first typed."""
        typed: dict[str, str] = {}
        codes = []
        for part in self.parts:
            names, own = part.values.units.take(part.pairs.values)
            positions = np.zeros(len(names), np.int32)
            for code in pd.unique(own):
                unit = unit_key(names[code])
                typed.setdefault(unit, names[code])
                positions[code] = list(typed).index(unit)
            codes.append(positions[own])
        return Categorical(list(typed), np.concatenate(codes)), typed

    def mark_sources(self) -> None:
        """Copy `statuses` to the sources' records."""
        ends = np.cumsum([len(part.times) for part in self.parts])
        for part, statuses in zip(self.parts, np.split(self.statuses, ends[:-1]), strict=True):
            records = part.values.records[part.pairs.values]
            part.source.mark(records, statuses, part.values.incidental)
            unread = (statuses != Status.USED) & (statuses <= Status.CONFLICT)
            part.source.note_unread(records[unread], self.name() if unread.any() else "")


def visible_values(
    sources: list[RecordSet], cases: Cases, options: AssembleOptions
) -> dict[str, VisibleValues]:
    """By test, whatever its letter case and spaces. Values that no case may see are marked."""
    ignored = set(map(header_key, options.ignore))
    parts: dict[str, list[MatchedValues]] = {}
    for source in sources:
        for values in source.values:
            if values.kind in (Kind.OUTCOME, Kind.FOLLOW_UP) or not len(values.records):
                continue
            whole = _match(source, values, cases, options)
            for key, part in _by_test(whole):
                if values.kind == Kind.INDEX or key in ignored:
                    status = Status.USED if values.kind == Kind.INDEX else Status.NOT_WANTED
                    source.mark(values.records[part.pairs.values], status, values.incidental)
                else:
                    parts.setdefault(key, []).append(part)
    return {key: VisibleValues(members) for key, members in parts.items()}


def _match(
    source: RecordSet, values: Values, cases: Cases, options: AssembleOptions
) -> MatchedValues:
    owners = cases.owners(source, values)
    stamps, numbers = values.stamps, values.numbers
    if stamps is None or values.kind in (Kind.INDEX, Kind.BIRTH):
        pairs = cases.of_patients(owners, values.visits)
        times = np.full(len(owners), DERIVED if values.kind == Kind.BIRTH else UNDATED)
        if values.visits is not None and values.kind != Kind.BIRTH:
            times[values.visits != NONE] = OF_VISIT
    else:
        pairs, times = _in_window(source, values, owners, cases, options)
    left_out = ~cases.kept[pairs.cases]
    source.mark(values.records[pairs.values[left_out]], Status.CASE_LEFT_OUT, values.incidental)
    pairs = pairs.where(~left_out)
    if values.kind == Kind.BIRTH and stamps is not None:
        ages = _ages(stamps.local[pairs.values], cases, pairs.cases)
        pairs = pairs.where(~np.isnan(ages))
        return MatchedValues(source, values, pairs, times[pairs.values], ages[~np.isnan(ages)])
    return MatchedValues(source, values, pairs, times[pairs.values], numbers[pairs.values])


def _in_window(
    source: RecordSet, values: Values, owners: np.ndarray, cases: Cases, options: AssembleOptions
) -> tuple[Pairs, np.ndarray]:
    assert values.stamps is not None
    window = options.history if values.kind == Kind.CONDITION else None
    times = known = cases.on_axis(values.stamps, owners, source.name)
    if values.known is not None:
        reported = cases.on_axis(values.known, owners, source.name)
        times = np.where(values.stamps.blank, reported, times)
        times[(reported == NONE) & ~values.known.blank] = NONE
        known = np.maximum(times, reported)
    pairs, statuses = cases.within(owners, known, times + microseconds(window or options.window))
    statuses[times == NONE] = Status.NO_TIME
    pairs = pairs.where(times[pairs.values] != NONE)
    unseen = owners != NO_PATIENT
    unseen[pairs.values] = False
    source.mark(values.records[unseen], statuses[unseen], values.incidental)
    return pairs, times


def _ages(births: np.ndarray, cases: Cases, chosen: np.ndarray) -> np.ndarray:
    """In whole years, on the day of each case."""
    days = cases.axis.local(cases.times[chosen], cases.offsets[chosen])
    born, then = (pd.DatetimeIndex(times.astype("M8[us]")) for times in (births, days))
    before_birthday = then.month * 100 + then.day < born.month * 100 + born.day
    ages = np.array(then.year - born.year - before_birthday, float)
    # A year of birth with two digits may have been put in the wrong century.
    return np.where(ages < -1, ages + 100, np.where(ages < 0, np.nan, ages))


def _by_test(whole: MatchedValues) -> Iterator[tuple[str, MatchedValues]]:
    names, codes = whole.values.tests.take(whole.pairs.values)
    # A stable sort of small integers takes linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    for name, rows in zip(names, np.split(order, ends[:-1]), strict=True):
        if len(rows):
            pairs = Pairs(whole.pairs.values[rows], whole.pairs.cases[rows])
            times, numbers = whole.times[rows], whole.numbers[rows]
            yield header_key(name), replace(whole, pairs=pairs, times=times, numbers=numbers)
