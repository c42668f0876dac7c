"""Reading the exports in turn. Each one's patient ids help to find the id column of the next."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path

from hilum.assembly import choosing, words
from hilum.assembly.checkboxes import without_stray_boxes
from hilum.assembly.fhir import read_fhir
from hilum.assembly.folders import Listing, list_files
from hilum.assembly.layout import Layout, infer_layout, likely_label, with_qualifiers
from hilum.assembly.links import Links
from hilum.assembly.named_files import read_notes, read_pictures
from hilum.assembly.omop import VISIT, read_omop
from hilum.assembly.options import AssembleOptions
from hilum.assembly.parts import table_parts
from hilum.assembly.profile import TableProfile
from hilum.assembly.recipe import AssemblyRecipe, SavedTable
from hilum.assembly.records import Kind, RecordSet
from hilum.assembly.studies import StudyReader
from hilum.assembly.table_ids import read_ids
from hilum.assembly.tables import TableReader
from hilum.console import say
from hilum.errors import HilumError, nearest_names
from hilum.imaging.formats import IMAGE_SUFFIXES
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

    _between: Links = field(default_factory=Links)

    def read(self, given: ExportPaths) -> None:
        dicom, images, notes, fhir, omop = (
            [list_files(path, f"--{option}", self.outputs) for path in getattr(given, option)]
            for option in ("dicom", "images", "notes", "fhir", "omop")
        )
        self._read_dicom(dicom)
        with_studies = self._ids()
        paths = (path for listing in images for path in listing.paths())
        self._between.add_pictures([p for p in paths if p.lower().endswith(IMAGE_SUFFIXES)])
        self._read_tables(given.tables)
        remarks: list[str] = []
        if omop and not (self.options.at or self.sources or images or fhir):
            remarks.append("Each visit is a case. For one kind, give --at 'Inpatient Visit'.")
            self.options = self.options.model_copy(update={"at": VISIT})
        for read, listings in ((read_fhir, fhir), (read_omop, omop)):
            if listings:
                self.sources += read(listings, self._ids(), self._still_wanted(), remarks)
        numbered = 0
        for listing in () if self._between.named_pictures else images:
            pictures = read_pictures(listing, self._ids(), self.options, with_studies, numbered)
            self.sources.append(pictures)
            numbered += len(listing.places)
        studies = set(self._between.studies)
        self.sources += [read_notes(n, self._ids(), self.options, remarks, studies) for n in notes]
        for remark in remarks:
            say(remark)
        self._find_among_tests("at", Kind.INDEX)
        self._find_among_tests("label", Kind.OUTCOME)
        self._check_names()

    def _still_wanted(self) -> AssembleOptions:
        """Without the outcome, if an earlier source has given it."""
        return self.options.model_copy(update={"label": None} if self._holds(Kind.OUTCOME) else {})

    def parts(self) -> list[RecordSet]:
        """The sources, and the later parts that have been read."""
        return [part for source in self.sources for part in (source, *source.parts)]

    def _ids(self) -> set[str]:
        return {id_ for source in self.sources for id_ in source.patients.names} - {""}

    def _read_dicom(self, listings: list[Listing]) -> None:
        make_cases, parts = not self.options.at, self.options.body_part
        reader = StudyReader(
            self.series_folder, make_cases, self.links, self._between.studies, parts
        )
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
        heads = [list(islice(table_parts(table, self.options.for_files()), 2)) for table in tables]
        profiles = [TableProfile(head[0]) for head in heads]
        in_parts = [len(head) > 1 for head in heads]
        del heads
        for profile in profiles:
            if "resourceType" in profile.table.columns:
                raise HilumError(f"{profile.table.name} holds FHIR resources. Give it as --fhir.")
        shapes = self.options.shape or ("auto",)
        if len(shapes) not in (1, len(profiles)):
            raise HilumError("Give --shape once for all tables, or once for each, in their order.")
        places = []
        for place, profile in enumerate(profiles):
            others = [other for other in profiles if other is not profile]
            if code := self._between.add_dictionary(profile, others):
                say(f"{profile.table.name}: the names of the tests in {code!r}.")
            else:
                places.append(place)
        kept = [profiles[place] for place in places]
        if not self.options.label and (label := likely_label(kept, self.options)):
            say(f"{label!r} is taken as the outcome. If another column is, give --label.")
            self.options = self.options.model_copy(update={"label": label})
        if not self.options.label_at and any(p.first(self.options.label) in p.dates for p in kept):
            self.options = self.options.model_copy(update={"label_at": self.options.label})
        if not self.options.at and not self.sources:
            self._index_by_films(kept)
        # The table of index times comes first, since others may name its studies or stays.
        order = sorted(places, key=lambda place: not profiles[place].first(self.options.at))
        before = len(self.sources)
        for place in order:
            options, shape = self._options_for(profiles[place], kept), shapes[place % len(shapes)]
            source = tables[place] if in_parts[place] else None
            self._read_table(profiles[place], options, shape, source)
        self.sources[before:] = [self.sources[before + order.index(place)] for place in places]

    def _index_by_films(self, profiles: list[TableProfile]) -> None:
        for profile in profiles:
            if self._between.pictures and profile.dates:
                layout = infer_layout(profile, self.options, "auto", set())
                if films := self._between.films(profile, layout):
                    say(f"{films.time!r} dates the images, and is the index time. See --at.")
                    self.options = self.options.model_copy(update={"at": films.time})
                    return

    def _read_table(
        self, profile: TableProfile, options: AssembleOptions, shape: str, rest: TableSource | None
    ) -> None:
        """`rest` is the table, if `profile` is of only its first part."""
        layout = self._saved_layout(profile) or infer_layout(profile, options, shape, self._ids())
        parts = None
        if rest is not None:
            if layout.shape != "long" or read_ids(profile.table, layout.patient)[1]:
                whole = TableProfile(read_table(rest, options.for_files()))
                return self._read_table(whole, options, shape, None)
            parts = partial(table_parts, rest, options.for_files())
        if layout.shape != "long":
            profile = without_stray_boxes(profile, layout)
        layout = with_qualifiers(layout, profile, options)
        reader = TableReader(profile, layout, options, self._between, parts)
        say("\n".join(reader.remarks))
        if reader.at or reader.label or reader.inputs.last_seen:
            deque(reader.source.in_parts(), 0)
        self.sources.append(reader.source)
        self.tables.append(SavedTable(headers=tuple(profile.table.columns), layout=layout))
        self.dates += profile.dates
        self.repeated += reader.inputs.repeated
        return None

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
            source.promote(header_key(name), kind)
            deque(source.in_parts(), 0)
        # New patients have no outcome yet.
        if not self._holds(kind) and not (self.recipe and kind == Kind.OUTCOME):
            raise self._unknown(option, name)

    def _holds(self, kind: Kind) -> bool:
        return any(values.kind == kind for part in self.parts() for values in part.values)

    def _check_names(self) -> None:
        options = self.options
        if (options.label_at or options.horizon) and not options.label:
            raise HilumError("--label-at and --horizon are about an outcome. Name it with --label.")
        if options.follow_up and not any(options.follow_up in t.headers for t in self.tables):
            raise self._unknown("follow-up", options.follow_up)
        known = set(map(header_key, self._names()))
        # A table's later parts may hold other tests, and --keep may name a status.
        open_ended = any(s.later for s in self.sources) or any(t.layout.status for t in self.tables)
        for option in (*_LAYOUT_OPTIONS, "text", "ignore", "keep"):
            saved = getattr(self.recipe.options, option) if self.recipe else ()
            saved = (*saved, "undated_notes")
            for name in (
                () if open_ended and option in ("ignore", "keep") else getattr(options, option)
            ):
                if header_key(name) not in known and name not in saved:
                    raise self._unknown(option, name)

    def _names(self) -> Iterable[str]:
        tests = (name for s in self.sources for values in s.values for name in values.tests.names)
        return dict.fromkeys([*(h for table in self.tables for h in table.headers), *tests])

    def _unknown(self, option: str, name: str) -> HilumError:
        nearest = nearest_names(name, self._names())
        return HilumError(f"--{option} names {name!r}, which is in no source. {nearest}")
