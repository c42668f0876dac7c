"""The columns that qualify a row's value: status, specimen, time of report, numeric twin."""

import re
from collections.abc import Callable

import numpy as np

from hilum.assembly import results, words
from hilum.assembly.options import AssembleOptions
from hilum.assembly.profile import TableProfile
from hilum.assembly.records import Stage
from hilum.cohort.guess import most
from hilum.errors import HilumError
from hilum.tables.cells import as_text
from hilum.tables.timestamps import DAY, NONE, parse_timestamps
from hilum.tasks.label_cells import truth


def status_column(profile: TableProfile, free: list[str], long: bool) -> str | None:
    """From the cells. A column such as "cancelled", with yes and no, also counts."""

    def holds_statuses(header: str) -> bool:
        sample = profile.samples[header]
        if is_flag(header):
            return long and bool(sample) and all(truth(cell) is not None for cell in sample)
        stages = {results.stage_of(cell) for cell in sample}
        letters = {cell.upper() for cell in sample if len(cell) == 1}
        if letters and "F" not in letters:  # H, L and N are flags, and I and O are patients
            return False
        if words.matches(header, results.STATUS_HEADER):
            known = most(sample, lambda cell: results.stage_of(cell) is not None)
            of_result = long or words.matches(header, r"^(result|lab|report|order|status$)|状态")
            return of_result and (known or Stage.WITHDRAWN in stages or (long and not sample))
        spelled = all(len(cell) > 1 and len(cell.split()) < 4 for cell in sample)
        return spelled and Stage.FINAL in stages and len(stages - {None}) > 1 and None not in stages

    found = filter(holds_statuses, free)
    return min(found, key=lambda header: not words.matches(header, "result"), default=None)


def is_flag(header: str) -> bool:
    return words.matches(header, results.WITHDRAWN)


def specimen_column(profile: TableProfile, free: list[str], long: bool) -> str | None:
    def by_header(header: str) -> bool:
        sample = profile.samples[header]
        few = len(set(sample)) * 2 <= len(sample) or not any(map(_has_digit, sample))
        return words.matches(header, results.SPECIMEN_HEADER) and few

    def by_cells(header: str) -> bool:
        sample = profile.samples[header]
        blood = any(not results.specimen_of(cell) and cell.isalpha() for cell in sample)
        return long and blood and sum(map(results.is_specimen, sample)) >= 0.9 * len(sample)

    tests: tuple[Callable[[str], bool], ...] = (by_header, by_cells)
    if not long:  # beside one test's column, the specimen may be that test's result
        tests = (lambda h: by_header(h) and most(profile.samples[h], results.is_specimen),)
    return next((header for test in tests for header in free if test(header)), None)


def _has_digit(cell: str) -> bool:
    return any(map(str.isdigit, cell))


def numeric_twin(profile: TableProfile, free: list[str], options: AssembleOptions) -> str | None:
    """A second column of results, such as "valuenum" beside "value"."""
    patterns = words.VALUES[1:2] if profile.first(*options.value) else words.VALUES[1:3]
    return words.best_match((h for h in free if words.matches(h, "val|result")), patterns)


def follows(profile: TableProfile, later: str, earlier: str) -> bool:
    """Whether one column's times come soon after another's, as a report's do."""
    delays = _delays(profile, later, earlier)
    return bool(len(delays) and (delays >= 0).mean() >= 0.9 and np.median(delays) <= 3 * DAY)


def is_years_before(profile: TableProfile, earlier: str, later: str) -> bool:
    """As a date of birth is before an admission."""
    delays = _delays(profile, later, earlier)
    return bool(len(delays) and np.median(delays) > 2 * 365 * DAY)


def spans_a_lifetime(profile: TableProfile, header: str) -> bool:
    """Whether days under a header that says nothing are spread as dates of birth are."""
    years = [re.search(r"(?:19|20)\d\d", cell) for cell in profile.samples[header]]
    found = [int(year[0]) for year in years if year]
    vague = not words.matches(header, f"{words.TIME_WORDS}|{words.TAKEN}")
    return vague and bool(found) and min(found) < 1985 and max(found) - min(found) > 10


def _delays(profile: TableProfile, later: str, earlier: str) -> np.ndarray:
    columns = profile.table.columns
    try:
        first, second = (parse_timestamps(columns[h][:2000]).local for h in (earlier, later))
    except HilumError:  # the order of day and month is unclear, and is asked for later
        return np.empty(0)
    delays: np.ndarray = (second - first)[(first != NONE) & (second != NONE)]
    return delays


def read_stage(cell: str, header: str, kept: set[str]) -> Stage | None:
    if is_flag(header):
        return Stage.WITHDRAWN if truth(as_text(cell)) else Stage.FINAL
    return Stage.FINAL if as_text(cell).casefold() in kept else results.stage_of(cell)
