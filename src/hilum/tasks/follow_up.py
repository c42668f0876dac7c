"""Reading who had the event and for how long each was followed."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.privacy import MIN_PATIENTS, count_patients
from hilum.stats.censoring import event_by
from hilum.tables.cells import counted, fold, quoted
from hilum.tables.headers import header_words
from hilum.tables.numbers import parse_number
from hilum.tables.table import Table
from hilum.tasks.class_names import illness, named_class
from hilum.tasks.label_cells import BLANK, label_cells, one_spelling_of_yes_and_no, truth
from hilum.tasks.label_numbers import numbers_in, rounded

MAX_INTERVALS = 12
EVENTS_PER_INTERVAL = 25

_REVERSED = re.compile(r"\b(cens\w*|cnsr|alive|living|surviv(ed|or)|free)\b")
"""Under such a header, 1 may mean that the event did not happen."""


def event_names(cells: np.ndarray, header: str, positive: str | None) -> list[str]:
    """The label that means the event, and then the others. It asks rather than guesses."""
    names = sorted(set(one_spelling_of_yes_and_no(cells, header, [])) - {""})
    if positive is not None:
        event = named_class(positive, names, "--positive")
        return [event, *(name for name in names if name != event)]
    ill = [name for name in names if illness(name) > 0]
    rest = [name for name in names if name not in ill]
    # 1 beside 2 is the coding of R's survival package, where 2 is the event.
    plain = len(ill) == 1 and all(illness(name) < 0 for name in rest)
    if plain and not (truth(ill[0]) and _REVERSED.search(header_words(header))):
        return ill + rest
    raise HilumError(
        f"{header!r} holds {quoted(names, 6) or 'no labels'}, which leaves open what means the "
        "event. Name it with --positive; every other label then counts as censored."
    )


def read_events(
    table: Table, header: str, cells: np.ndarray, event: str, censored: Sequence[str]
) -> np.ndarray:
    """1, 0, or NaN where unknown."""
    meaning: dict[object, float] = {fold(name): 0 for name in censored} | {fold(event): 1}
    if truth(event) is not None and all(truth(name) is not None for name in censored):
        meaning |= {truth(event): 1, not truth(event): 0}
    codes, names = pd.factorize(cells)
    found = [meaning.get(fold(name), meaning.get(truth(name), np.nan)) for name in names]
    if strange := [
        name for name, each in zip(names, found, strict=True) if name and np.isnan(each)
    ]:
        raise HilumError(
            f"{table.where(header, int(np.argmax(cells == strange[0])))}: {quoted(strange)} is "
            f"neither the event ({event!r}) nor censoring. Give --label-as FROM=TO for each."
        )
    return np.array(found)[codes]


def read_times(
    table: Table, header: str, label_as: Mapping[str, str]
) -> tuple[np.ndarray, str | None]:
    # Blanks and small numbers in --label-as are about the events. The rest may be codes here.
    codes = {
        old: new
        for old, new in label_as.items()
        if (number := parse_number(old)) and not 0 <= np.nan_to_num(number.value) < 9
    }
    times, unit = numbers_in(table, header, label_cells(table, header, (), codes, []), codes)
    for row in np.flatnonzero(times < 0)[:1]:
        raise HilumError(
            f"{table.where(header, row)}: a follow-up time cannot be {times[row]:g}. Correct it, "
            "or empty the cell if it is not known."
        )
    return times, unit


def check_gaps(
    table: Table,
    headers: Sequence[str],
    times: np.ndarray,
    events: np.ndarray,
    label_as: Mapping[str, str],
    notices: list[str],
) -> None:
    """Stops where empty cells would take away the censored cases, and so raise every risk."""
    untimed = np.isnan(times)
    censored, happened = untimed[events == 0], untimed[events == 1]
    among_events = happened.mean() if len(happened) else 0
    if censored.sum() >= MIN_PATIENTS and censored.mean() > among_events + 0.5:
        raise HilumError(
            f"{table.name}: {headers[1]!r} is empty in {counted(int(censored.sum()), 'row')} "
            "without the event. Give each the time until which it was followed."
        )
    blank = (np.isnan(events) & ~untimed & table.columns[headers[0]].is_null().to_numpy()).sum()
    if not len(censored) and blank >= MIN_PATIENTS and BLANK not in map(fold, label_as):
        raise HilumError(
            f"{table.name}: {headers[0]!r} marks only the event, and is empty in "
            f"{counted(int(blank), 'row')}. Give --label-as {BLANK}=0 if those were censored, or "
            f"{BLANK}=unknown."
        )
    if missing := int(untimed.sum()):
        notices.append(f"{headers[1]!r} gives no follow-up time in {counted(missing, 'row')}.")


def check_horizon(
    horizon: float, header: str, times: np.ndarray, events: np.ndarray, groups: np.ndarray
) -> None:
    had, free = (count_patients(groups[event_by(horizon, times, events) == k]) for k in (1, 0))
    if min(had, free) < MIN_PATIENTS:
        raise HilumError(
            f"At --horizon {horizon:g}, {had} patients have had the event and {free} are known to "
            f"be free of it; {MIN_PATIENTS} of each are needed. The horizon is in the unit of "
            f"{header!r}, whose median is {np.nanmedian(times):g}."
        )


def usual_horizon(times: np.ndarray, events: np.ndarray) -> float:
    """The median time to the event, rounded. Where that is 0, the next time that there is."""
    median = np.median(times[events]) or min(times[times > 0], default=1)
    return float(rounded(np.array([median]), 1)[0])


def interval_edges(
    event_times: np.ndarray, patients: int, horizons: Sequence[float]
) -> tuple[float, ...]:
    count = int(np.clip(patients // EVENTS_PER_INTERVAL, 2, MAX_INTERVALS))
    # The last few events would make the last edge one patient's time.
    levels = np.arange(1, count + 1) / count * (1 - min(5 / patients, 0.25))
    edges = rounded(np.quantile(event_times, levels))
    for horizon in horizons:
        nearest = np.abs(edges - horizon).argmin()
        between = (event_times - horizon) * (event_times - edges[nearest]) <= 0
        if between.mean() < 0.5 / count and edges[nearest] not in horizons:
            edges[nearest] = horizon
    return tuple(np.unique([*edges, *horizons]).tolist())


def ticks(end: float) -> np.ndarray:
    """Round times from 0 to about `end`, for the numbers at risk."""
    step = rounded(np.array([end / 5]), 1)[0] or 1
    return np.arange(max(round(end / step), 1) + 1) * step
