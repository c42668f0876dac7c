"""Reading the exports in turn. Each one's patient ids help to find the id column of the next."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from hilum.assembly import choosing, words
from hilum.assembly.fhir import read_fhir
from hilum.assembly.folders import Listing, list_files
from hilum.assembly.layout import Layout, TableProfile, infer_layout, likely_label
from hilum.assembly.named_files import read_notes, read_pictures
from hilum.assembly.omop import VISIT, read_omop
from hilum.assembly.options import AssembleOptions
from hilum.assembly.recipe import AssemblyRecipe, SavedTable
from hilum.assembly.records import Kind, RecordSet
from hilum.assembly.studies import StudyReader
from hilum.assembly.tables import TableReader
from hilum.console import say
from hilum.errors import HilumError, nearest_names
from hilum.tables.headers import header_key
from hilum.tables.table import TableSource, read_table

_LAYOUT_OPTIONS = ("patient", "time", "test", "value", "unit")


@dataclass(frozen=True)
class ExportPaths:
    """The exports, as the user named them."""

    dicom: list[Path]
    images: list[Path]
    tables: list[TableSource]
    notes: list[Path]
    fhir: list[Path]
    omop: list[Path]


@dataclass
class Exports:
    options: AssembleOptions
    """With the label, if one was inferred."""
    recipe: AssemblyRecipe | None
    series_folder: Path
    outputs: list[Path]
    """Skipped if they are inside a source's folder."""
    sources: list[RecordSet] = field(default_factory=list)
    tables: list[SavedTable] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    repeated: list[str] = field(default_factory=list)
    links: dict[str, list[str]] = field(default_factory=dict)

    _studies: dict[str, int] = field(default_factory=dict)

    def read(self, given: ExportPaths) -> None:
        dicom, images, notes, fhir, omop = (
            [list_files(path, f"--{option}", self.outputs) for path in getattr(given, option)]
            for option in ("dicom", "images", "notes", "fhir", "omop")
        )
        self._read_dicom(dicom)
        with_studies = self._ids()
        self._read_tables(given.tables)
        remarks: list[str] = []
        if omop and not (self.options.at or self.sources or images or fhir):
            remarks.append("Each visit is a case. For one kind, give --at 'Inpatient Visit'.")
            self.options = self.options.model_copy(update={"at": VISIT})
        for read, listings in ((read_fhir, fhir), (read_omop, omop)):
            if listings:
                self.sources += read(listings, self._ids(), self._still_wanted(), remarks)
        numbered = 0
        for listing in images:
            pictures = read_pictures(listing, self._ids(), self.options, with_studies, numbered)
            self.sources.append(pictures)
            numbered += len(listing.places)
        self.sources += [read_notes(n, self._ids(), self.options, remarks) for n in notes]
        for remark in remarks:
            say(remark)
        self._find_among_tests("at", Kind.INDEX)
        self._find_among_tests("label", Kind.OUTCOME)
        self._check_names()

    def _still_wanted(self) -> AssembleOptions:
        """Without the outcome, if an earlier source has given it."""
        return self.options.model_copy(update={"label": None} if self._holds(Kind.OUTCOME) else {})

    def _ids(self) -> set[str]:
        return {id_ for source in self.sources for id_ in source.patients.names} - {""}

    def _read_dicom(self, listings: list[Listing]) -> None:
        make_cases, parts = not self.options.at, self.options.body_part
        reader = StudyReader(self.series_folder, make_cases, self.links, self._studies, parts)
        for listing, source in zip(listings, reader.read_folders(listings), strict=True):
            self.sources.append(source)
            if not any(source.patients.names):
                raise HilumError(
                    f"{listing.name} holds no DICOM image with a patient id. If it holds "
                    "pictures named by patient, give it as --images."
                )
        if listings:
            say(choosing.RULE)

    def _read_tables(self, tables: list[TableSource]) -> None:
        for table in tables:
            if isinstance(table, Path) and table.is_dir():
                raise HilumError(
                    f"{table} is a folder. Give --table once for each table in it, or --fhir."
                )
        profiles = [TableProfile(read_table(table, self.options.for_files())) for table in tables]
        for profile in profiles:
            if "resourceType" in profile.table.columns:
                raise HilumError(f"{profile.table.name} holds FHIR resources. Give it as --fhir.")
        shapes = self.options.shape or ("auto",)
        if len(shapes) not in (1, len(profiles)):
            raise HilumError("Give --shape once for all tables, or once for each, in their order.")
        if not self.options.label and (label := likely_label(profiles, self.options)):
            say(f"{label!r} is taken as the outcome. If another column is, give --label.")
            self.options = self.options.model_copy(update={"label": label})
        for place, profile in enumerate(profiles):
            options = self._options_for(profile, profiles)
            shape = shapes[place % len(shapes)]
            layout = self._saved_layout(profile)
            layout = layout or infer_layout(profile, options, shape, self._ids())
            reader = TableReader(profile, layout, options, self._studies)
            say("\n".join(reader.remarks))
            self.sources.append(reader.source)
            self.tables.append(SavedTable(headers=tuple(profile.table.columns), layout=layout))
            self.dates += profile.dates
            self.repeated += reader.repeated

    def _saved_layout(self, profile: TableProfile) -> Layout | None:
        """The recipe's layout, unless an option that affects layouts has changed."""
        if self.recipe is None:
            return None
        names = {"shape", *_LAYOUT_OPTIONS}
        same = all(getattr(self.recipe.options, n) == getattr(self.options, n) for n in names)
        return self.recipe.layout_for(profile) if same else None

    def _options_for(self, profile: TableProfile, profiles: list[TableProfile]) -> AssembleOptions:
        """A header such as "date" may be the index time in one table and a result's in another."""
        options, unset = self.options, dict[str, None]()
        if not profile.first(options.label):
            unset["label_at"] = None
        holders = [other for other in profiles if other.first(options.at)]
        if holders and not words.matches(options.at or "", rf"{words.EPISODE}|index|baseline"):
            owner = min(
                holders, key=lambda other: (not other.first(options.label), len(other.table))
            )
            if profile is not owner:
                unset["at"] = None
        return options.model_copy(update=unset)

    def _find_among_tests(self, option: str, kind: Kind) -> None:
        """The index time or the outcome may be a test of a long table, or a FHIR resource."""
        name = getattr(self.options, option)
        if name is None or self._holds(kind):
            return
        for source in self.sources:
            for values in [v for v in source.values if v.kind in (Kind.VALUE, Kind.CONDITION)]:
                keys = np.array([header_key(test) for test in values.tests.names])
                named = (keys == header_key(name))[values.tests.codes]
                if named.any() and (values.stamps or kind == Kind.OUTCOME):
                    found = values.take(np.flatnonzero(named))
                    visits = found.stamps.local if found.stamps and kind == Kind.INDEX else None
                    source.values = [other for other in source.values if other is not values]
                    source.values.append(values.take(np.flatnonzero(~named)))
                    source.values.append(replace(found, kind=kind, visits=visits))
        # New patients have no outcome yet.
        if not self._holds(kind) and not (self.recipe and kind == Kind.OUTCOME):
            raise self._unknown(option, name)

    def _holds(self, kind: Kind) -> bool:
        return any(values.kind == kind for source in self.sources for values in source.values)

    def _check_names(self) -> None:
        options = self.options
        if (options.label_at or options.horizon) and not options.label:
            raise HilumError("--label-at and --horizon are about an outcome. Name it with --label.")
        known = set(map(header_key, self._names()))
        for option in (*_LAYOUT_OPTIONS, "text", "ignore", "keep"):
            saved = getattr(self.recipe.options, option) if self.recipe else ()
            for name in getattr(options, option):
                if header_key(name) not in known and name not in saved:
                    raise self._unknown(option, name)

    def _names(self) -> Iterable[str]:
        tests = (name for s in self.sources for values in s.values for name in values.tests.names)
        return dict.fromkeys([*(h for table in self.tables for h in table.headers), *tests])

    def _unknown(self, option: str, name: str) -> HilumError:
        nearest = nearest_names(name, self._names())
        return HilumError(f"--{option} names {name!r}, which is in no source. {nearest}")
