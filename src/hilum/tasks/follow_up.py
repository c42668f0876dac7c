"""Reading who had the event and for how long each was followed."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from hilum.errors import HilumError
from hilum.tables.cells import as_text, counted, fold, mapped, quoted
from hilum.tables.headers import header_words
from hilum.tables.table import Table
from hilum.tasks.class_names import illness, named_class
from hilum.tasks.label_cells import one_spelling_of_yes_and_no, truth
from hilum.tasks.label_numbers import numbers_in, rank_correlation, rounded

MAX_INTERVALS = 12
EVENTS_PER_INTERVAL = 25
RELATIVE_CORRELATION = 0.8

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


def read_times(table: Table, header: str, notices: list[str]) -> tuple[np.ndarray, str | None]:
    times, unit = numbers_in(table, header, mapped(table.columns[header], as_text))
    for row in np.flatnonzero(times < 0)[:1]:
        raise HilumError(
            f"{table.where(header, row)}: a follow-up time cannot be {times[row]:g}. Correct it, "
            "or empty the cell if it is not known."
        )
    if missing := int(np.isnan(times).sum()):
        notices.append(f"{header!r} gives no follow-up time in {counted(missing, 'row')}.")
    return times, unit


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


def is_relative(times: np.ndarray, values: np.ndarray) -> bool:
    """Whether a column is the follow-up in another unit, or another time within the follow-up.

    A length of stay, or the time to another event, ends at the latest when the follow-up does, and
    often exactly then. A measurement at the start does neither.
    """
    if abs(rank_correlation(times, values)) >= RELATIVE_CORRELATION:
        return True
    both = ~np.isnan(times + values)
    times, values = times[both], values[both]
    ends_with_it = np.unique(values[np.isclose(values, times)])
    # Small scores also lie below the follow-up, but no more often than chance has it.
    later_by_chance = np.searchsorted(np.sort(times), values).sum() / max(len(times), 1)
    later = (values > times + 1e-9).sum()
    return len(ends_with_it) >= 5 and later <= 0.05 * later_by_chance and later_by_chance >= 10
