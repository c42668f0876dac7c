"""Patient ids that no header names: in a column, or in the paths of images and notes."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from hilum.cohort.fill_down import filled_down
from hilum.cohort.guess import glance_at, most, sample_of
from hilum.cohort.ids import as_id, id_codes
from hilum.cohort.likeness import Likeness, Rows
from hilum.cohort.path_ids import FEWEST_GROUPS, SAYS_PATIENT, ids_in_paths
from hilum.tables.cells import Cells, distinct
from hilum.tables.dates import looks_like_date
from hilum.tables.table import Table

_PATH = re.compile(r"[^\n]{1,250}\.[A-Za-z]\w{1,3}|[^\s/\\]*([/\\][^/\\\n]+){2,}[/\\]?")
_LINK = re.compile(r"://|^www\.|^10\.\d{4}|@")
_CODE = re.compile(r"(?=.*\d)['#-]?\w+([ ._:/#-]{1,2}\w+){0,5}|\w{2,}")
_NAME = re.compile(r"[^\W\d]+,?( [^\W\d]+\.?){1,2}")
_NUMBER = re.compile(r"[<>≤≥+-]? ?\d*([.,]\d+)?( ?[^\d\s]\D*)?")
_WHOLE = re.compile(r"\d{1,18}([.,]00?)?")
_LONG_NUMBER = re.compile(r"\d{5,}[A-Za-z]{1,2}|-\d{9,}|\d{19,}|\d\.\d{6,}[eE]\+?0?[6-9]")
"""With a check letter, a signed hash, or as a spreadsheet shows it."""
_SAYS_OTHER = re.compile(
    r"(shard|batch|part|chunk|fold|split|set|images?|visit|day|week|site|source|class)[ _-]?\d+",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Candidate:
    """One way to read an id from each row."""

    header: str
    part: str
    """Which part of a path it is; "" for the whole cell."""
    names: np.ndarray
    """The different ids; "" for none."""
    indices: np.ndarray
    """Each row's, into `names`."""
    restarts: bool = False
    """Whether the rest of the path starts afresh under each id, as `study1` or `_001` does."""
    likeness: Likeness = field(default_factory=Likeness)

    @cached_property
    def groups(self) -> np.ndarray:
        return id_codes(self.names.tolist())[self.indices]

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.unique(self.groups[self.groups >= 0], return_counts=True)[1]

    @cached_property
    def typical_size(self) -> float:
        return float(np.median(np.repeat(self.sizes, self.sizes)))

    @property
    def largest_share(self) -> float:
        return float(self.sizes.max() / self.sizes.sum())

    @cached_property
    def sample(self) -> list[str]:
        return [name for name in glance_at(self.names.tolist()) if name]

    @cached_property
    def says_patient(self) -> bool:
        """Whether nearly all rows hold something like `Patient 12` or `sub-012`."""
        spread = self.names[self.indices[:: 1 + len(self.indices) // 200]]
        return bool(np.mean([bool(SAYS_PATIENT.fullmatch(name)) for name in spread]) >= 0.9)

    def says(self, pattern: re.Pattern[str]) -> bool:
        return most(self.sample, lambda name: pattern.fullmatch(name.rpartition("/")[2]))


def path_columns(table: Table) -> list[str]:
    def is_path(cell: str) -> bool:
        return bool(_PATH.fullmatch(cell)) and not _LINK.search(cell) and not looks_like_date(cell)

    return [name for name, cells in table.columns.items() if most(_glance(cells), is_path)]


def _glance(cells: Cells) -> list[str]:
    return glance_at(sample_of(cells))


def hidden_ids(
    rows: Rows, taken: Collection[str], paths: list[str], known: np.ndarray | None
) -> Iterator[Candidate]:
    """The likeliest id, then any that joins its groups further, as a patient's does admissions.

    `known` are the groups of a column with a vague header, if there is one.
    """
    table = rows.table
    columns = (_column(table, name) for name in table.columns if name not in (*taken, *paths))
    candidates = [each for each in columns if each is not None]
    candidates += [each for header in paths for each in _path_parts(table, header)]
    while True:
        judged = (_judged(each, rows, known) for each in candidates if _joins(each, known))
        passed = [each for each in judged if each is not None]
        if not passed:
            return
        best = max(passed, key=_strength)
        yield best
        known = best.groups
        candidates = [each for each in candidates if each.part != "file name"]


def _strength(candidate: Candidate) -> tuple[bool, bool, bool, bool, float, int]:
    likeness = candidate.likeness
    return (
        candidate.says_patient,
        not candidate.part,
        candidate.part == "folder",
        bool(np.mean(candidate.groups >= 0) >= 0.9),
        round(likeness.overall, 1),
        -len(candidate.sizes),
    )


def _column(table: Table, header: str) -> Candidate | None:
    """None unless the cells could be ids: codes, names or whole numbers."""
    cells = table.columns[header]

    def could_be_id(cell: str) -> bool:
        if len(cell) > 64 or _LINK.search(cell):
            return False
        if _WHOLE.fullmatch(cell) or _LONG_NUMBER.fullmatch(cell):
            return True
        if _NUMBER.fullmatch(cell) and any(map(str.isdigit, cell)):
            return False
        return bool(_CODE.fullmatch(cell) or _NAME.fullmatch(cell)) and not looks_like_date(cell)

    glance = _glance(cells)
    if sum(map(could_be_id, glance)) <= 0.8 * len(glance):
        return None
    typed, indices = distinct(cells)
    if len(typed) < FEWEST_GROUPS:
        return None
    names = np.array([as_id(cell) for cell in typed], object)
    if cells.null_count * 4 > len(cells) and len(typed) > len(cells) - cells.null_count:
        above = filled_down(np.where(names[indices] == "", -1, indices), table, header, proven=True)
        indices = indices if above is None else indices[above]
    return Candidate(header, "", names, indices)


def _path_parts(table: Table, header: str) -> list[Candidate]:
    typed, indices = distinct(table.columns[header])
    found: dict[bytes, Candidate] = {}
    for part, names, restarts in ids_in_paths(typed):
        codes, different = pd.factorize(np.array(names, object))
        if len(different) >= FEWEST_GROUPS:
            candidate = Candidate(header, part, different, codes[indices], restarts)
            found.setdefault(codes.tobytes(), candidate)
    return [*found.values()]


def _joins(candidate: Candidate, known: np.ndarray | None) -> bool:
    """Whether it makes many small groups, each of whole `known` groups."""
    groups, sizes = candidate.groups, candidate.sizes
    if len(sizes) < FEWEST_GROUPS or sizes.sum() * 2 < len(groups):
        return False
    if known is None:
        return candidate.says_patient or (
            sizes.max() > 1 and candidate.typical_size <= 5 * len(sizes)
        )
    both = (groups >= 0) & (known >= 0)
    pairs = np.unique(known[both] * len(groups) + groups[both])
    count = len(np.unique(known[both]))
    return len(pairs) <= 1.02 * count and len(np.unique(groups[both])) < count


def _judged(candidate: Candidate, rows: Rows, known: np.ndarray | None) -> Candidate | None:
    """The candidate with its likeness, if that or its own words show it to be the patient."""
    if candidate.says_patient:
        return candidate
    if candidate.part and (candidate.says(_SAYS_OTHER) or candidate.largest_share > 0.3):
        return None
    if candidate.part == "file name" and not _of_one_pattern(candidate):
        return None
    number = not candidate.part and candidate.says(_WHOLE)
    kind = _kind_of_numbers(candidate) if number else ""
    if kind == "measurement":
        return None
    if known is not None:
        known = np.where(known < 0, -1 - np.arange(len(known)), known)
    # Copies of a row share every measurement, and so show none to be an id.
    likeness = rows.likeness(candidate.groups, candidate.header, known, kind in ("", "counter"))
    small = candidate.typical_size * 2 <= len(candidate.sizes)
    constant = likeness.constant
    label_leans = rows.label not in likeness.varied or likeness.label >= 0.5
    alike = likeness.overall >= 0.35 and (small or len(constant) >= 2)
    if kind == "dense":  # Patients share such a value by chance, and then nothing is constant.
        alike = small and (rows.label in constant or (alike and bool(constant)))
    elif small:
        alike |= rows.label in constant or (len(constant) >= 2 and label_leans)
        if known is None and candidate.sizes.mean() >= 1.2:
            # Where no other cell can tell, joining rows is the safe side.
            alike |= not likeness.varied and not number and candidate.part != "file name"
            # A path is no input, so less will do. A patient's label may change.
            alike |= bool(candidate.part) and likeness.overall > 0
            alike |= candidate.restarts and likeness.varied <= {rows.label}
    return replace(candidate, likeness=likeness) if alike else None


def _of_one_pattern(candidate: Candidate) -> bool:
    """File names that were collected from here and there share a word by source, not by patient."""
    if candidate.largest_share > 0.15:
        return False
    patterns = pd.Series(candidate.names).str.replace(r"[0-9a-f]{8,}|\d+", "0", regex=True)
    shares = patterns[candidate.indices].value_counts(normalize=True)
    return bool(
        shares.iloc[0] >= 0.9 or shares[shares.index.str.contains("0")].head(4).sum() > 0.99
    )


def _kind_of_numbers(candidate: Candidate) -> str:
    """A "counter" from 1 on; "sparse" as record numbers are; "dense"; or a plain "measurement"."""
    whole = (name for name in candidate.names if _WHOLE.fullmatch(name))
    values = np.unique([int(re.split("[.,]", name)[0]) for name in whole])
    steps = np.diff(values)
    if len(values) < FEWEST_GROUPS or (values % 10 == 0).mean() > 0.5:
        return "measurement"
    if values[0] % 100 <= 1 and (steps == 1).mean() >= 0.95:
        return "counter"
    if values[0] >= 10_000 or np.median(steps) >= 20:
        return "sparse"
    return "dense" if values[-1] > 120 else "measurement"
