"""What each table of the CDM gives."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.assembly import words
from hilum.assembly.folders import Listing
from hilum.assembly.layout import Layout
from hilum.assembly.omop.concepts import Concepts, unnamed
from hilum.assembly.omop.folder import CdmFolder, field, looked_up, times
from hilum.assembly.omop.persons import name_persons
from hilum.assembly.options import AssembleOptions
from hilum.assembly.records import Categorical, Kind, RecordSet, Values, read_timestamps
from hilum.assembly.statuses import Status
from hilum.assembly.tables import read_long
from hilum.tables.cells import Cells, distinct, mapped
from hilum.tables.headers import header_key
from hilum.tables.table import Table

VISIT = "visit"
_ANY_VISIT = (VISIT, "visit_occurrence", "visit_start_date", "visit_start_datetime", "encounter")
_DEATH = ("death", "deceased", "died", "death_date")
_SEXES = {"8507": "male", "8532": "female"}
# Condition Status concepts. Preliminary diagnosis, new and old; to be diagnosed by a procedure.
_SUSPECTED = ("32899", "4033240", "32892")
# Discharge and final diagnoses; then the Type concepts for claims, billing and discharge records.
_CODED_AT_DISCHARGE = ("32896", "32903", "32909", "4230359", "32810", "32821", "32823", "32824")
_MEASUREMENTS = Layout(
    shape="long", patient="person_id", time="time", test="test", value="value", unit="unit"
)


def read_omop(
    listings: list[Listing], known: set[str], options: AssembleOptions, remarks: list[str]
) -> list[RecordSet]:
    """`known` holds the other sources' ids, which decide what identifies a person."""
    folders = [CdmFolder(listing, options.for_files()) for listing in listings]
    names = name_persons(folders, known, options.id_system, remarks)
    readers = (_CdmReader(*pair, options) for pair in zip(folders, names, strict=True))
    return [source for reader in readers for source in reader.sources()]


class _CdmReader:
    def __init__(
        self, folder: CdmFolder, persons: dict[str, str], options: AssembleOptions
    ) -> None:
        self.folder, self.persons, self.options = folder, persons, options
        self.concepts = Concepts(folder)
        self.has_outcome = False

    def sources(self) -> Iterator[RecordSet]:
        # Outcomes come before the tables that give follow-up, which is wanted only with one.
        tables: dict[str, Callable[[Table, RecordSet], None]] = {
            "person": self._persons,
            "condition_occurrence": self._conditions,
            "death": self._deaths,
            "observation_period": self._periods,
            "visit_occurrence": self._visits,
            "note": self._notes,
        }
        for name, fill in tables.items():
            for path in self.folder.filled_files(name):
                table = _whole(list(self.folder.parts(path)))
                patients = Categorical(*distinct(self._patients(table)))
                source = RecordSet(table.name, "row", pa.array(table.lines), patients)
                source.mark(np.arange(len(table)), Status.NOT_WANTED, incidental=True)
                fill(table, source)
                yield source
        plain = self.options.model_copy(update={"at": None, "label_at": None})
        for path in self.folder.filled_files("measurement"):
            yield read_long(partial(self._measurements, path), _MEASUREMENTS, plain)

    def _patients(self, part: Table) -> Cells:
        """Empty for a person_id that PERSON lacks."""
        return looked_up(field(part, "person_id", required=True), self.persons)

    def _add(
        self,
        source: RecordSet,
        kind: Kind,
        tests: Cells | str,
        texts: Cells | str,
        time: Cells | None = None,
        known: Cells | None = None,
        where: np.ndarray | bool = True,
    ) -> None:
        """Adds a value for each row, of those `where`, that has a text."""
        count = len(source.places)
        tests, texts = (_repeated(c, count) if isinstance(c, str) else c for c in (tests, texts))
        read = partial(read_timestamps, place=source.name, day_first=self.options.day_first)
        values = Values(
            kind,
            np.arange(count),
            Categorical(*distinct(tests)),
            texts,
            np.full(count, 1.0 if kind == Kind.CONDITION else np.nan),
            Categorical.constant("", count),
            stamps=None if time is None else read(time),
            known=None if known is None else read(known),
        )
        if len(rows := np.flatnonzero(where & texts.is_valid().to_numpy())):
            source.values.append(values.take(rows))
            self.has_outcome |= kind == Kind.OUTCOME

    def _persons(self, table: Table, source: RecordSet) -> None:
        sexes = looked_up(field(table, "gender_concept_id"), _SEXES)
        self._add(source, Kind.FACT, "sex", pc.coalesce(sexes, field(table, "gender_source_value")))
        parts = (field(table, f"{part}_of_birth").to_pylist() for part in ("year", "month", "day"))
        births = pa.chunked_array([list(map(_birth, *parts))], pa.string())
        births = pc.coalesce(times(table, "birth"), births)
        self._add(source, Kind.BIRTH, "age", births, births)

    def _deaths(self, table: Table, source: RecordSet) -> None:
        if self.options.label and _is_among(self.options.label, _DEATH):
            self._add(source, Kind.OUTCOME, self.options.label, "1", times(table, "death", True))

    def _periods(self, table: Table, source: RecordSet) -> None:
        if self.has_outcome:
            start, end = (times(table, f"observation_period_{e}", True) for e in ("start", "end"))
            self._add(source, Kind.FOLLOW_UP, "", end, self._until_death(table, end), start)

    def _visits(self, table: Table, source: RecordSet) -> None:
        start, at = times(table, "visit_start", required=True), self.options.at
        if at:
            kinds = self.concepts.names(field(table, "visit_concept_id"))
            named = _is_among(at, _ANY_VISIT) | _named(at, kinds, field(table, "visit_concept_id"))
            self._add(source, Kind.INDEX, VISIT, start, start, where=named)
        if self.has_outcome and not self.folder.filled_files("observation_period"):
            end = pc.coalesce(times(table, "visit_end"), start)
            self._add(source, Kind.FOLLOW_UP, "", end, self._until_death(table, end))

    def _until_death(self, table: Table, ends: Cells) -> Cells:
        """Some databases end every period on the day of their release."""
        deaths = looked_up(field(table, "person_id"), self._by_key("death", "person_id", "death"))
        read = partial(read_timestamps, place=table.name, day_first=self.options.day_first)
        earlier = deaths.is_valid().to_numpy() & (read(deaths).local < read(ends).local)
        return pc.if_else(earlier, deaths, ends)

    def _by_key(self, table: str, key: str, event: str) -> dict[str, str]:
        """The time of an event in each row of another table."""
        return {
            id_: time
            for part in self.folder.all_parts(table)
            for id_, time in zip(
                field(part, key).to_pylist(), times(part, event).to_pylist(), strict=True
            )
        }

    @cached_property
    def _visit_ends(self) -> dict[str, str]:
        return self._by_key("visit_occurrence", "visit_occurrence_id", "visit_end")

    def _conditions(self, table: Table, source: RecordSet) -> None:
        ids, typed = (
            field(table, "condition_concept_id", True),
            field(table, "condition_source_value"),
        )
        tests, start = self.concepts.test_names(ids, typed), times(table, "condition_start", True)
        status = field(table, "condition_status_concept_id")
        stated = field(table, "condition_status_source_value")
        suspected = _is_in(status, _SUSPECTED) | _says(
            stated, r"prelim|provis|suspect|differential|rule"
        )
        is_label = np.zeros(len(table), bool)
        if label := self.options.label:
            is_label = _named(label, tests, self.concepts.codes(ids), ids, typed)
            outcomes = pa.chunked_array([np.where(suspected, "", "1").tolist()], pa.string())
            self._add(source, Kind.OUTCOME, label, outcomes, start, where=is_label)
        source.mark(np.flatnonzero(suspected & ~is_label), Status.UNCONFIRMED)
        # These are often dated at the start of the stay, but nobody knew them until its end.
        late = _is_in(status, _CODED_AT_DISCHARGE) | _says(stated, r"disch|final")
        late |= _is_in(field(table, "condition_type_concept_id"), _CODED_AT_DISCHARGE)
        known = None
        if late.any():
            ends = looked_up(field(table, "visit_occurrence_id"), self._visit_ends)
            known = pc.if_else(late, ends, None)
        wanted = ~(suspected | is_label) & tests.is_valid().to_numpy()
        self._add(source, Kind.CONDITION, tests, "1", start, known, wanted)

    def _notes(self, table: Table, source: RecordSet) -> None:
        texts = field(table, "note_text", required=True)
        self._add(source, Kind.NOTE, "notes", texts, times(table, "note", required=True))

    def _measurements(self, path: Path) -> Iterator[Table]:
        for part in self.folder.parts(path):
            ids, unit = field(part, "measurement_concept_id", True), field(part, "unit_concept_id")
            answers = field(part, "value_as_concept_id")
            values = pc.coalesce(
                field(part, "value_as_number"),
                self.concepts.names(answers),
                unnamed(answers),
                field(part, "value_source_value"),
            )
            typed_unit = field(part, "unit_source_value")
            columns = {
                "person_id": self._patients(part),
                "time": _with_clock(
                    times(part, "measurement", True), field(part, "measurement_time")
                ),
                "test": self.concepts.test_names(ids, field(part, "measurement_source_value")),
                "value": values,
                "unit": pc.coalesce(self.concepts.codes(unit), typed_unit, unnamed(unit)),
            }
            yield replace(part, columns=columns)


