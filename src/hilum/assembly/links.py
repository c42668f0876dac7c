"""What one table's cells name elsewhere: studies and stays, tests in a dictionary, images."""

from collections import Counter
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from hilum.assembly import anatomy, qualifiers, words
from hilum.assembly.ids import as_id
from hilum.assembly.layout import Layout
from hilum.assembly.profile import TableProfile
from hilum.assembly.records import Categorical, RecordSet, Values
from hilum.assembly.results import BLOOD, specimen_of
from hilum.assembly.statuses import Status
from hilum.cohort import headers
from hilum.tables.cells import as_text, from_texts, mapped, tidy
from hilum.tables.headers import header_key
from hilum.tables.table import Table
from hilum.tables.timestamps import NONE

NO_SUCH_STUDY = -1
_VIEW = r"^(view|projection|view position|frontal lateral)$"


def _file_key(name: str) -> str:
    """A file's name without its folders and its suffix."""
    name = name.strip().replace("\\", "/").rpartition("/")[2].casefold().removesuffix(".gz")
    stem, _, suffix = name.rpartition(".")
    return stem if stem and not suffix.isdigit() else name


@dataclass(frozen=True)
class Films:
    """A dated table's column that names pictures."""

    header: str
    time: str
    view: str | None
    paths: dict[str, str]

    def chosen(self, table: Table, patients: np.ndarray, visits: np.ndarray | None) -> np.ndarray:
        """Frontal films only, and of those of one case the first PA, or else the first."""
        order = np.zeros(len(table), int)
        if self.view:
            ranks = {"PA": 0, "AP": 1, "": 2, None: 3}
            views = mapped(table.columns[self.view], lambda v: anatomy.view({"ViewPosition": v}))
            order = np.array([ranks[view] for view in views])
        rows = pd.DataFrame({"patient": patients, "order": order})
        rows["visit"] = np.arange(len(table)) if visits is None else visits
        best = rows.groupby(["patient", "visit"])["order"].idxmin()
        chosen: np.ndarray = np.isin(np.arange(len(table)), best) & (order < 3)
        return chosen

    def located(self, values: Values, part: RecordSet) -> Values:
        paths = mapped(values.texts, lambda cell: self.paths.get(_file_key(cell), ""))
        part.mark(values.records[paths == ""], Status.NO_FILE)
        return replace(values, texts=from_texts(paths)).take(np.flatnonzero(paths != ""))


@dataclass
class Links:
    studies: dict[str, int] = field(default_factory=dict)
    """The visit of each DICOM study, by its UID and by its accession number."""
    pictures: dict[str, str] = field(default_factory=dict)
    """By a name that only one file has, its path."""
    named_pictures: bool = False
    """Whether some table names them, so that their paths need not name the patient."""
    _stays: dict[str, dict[tuple[str, str], int]] = field(default_factory=dict)
    """By header key, the visit of each patient and id in the table of index times."""
    _tests: dict[str, dict[str, tuple[str, str]]] = field(default_factory=dict)
    """By header key and code, a test's name and specimen."""

    def add_pictures(self, paths: list[str]) -> None:
        keys = [_file_key(Path(path).name) for path in paths]
        counts = Counter(keys)
        self.pictures = {k: path for k, path in zip(keys, paths, strict=True) if counts[k] == 1}

    def films(self, profile: TableProfile, layout: Layout) -> Films | None:
        unfit = f"{words.BIRTH}|{words.CLERICAL}|{words.AFTER_THE_FACT}"
        dates = [header for header in profile.dates if not words.matches(header, unfit)]
        if not (self.pictures and dates) or layout.shape == "long":
            return None

        def found(header: str) -> int:
            sample = profile.samples[header]
            if profile.holds_numbers(header) and not headers.is_image_number(header):
                return 0
            return sum(_file_key(cell) in self.pictures for cell in sample)

        header = max(profile.samples, key=found)
        if header == layout.patient or not found(header):
            return None
        self.named_pictures = True
        view = next((h for h in profile.samples if words.matches(h, _VIEW)), None)
        return Films(header, layout.time or dates[0], view, self.pictures)

    def register(
        self, profile: TableProfile, layout: Layout, ids: Categorical, visits: np.ndarray
    ) -> None:
        for header in self._id_columns(profile, layout):
            stays = self._stays.setdefault(header_key(header), {})
            for key, visit in zip(_keys(profile.table, header, ids), visits.tolist(), strict=True):
                # A stay with several index times: its values go to all the patient's cases.
                stays[key] = visit if stays.get(key, visit) == visit else NONE

    def visit_column(self, profile: TableProfile, layout: Layout) -> str | None:
        for header in self._id_columns(profile, layout):
            sample = set(map(as_id, profile.samples[header]))
            of_dicom = words.matches(header, words.STUDY) and self.studies.keys() & sample
            if of_dicom or header_key(header) in self._stays:
                return header
        return None

    def visits(self, header: str, table: Table, ids: Categorical) -> np.ndarray:
        stays = self._stays.get(header_key(header), {})
        found = (
            stays.get(key, self.studies.get(key[1], NO_SUCH_STUDY)) if key[1] else NONE
            for key in _keys(table, header, ids)
        )
        return np.fromiter(found, np.int64)

    def _id_columns(self, profile: TableProfile, layout: Layout) -> list[str]:
        named = (h for h in profile.samples if words.matches(h, words.VISIT))
        return [header for header in named if header != layout.patient]

    def add_dictionary(self, profile: TableProfile, others: list[TableProfile]) -> str | None:
        """A table with no patient, a row for each code of another table, and a name for each.

        It gives the header of the codes, or None if this is no such table.
        """
        table = profile.table
        ranks = map(headers.patient_rank, table.columns)
        if profile.dates or any(r is not None and r < headers.VAGUE_RANK for r in ranks):
            return None
        for code in table.columns:
            shared = any(other.first(code) and other.dates for other in others)
            if not (shared and words.best_match([code], words.TESTS + words.VAGUE_TESTS)):
                continue
            rest = [h for h in table.columns if h != code and not profile.holds_numbers(h)]
            name = words.best_match(rest, (*words.TESTS[:2], *words.VAGUE_TESTS[:2], ".*name"))
            codes = mapped(table.columns[code], as_id)
            if not name or len(set(codes)) < len(codes):
                continue
            names = mapped(table.columns[name], lambda cell: tidy(as_text(cell) or cell))
            specimens = [BLOOD] * len(table)
            if specimen := qualifiers.specimen_column(
                profile, [h for h in rest if h != name], True
            ):
                specimens = list(mapped(table.columns[specimen], specimen_of))
            tests = list(zip(map(header_key, names), specimens, strict=True))
            counts = Counter(tests)
            # Two codes with one name may be two methods, and are kept apart.
            self._tests[header_key(code)] = {
                own: (
                    (label if counts[test] == 1 else f"{label} [{own}]") if label else own,
                    test[1],
                )
                for own, label, test in zip(codes, names, tests, strict=True)
            }
            return code
        return None

    def test(self, header: str, cell: str) -> tuple[str, str]:
        """The name and the specimen of the test that a cell names."""
        return self._tests.get(header_key(header), {}).get(as_id(cell), (cell, BLOOD))


def _keys(table: Table, header: str, ids: Categorical) -> list[tuple[str, str]]:
    patients = np.array(ids.names, object)[ids.codes]
    return list(zip(patients, mapped(table.columns[header], as_id), strict=True))
