"""Which column names the hospital, by its header or by its cells."""

import re

import numpy as np
import pandas as pd

from hilum.cohort import headers
from hilum.cohort.guess import sample_of
from hilum.tables.cells import as_category, commonest_spellings, distinct, fold, mapped, quoted
from hilum.tables.headers import header_words
from hilum.tables.table import Table

_MOST_SITES = 60
_MOST_ROWS = 5000
_FEWEST_ROWS = 20
_PLACE = re.compile(
    r"\b(hospital|hosp|clinic|cent(er|re|ro)|site|infirmary|hopital|ospedale)(\b|(?=\d))"
    r"|klinik|krankenhaus|ziekenhuis|spital|医院|病院"
)
_NOT_A_PLACE = re.compile(r"\b(in|out|from|to|of|other|acquired|referral|transfer|home|ward)\b")


def find_site_column(table: Table, taken: set[str]) -> str | None:
    named = [header for header in table.columns if headers.is_site(header) and header not in taken]
    varied = [header for header in named if len(distinct(table.columns[header])[0]) > 1]
    vague = ("location", "source", "dataset")
    return min(varied or named, key=lambda header: fold(header).endswith(vague), default=None)


def site_in_cells(table: Table, taken: set[str], ids: np.ndarray, notices: list[str]) -> str | None:
    """A column of a few values that name hospitals, begin the ids, or have labs of their own."""
    if len(table) > _MOST_ROWS:
        spread = np.arange(len(table)) % -(-len(table) // _MOST_ROWS) == 0
        table, ids = table.filter(spread), ids[spread]
    filled = np.stack([cells.is_valid().to_numpy() for cells in table.columns.values()], axis=1)
    prefixes = [re.match(r"[^\W\d_]*(\d+(?=[-_/]))?", id_.casefold())[0] for id_ in ids]  # type: ignore[index]
    series = pd.factorize(np.array(prefixes, object))[0]
    found = []
    for place, (header, cells) in enumerate(table.columns.items()):
        if header in taken or cells.null_count * 5 > len(table):
            continue
        if len(cells.unique()) > min(_MOST_SITES, len(table) / 5):
            continue
        levels, names = pd.factorize(mapped(cells, lambda cell: as_category(cell) or None))
        if len(names) < 2 or set(names) <= {"m", "f", "male", "female"}:
            continue
        if _name_places(names):
            found.append((2, header, "its values name hospitals"))
        elif _same_division(levels, series) and _abbreviate(names, levels, prefixes):
            found.append((1, header, "the patient ids begin with it"))
        elif _own_columns(levels, np.delete(filled, place, axis=1)):
            found.append((0, header, "each of its values has other columns filled"))
    if not found:
        return None
    _, header, why = max(found, key=lambda each: each[0])
    examples = quoted(sample_of(table.columns[header]), 2)
    notices.append(
        f"{header!r} is taken as the site ({examples}): {why}. If it is not, give --site or --keep."
    )
    return header


def _name_places(names: np.ndarray) -> bool:
    words = [header_words(name) for name in names]
    places = [
        _PLACE.search(each) and not _PLACE.fullmatch(each) and len(each.split()) <= 8
        for each in words
        if not _NOT_A_PLACE.match(each) and "acquired" not in each
    ]
    return sum(map(bool, places)) >= max(2, 0.6 * len(names))


def _same_division(levels: np.ndarray, series: np.ndarray) -> bool:
    has = levels >= 0
    pairs = len(set(zip(levels[has], series[has], strict=True)))
    return pairs == len(set(levels[has])) == len(set(series[has]))


def _abbreviate(names: np.ndarray, levels: np.ndarray, prefixes: list[str]) -> bool:
    """Two series of ids may also be cases and controls, so three are needed, or site numbers."""
    return len(names) >= 3 or all(
        prefixes[int(np.argmax(levels == level))].lstrip("0") == name.lstrip("0") and name.isdigit()
        for level, name in enumerate(names)
    )


def _own_columns(levels: np.ndarray, filled: np.ndarray) -> bool:
    """Whether three values each lack tests that another runs on most, and run some that it lacks.

    The sicker get more tests, but not others in their place. Two values may be the sexes.
    """
    large = np.flatnonzero(np.bincount(levels[levels >= 0]) >= _FEWEST_ROWS)
    if len(large) < 3 or np.isin(levels, large).mean() < 0.8:
        return False
    shares = np.array([filled[levels == level].mean(axis=0) for level in large])
    lacks = (shares <= 0.02).astype(int) @ (shares >= 0.5).T.astype(int) >= 2
    return bool((lacks & lacks.T).any(axis=1).sum() >= 3)


def read_sites(table: Table, header: str | None) -> np.ndarray:
    if header is None:
        return np.full(len(table), "", dtype=object)
    cells = table.columns[header]
    spellings = commonest_spellings(cells)
    return mapped(cells, lambda cell: spellings[fold(cell)] if as_category(cell) else "")