def _whole(parts: list[Table]) -> Table:
    columns = {
        header: pa.chunked_array([chunk for part in parts for chunk in part.columns[header].chunks])
        for header in parts[0].columns
    }
    return replace(parts[0], lines=np.concatenate([part.lines for part in parts]), columns=columns)


def _repeated(text: str, count: int) -> Cells:
    return pa.chunked_array([pa.repeat(text, count)])


def _is_among(name: str, names: tuple[str, ...]) -> bool:
    return header_key(name) in map(header_key, names)


def _named(name: str, *columns: Cells) -> np.ndarray:
    """The rows in which any of the columns holds the name."""
    return np.any([mapped(c, lambda cell: _is_among(cell, (name,)), bool) for c in columns], axis=0)


def _is_in(cells: Cells, ids: tuple[str, ...]) -> np.ndarray:
    return mapped(cells, ids.__contains__, bool)


def _says(cells: Cells, pattern: str) -> np.ndarray:
    return mapped(cells, lambda cell: words.matches(cell, pattern), bool)


def _birth(*parts: str | None) -> str | None:
    """From a year, a month and a day, of which the last two may be missing."""
    stated = " ".join(part or "?" for part in parts)
    numbers = re.findall(r"\b(?<!\.)\d+", stated.partition("?")[0])
    return "-".join(number.zfill(2) for number in numbers) or None


def _with_clock(days: Cells, clocks: Cells) -> Cells:
    """Some databases give the time of day in measurement_time alone."""
    is_clock = pc.match_substring_regex(clocks, r"^\d\d?:\d\d(:\d\d(\.\d+)?)?$")
    if not pc.any(is_clock).as_py():
        return days
    is_stated = pc.and_(is_clock, pc.match_substring_regex(clocks, "[1-9]"))
    fits = pc.and_(is_stated, pc.invert(pc.match_substring(days, ":"))).fill_null(False)
    return pc.if_else(fits, pc.binary_join_element_wise(days, clocks, " "), days)
