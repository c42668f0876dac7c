"""The values that each case may see. This is the one place where time decides what is an input."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from hilum.assembly.cases import NO_PATIENT, Cases, Pairs
from hilum.assembly.options import AssembleOptions, microseconds
from hilum.assembly.records import Coded, Fate, Kind, Source, Values
from hilum.tables.cells import Cells, fold
from hilum.tables.headers import header_key
from hilum.tables.timestamps import NONE
from hilum.tables.units import read_unit

# What stands for the time of an undated value. A dated one comes after them all, and so wins.
WORKED_OUT, UNDATED, OF_VISIT = NONE + 1, NONE + 2, NONE + 3


def unit_key(unit: str) -> str:
    """One spelling for all ways to type a unit."""
    return read_unit(unit) or fold(unit)


@dataclass(frozen=True)
class Part:
    """Values of one test from one source, each with a case that may see it."""

    source: Source
    values: Values
    pairs: Pairs
    times: np.ndarray
    numbers: np.ndarray


class Seen:
    """All that the cases may see of one test."""

    def __init__(self, parts: list[Part]) -> None:
        self.parts = parts
        self.kinds = {part.values.kind for part in parts}
        self.cases = np.concatenate([part.pairs.cases for part in parts])
        self.times = np.concatenate([part.times for part in parts])
        self.numbers = np.concatenate([part.numbers for part in parts])
        self.fates = np.full(len(self.cases), Fate.NOT_IN_RECIPE, np.uint8)

    def name(self) -> str:
        """As its earliest value spells it, which later records cannot change."""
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

    def units(self) -> tuple[Coded, dict[str, str]]:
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
        return Coded(list(typed), np.concatenate(codes)), typed

    def settle(self) -> None:
        """Tell each source the `fates` of its values."""
        ends = np.cumsum([len(part.times) for part in self.parts])
        for part, fates in zip(self.parts, np.split(self.fates, ends[:-1]), strict=True):
            records = part.values.records[part.pairs.values]
            part.source.mark(records, fates, part.values.incidental)
            unread = (fates != Fate.USED) & (fates <= Fate.CONFLICT)
            part.source.note_unread(records[unread], self.name() if unread.any() else "")


def visible_values(
    sources: list[Source], cases: Cases, options: AssembleOptions
) -> dict[str, Seen]:
    """By test, whatever its letter case and spaces. Values that no case may see are marked."""
    ignored = set(map(header_key, options.ignore))
    parts: dict[str, list[Part]] = {}
    for source in sources:
        for values in source.values:
            if values.kind == Kind.OUTCOME or not len(values.records):
                continue
            whole = _match(source, values, cases, options)
            for key, part in _by_test(whole):
                if values.kind == Kind.INDEX or key in ignored:
                    fate = Fate.USED if values.kind == Kind.INDEX else Fate.NOT_WANTED
                    source.mark(values.records[part.pairs.values], fate, values.incidental)
                else:
                    parts.setdefault(key, []).append(part)
    return {key: Seen(members) for key, members in parts.items()}


def _match(source: Source, values: Values, cases: Cases, options: AssembleOptions) -> Part:
    owners = cases.owners(source, values)
    stamps, numbers = values.stamps, values.numbers
    if stamps is None or values.kind in (Kind.INDEX, Kind.BIRTH):
        pairs = cases.of_patients(owners, values.visits)
        times = np.full(len(owners), WORKED_OUT if values.kind == Kind.BIRTH else UNDATED)
        if values.visits is not None and values.kind != Kind.BIRTH:
            times[values.visits != NONE] = OF_VISIT
    else:
        pairs, times = _in_window(source, values, owners, cases, options)
    left_out = ~cases.kept[pairs.cases]
    source.mark(values.records[pairs.values[left_out]], Fate.CASE_LEFT_OUT, values.incidental)
    pairs = pairs.where(~left_out)
    if values.kind == Kind.BIRTH and stamps is not None:
        ages = _ages(stamps.local[pairs.values], cases, pairs.cases)
        pairs = pairs.where(~np.isnan(ages))
        return Part(source, values, pairs, times[pairs.values], ages[~np.isnan(ages)])
    return Part(source, values, pairs, times[pairs.values], numbers[pairs.values])


def _in_window(
    source: Source, values: Values, owners: np.ndarray, cases: Cases, options: AssembleOptions
) -> tuple[Pairs, np.ndarray]:
    assert values.stamps is not None
    window = options.history if values.kind == Kind.CONDITION else None
    times = known = cases.on_axis(values.stamps, owners, source.name)
    if values.known is not None:
        reported = cases.on_axis(values.known, owners, source.name)
        times = np.where(values.stamps.blank, reported, times)
        times[(reported == NONE) & ~values.known.blank] = NONE
        known = np.maximum(times, reported)
    pairs, fates = cases.within(owners, known, times + microseconds(window or options.window))
    fates[times == NONE] = Fate.NO_TIME
    pairs = pairs.where(times[pairs.values] != NONE)
    unseen = owners != NO_PATIENT
    unseen[pairs.values] = False
    source.mark(values.records[unseen], fates[unseen], values.incidental)
    return pairs, times


def _ages(births: np.ndarray, cases: Cases, chosen: np.ndarray) -> np.ndarray:
    """In whole years, on the day of each case."""
    days = cases.clock.local(cases.times[chosen], cases.offsets[chosen])
    born, then = (pd.DatetimeIndex(times.astype("M8[us]")) for times in (births, days))
    before_birthday = then.month * 100 + then.day < born.month * 100 + born.day
    ages = np.array(then.year - born.year - before_birthday, float)
    # A year of birth with two digits may have been put in the wrong century.
    return np.where(ages < -1, ages + 100, np.where(ages < 0, np.nan, ages))


def _by_test(whole: Part) -> Iterator[tuple[str, Part]]:
    names, codes = whole.values.tests.take(whole.pairs.values)
    # A stable sort of small integers takes linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(names))), kind="stable")
    ends = np.cumsum(np.bincount(codes, minlength=len(names)))
    for name, rows in zip(names, np.split(order, ends[:-1]), strict=True):
        if len(rows):
            pairs = Pairs(whole.pairs.values[rows], whole.pairs.cases[rows])
            yield (
                header_key(name),
                Part(whole.source, whole.values, pairs, whole.times[rows], whole.numbers[rows]),
            )
