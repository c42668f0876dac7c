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
from hilum.tables.cells import as_text, quoted
from hilum.tables.timestamps import DAY, NONE, parse_timestamps
from hilum.tasks.label_cells import truth


def status_column(profile: TableProfile, free: list[str], long: bool) -> str | None:
    """From the cells. A column such as "cancelled" or "valid", with yes and no, also counts."""

    def holds_statuses(header: str) -> bool:
        sample = profile.samples[header]
        if _is_flag(header):
            return long and bool(sample) and all(truth(cell) is not None for cell in sample)
        stages = {results.stage_of(cell) for cell in sample}
        letters = {cell.upper() for cell in sample if len(cell) == 1}
        if letters and "F" not in letters:  # H, L and N are flags, and I and O are patients
            return False
        known = most(sample, lambda cell: results.stage_of(cell) is not None)
        if words.matches(header, results.STATUS_HEADER):
            of_result = long or words.matches(header, results.OF_RESULT)
            return of_result and (known or Stage.WITHDRAWN in stages or (long and not sample))
        if words.is_about_patient(header) or any(len(cell.split()) > 3 for cell in sample):
            return False
        if letters:
            return long and None not in stages and len(stages) > 1
        if Stage.FINAL in stages and len(stages - {None}) > 1:
            return known if long else None not in stages
        if long and stages == {Stage.FINAL}:  # the others may be too rare for the sample
            return most(sample, lambda cell: words.matches(cell, r"\b(final|verified)\b"))
        # An empty cell may stand for a final result.
        return long and Stage.WITHDRAWN in stages and None not in stages

    found = filter(holds_statuses, free)
    return min(found, key=lambda header: not words.matches(header, "result"), default=None)


def coded_status_column(
    profile: TableProfile, free: list[str], options: AssembleOptions
) -> str | None:
    """A status in a laboratory's own codes. Only the user can say which of them stand."""
    kept = {name.casefold() for name in options.keep}
    for header in free:
        cells = sorted(set(profile.samples[header]))
        named = all(words.matches(header, p) for p in (results.STATUS_HEADER, results.OF_RESULT))
        if named and len(cells) > 1 and not all(words.matches(c, results.FLAGS) for c in cells):
            if kept & {cell.casefold() for cell in cells}:
                return header
            raise HilumError(
                f"{profile.table.name}: {header!r} holds {quoted(cells, 8)}, and nothing says "
                "which results stand. Name each such status with --keep, or give "
                f"--ignore {header!r} if it is no status of the result."
            )
    return None


def _is_flag(header: str) -> bool:
    return words.matches(header, f"{results.WITHDRAWN}|{results.VALID_HEADER}")


def specimen_column(profile: TableProfile, free: list[str], long: bool) -> str | None:
    def by_header(header: str) -> bool:
        sample = profile.samples[header]
        few = len(set(sample)) * 2 <= len(sample) or not any(map(_has_digit, sample))
        return words.matches(header, results.SPECIMEN_HEADER) and few

    def by_cells(header: str) -> bool:
        sample = profile.samples[header]
        worded = [cell for cell in sample if any(map(str.isalpha, cell))]
        known = list(filter(results.is_specimen, worded))
        blood = any(not results.specimen_of(cell) for cell in known)
        # Blood may go without saying. A column that is always filled may name the tests.
        unsaid = any(map(results.is_fluid, known)) and not profile.filled(header).all()
        return long and bool(blood or unsaid) and len(known) >= 0.8 * len(sample)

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


def report_column(profile: TableProfile, dates: list[str], time: str, long: bool) -> str | None:
    """The last of the times that are named as a report's, or that come soon after `time`."""
    lags = {}
    for header in dates:
        delays = _delays(profile, header, time)
        lag = float(np.median(delays)) if len(delays) else 0
        soon = len(delays) and (delays >= 0).mean() >= 0.9 and lag <= (3 * DAY if long else DAY)
        # In a wide table, a date may be that of one column.
        own = not long and profile.companion(header, list(profile.samples), words.TIME_WORDS)
        if words.matches(header, words.REPORTED) or (soon and not own):
            lags[header] = lag
    return max(lags, key=lags.__getitem__, default=None)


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
    if _is_flag(header):
        withdraws = not words.matches(header, results.VALID_HEADER)
        return Stage.WITHDRAWN if truth(as_text(cell)) is withdraws else Stage.FINAL
    return Stage.FINAL if as_text(cell).casefold() in kept else results.stage_of(cell)
