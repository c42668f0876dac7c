"""Which of a table's other columns are inputs, and what dates each."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
import pyarrow.compute as pc

from hilum.assembly import words
from hilum.assembly.layout import Layout, varies
from hilum.assembly.links import Films
from hilum.assembly.options import AssembleOptions
from hilum.assembly.profile import TableProfile
from hilum.assembly.records import Kind
from hilum.cohort import headers
from hilum.cohort.guess import guess_column, most
from hilum.cohort.schema import Role
from hilum.tables.cells import quoted
from hilum.tables.headers import header_key
from hilum.tables.units import read_unit

_AFTER_THE_FACT = "unchecked, and likely known only after the fact; see --keep and --label"
_SUMMARY = "undated, and likely a summary of the stay; see --keep"
_IDENTIFYING = "names, birth dates or contact details"


@dataclass(frozen=True)
class Input:
    header: str
    kind: Kind
    time: str | None = None
    unit: str | None = None
    name: str | None = None
    """In place of the header."""
    incidental: bool = False
    from_first_row: bool = False


class TableInputs:
    def __init__(
        self,
        profile: TableProfile,
        layout: Layout,
        options: AssembleOptions,
        patients: np.ndarray,
        films: Films | None,
    ) -> None:
        self.profile, self.layout, self.options, self.patients = profile, layout, options, patients
        self.at, self.label = profile.first(options.at), profile.first(options.label)
        self.repeated: list[str] = []
        """Columns that never change for a patient, and so may not be from the row's time."""
        self.columns: list[Input] = []
        self.remarks: list[str] = []
        seen = (h for h in profile.dates if self.label and words.matches(h, words.LAST_SEEN))
        self.last_seen = profile.first(options.follow_up) or next(seen, None)
        if self.last_seen:
            self.remarks.append(f"  Follow-up ends at {self.last_seen!r}.")
        units = self._unit_columns()
        taken = {*layout.columns().values(), self.at, self.label, *units.values()}
        if films:
            taken.add(films.header)
            time = None if self.at else films.time
            self.columns.append(Input(films.header, Kind.IMAGE, time, name="image"))
            self.remarks.append(f"  {films.header!r} names the images.")
        left_out: dict[str, list[str]] = {}
        for header in (header for header in profile.table.columns if header not in taken):
            reason = self._reason_to_leave_out(header)
            column = None if reason else self._input(header, units.get(header))
            undated = column and (column.time is None or header in self.repeated)
            if undated and self._is_summary(header):
                reason, column = _SUMMARY, None
            if column:
                self.columns.append(column)
            else:
                left_out.setdefault(reason, []).append(header)
            is_birth = header in profile.dates and words.matches(header, words.BIRTH)
            if is_birth and reason == _IDENTIFYING:
                self.columns.append(Input(header, Kind.BIRTH, header, name="age", incidental=True))
        self.remarks += [f"  Left out ({why}): {quoted(h, 30)}." for why, h in left_out.items()]

    def is_excluded(self, test: str) -> bool:
        """For a test of a long table."""
        late = words.matches(test, words.AFTER_THE_FACT) and not self._is_named(test)
        return words.is_identifying(test) or (
            self.layout.time is None and (late or self._is_summary(test))
        )

    @cached_property
    def _findings(self) -> list[str]:
        """An image's report as a column for each finding, if the outcome is one of them."""
        found = [h for h in self.profile.samples if words.matches(h, words.FINDING)]
        return found if self.label in found and len(found) > 2 else []

    def _is_named(self, name: str) -> bool:
        asked = (*self.options.keep, *self.options.text, self.options.label or "")
        return header_key(name) in map(header_key, asked)

    def _is_summary(self, name: str) -> bool:
        return words.is_summary(name) and not self._is_named(name)

    def _unit_columns(self) -> dict[str, str]:
        """By column, the one that holds its units: "CRP unit", or a plain "unit" on its right."""
        profile, names = self.profile, list(self.profile.table.columns)
        named = [header for header in names if words.matches(header, words.UNIT_WORDS)]
        units = {h: unit for h in names if (unit := profile.companion(h, named, words.UNIT_WORDS))}
        for left, header in pairwise(names):
            holds_units = header in named and most(profile.samples[header], read_unit)
            if holds_units and profile.holds_numbers(left):
                units.setdefault(left, header)
        return units

    def _reason_to_leave_out(self, header: str) -> str:
        profile, options = self.profile, self.options
        if header in profile.named(options.ignore):
            return "--ignore"
        if words.matches(header, words.FORM_KEEPING) and not self._is_named(header):
            return "about the form"
        if words.is_identifying(header):
            return _IDENTIFYING
        if header in profile.dates + profile.clocks + profile.named([options.label_at]):
            return "times"
        if header in profile.named(options.keep + options.text):
            return ""
        if words.matches(header, words.AFTER_THE_FACT) or words.is_bare_time(header):
            return _AFTER_THE_FACT
        if header in self._findings:
            return "findings that were read with the outcome; see --keep"
        if words.is_about_patient(header):
            return ""
        if self.layout.shape == "long":
            return "beside the tests"
        if profile.holds_numbers(header) or headers.is_note(header):
            return headers.reason_to_ignore(header)
        column, _ = guess_column(profile.table, header, profile.samples[header], keep=False)
        return column.reason if column.role == Role.IGNORED and column.reason != "constant" else ""

    def _input(self, header: str, unit: str | None) -> Input:
        profile, time = self.profile, self.layout.time
        kind = Kind.FACT if headers.is_site(header) else Kind.VALUE
        noted = headers.is_note(header) and not profile.holds_numbers(header)
        if noted or header in profile.named(self.options.text):
            kind = Kind.NOTE
        if time and words.is_about_patient(header) and (self.at or self.label):
            # Age, sex and site belong to the case, so they are taken from its first row.
            return Input(header, kind, incidental=True, from_first_row=True)
        own_time = profile.companion(header, profile.dates, words.TIME_WORDS)
        if kind == Kind.NOTE and not (own_time or time):
            late = (h for h in profile.dates if words.matches(h, words.AFTER_THE_FACT))
            own_time = next(late, None)
        filled = profile.table.columns[header].is_valid().to_numpy()
        counts = np.bincount(self.patients[filled], minlength=1)
        repeats = counts.sum() > 2 * (counts > 0).sum()
        if time and repeats and not varies(profile.table, header, self.patients):
            self.repeated.append(header)
        if time and not own_time and self.layout.shape == "wide" and not self._dated.all():
            filled = profile.filled(header)
            time = time if (filled & self._dated).any() else self._time_of_own_rows(header, filled)
        return Input(header, kind, own_time or time, unit, incidental=self.layout.shape == "long")

    def _time_of_own_rows(self, header: str, filled: np.ndarray) -> str | None:
        """Each form of an export may have rows of its own, with its own date or with none."""
        profile = self.profile
        keys = (self.at, self.last_seen, profile.first(self.options.label_at))
        for date in profile.dates:
            beside = (profile.filled(date) & filled).sum() * 2 > filled.sum()
            if beside and date not in keys and not words.matches(date, words.NOT_OF_A_VALUE):
                return date
        # A form that is filled in again and again describes some time, though none is given.
        again = np.bincount(self.patients[filled], minlength=1).max() > 1
        return self.layout.time if again and varies(profile.table, header, self.patients) else None

    @cached_property
    def _dated(self) -> np.ndarray:
        cells = self.profile.table.columns[self.layout.time or ""]
        dated: np.ndarray = pc.match_substring_regex(cells, r"\d").fill_null(False).to_numpy()
        return dated
