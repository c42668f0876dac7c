"""Giving every column of a training table its role."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from hilum.cohort import headers
from hilum.cohort.file_columns import file_columns, names_files
from hilum.cohort.guess import guess_column, most, sample_of
from hilum.cohort.options import TableOptions
from hilum.cohort.paths import Finder
from hilum.cohort.patients import Patients, find_patient_column
from hilum.cohort.same_reading import SAME_READING, same_reading
from hilum.cohort.schema import INPUT_ROLES, Column, Role
from hilum.cohort.sites import find_site_column, site_in_cells
from hilum.cohort.stated_units import in_one_unit
from hilum.errors import HilumError
from hilum.machine import allowed_cores
from hilum.tables import class_folders
from hilum.tables.cells import quoted
from hilum.tables.numbers import Numbers
from hilum.tables.table import Table

_NAMED_ROLES = {
    "label": Role.LABEL,
    "follow_up": Role.LABEL,
    "patient": Role.PATIENT,
    "site": Role.SITE,
    "image": Role.IMAGE,
    "text": Role.TEXT,
}
_COMPATIBLE = {("image", "keep"), ("text", "keep"), ("patient", "image"), ("against", "ignore")}
THE_TIME = "the time of each case"
_IGNORED_BY = {
    "ignore": "--ignore",
    "against": "--against",
    "time": THE_TIME,
    "id": headers.AN_ID,
}


@dataclass(frozen=True)
class Named:
    """The columns whose role is known before any input is looked at."""

    options: dict[str, str]
    """By header, the option that names the column, or that would have."""
    kept: frozenset[str]
    images: frozenset[str] = frozenset()
    """Those that --image names. One of them may also be the patient."""

    def header(self, option: str) -> str | None:
        return next(iter(self.headers(option)), None)

    def headers(self, option: str) -> list[str]:
        return [header for header, by in self.options.items() if by == option]


def named_columns(table: Table, options: TableOptions) -> Named:
    label = options.label or (class_folders.LABEL,) * table.from_folders
    if not label:
        names = quoted(table.columns, 40)
        raise HilumError(f"Name the column to learn with --label. {table.name} has {names}.")
    given = options.model_dump() | {"label": label}
    named: dict[str, str] = {}
    for option in (*_NAMED_ROLES, "against", "ignore", "keep"):
        value = given.get(option) or ()
        for header in map(table.require, [value] if isinstance(value, str) else value):
            earlier = named.setdefault(header, option)
            if earlier != option and (earlier, option) not in _COMPATIBLE:
                raise HilumError(
                    f"The column {header!r} is named by --{earlier} and by --{option}. "
                    "A column has one role: drop one of the two."
                )
    if options.time:
        named.setdefault(table.require(options.time), "time")
    for option, find in (("patient", find_patient_column), ("site", find_site_column)):
        # --keep cannot make a feature of these, and --ignore must not split patients.
        free = ("keep", "ignore") if option == "patient" else ("keep",)
        taken = {header for header, by in named.items() if by not in free}
        if not given[option] and (found := find(table, taken)):
            named[found] = option
    images = frozenset(map(table.require, options.image))
    if "patient" not in named.values() and (
        found := find_patient_column(table, set(named) - images)
    ):
        named[found] = "patient"
    return Named(named, frozenset(map(table.require, options.keep)), images)


def with_found(table: Table, named: Named, patients: Patients, notices: list[str]) -> Named:
    """With the columns of ids and the site that only the cells gave away."""
    options = named.options | dict.fromkeys(patients.columns[:-1], "id")
    options |= dict.fromkeys(patients.columns[-1:], "patient")
    if not named.header("site") and (
        site := site_in_cells(table, set(options), patients.ids, notices)
    ):
        options[site] = "site"
    return Named(options, named.kept, named.images)


def infer_columns(
    table: Table, named: Named, finder: Finder, notices: list[str]
) -> tuple[list[Column], dict[str, Numbers]]:
    """Every column in the table's order, and the numbers that were read on the way."""
    open_ = [header for header in table.columns if named.options.get(header, "keep") == "keep"]
    samples = {header: sample_of(table.columns[header]) for header in open_}
    images_named = bool(named.images)
    files = file_columns(samples, finder, images_named=images_named)
    files |= {header: Column(name=header, role=Role.IMAGE) for header in named.images}
    if not images_named and not any(column.role == Role.IMAGE for column in files.values()):
        files |= _ids_as_images(table, named, finder, alone=not samples)
    labels = [header for header, option in named.options.items() if option == "label"]
    siblings = set(same_reading(table, labels, open_)) - named.kept
    with ThreadPoolExecutor(allowed_cores()) as pool:  # Arrow parses outside the interpreter lock.
        guesses = {
            header: pool.submit(guess_column, table, header, sample, keep=header in named.options)
            for header, sample in samples.items()
            if header not in files
        }
    columns, numbers = [], {}
    for header in table.columns:
        option = named.options.get(header, "")
        if header in files:
            column = files[header]
        elif option in _NAMED_ROLES:
            column = Column(name=header, role=_NAMED_ROLES[option])
        elif option in _IGNORED_BY:
            column = Column(name=header, role=Role.IGNORED, reason=_IGNORED_BY[option])
        elif header in siblings:
            column = Column(name=header, role=Role.IGNORED, reason=SAME_READING)
        else:
            column, read = guesses[header].result()
            if read is not None:
                column, numbers[header] = in_one_unit(column, read, table, notices)
        if header in named.kept and column.role not in INPUT_ROLES:
            why = column.reason or f"the {column.role.value}"
            notices.append(f"--keep cannot make an input of {header!r} ({why}).")
        columns.append(column)
    return columns, numbers


def _ids_as_images(table: Table, named: Named, finder: Finder, alone: bool) -> dict[str, Column]:
    """A column such as "id" may both group the rows and name their images."""
    header = named.header("patient")
    if header is None:
        return {}
    sample = sample_of(table.columns[header])
    # Patients 1, 2 and 3 beside 1.png, 2.png and 3.png may be chance.
    by_chance = (headers.patient_rank(header) or 0) < headers.VAGUE_RANK and most(
        sample, str.isdigit
    )
    if (by_chance and not alone) or not names_files(header, sample, finder):
        return {}
    return {header: Column(name=header, role=Role.IMAGE)}
