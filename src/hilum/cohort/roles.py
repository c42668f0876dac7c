"""Giving every column of a training table its role."""

from dataclasses import dataclass

from hilum.cohort import class_folders, headers
from hilum.cohort.cells import as_text, distinct, quoted
from hilum.cohort.guess import FILE_NAMES, guess_column, most, sample_of
from hilum.cohort.inputs import is_note_file
from hilum.cohort.numbers import Numbers, parse_number
from hilum.cohort.options import TableOptions
from hilum.cohort.paths import Finder
from hilum.cohort.patients import find_patient_column, find_site_column
from hilum.cohort.schema import Column, Role
from hilum.cohort.table import Table
from hilum.errors import HilumError

_NAMED_ROLES = {
    "label": Role.LABEL,
    "patient": Role.PATIENT,
    "site": Role.SITE,
    "image": Role.IMAGE,
    "text": Role.TEXT,
}
_IGNORED_BY = {"ignore": "--ignore", "time": "the time of each case"}


@dataclass(frozen=True)
class Named:
    """The columns whose role is known before any input is looked at."""

    options: dict[str, str]
    """By header, the option that names the column, or that would have."""

    def header(self, option: str) -> str | None:
        return next((header for header, by in self.options.items() if by == option), None)


def named_columns(table: Table, options: TableOptions) -> Named:
    label = options.label or (class_folders.LABEL if table.from_folders else None)
    if label is None:
        names = quoted(table.columns, 40)
        raise HilumError(f"Name the column to learn with --label. {table.name} has {names}.")
    given = options.model_dump() | {"label": label}
    named: dict[str, str] = {}
    for option in (*_NAMED_ROLES, "ignore", "keep"):
        names = given[option] or ()
        for header in map(table.require, [names] if isinstance(names, str) else names):
            earlier = named.setdefault(header, option)
            if earlier != option and not (option == "keep" and earlier in ("image", "text")):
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
    return Named(named)


def infer_columns(
    table: Table, named: Named, finder: Finder, notices: list[str]
) -> tuple[list[Column], dict[str, Numbers]]:
    """Every column in the table's order, and the numbers that were read on the way."""
    open_ = [header for header in table.columns if named.options.get(header, "keep") == "keep"]
    samples = {header: sample_of(table.columns[header]) for header in open_}
    files = _file_columns(table, samples, finder, has_images=named.header("image") is not None)
    columns, numbers = [], {}
    for header in table.columns:
        option = named.options.get(header, "")
        if option in _NAMED_ROLES:
            column = Column(name=header, role=_NAMED_ROLES[option])
        elif option in _IGNORED_BY:
            column = Column(name=header, role=Role.IGNORED, reason=_IGNORED_BY[option])
        elif header in files:
            column = files[header]
        else:
            column, read = guess_column(table, header, samples[header], keep=option == "keep")
            if read is not None:
                _refuse_mixed_units(table, header, read)
                numbers[header] = read
        if option == "keep" and column.role == Role.IGNORED:
            notices.append(f"--keep cannot make an input of {header!r}: {column.reason}.")
        columns.append(column)
    return columns, numbers


def _refuse_mixed_units(table: Table, header: str, numbers: Numbers) -> None:
    if len(numbers.units) > 1:
        cells = table.columns[header]
        units = " and ".join(
            f"{unit} ({cells[int(rows[0])].as_py()!r}, row {table.lines[rows[0]]})"
            for unit, rows in numbers.units.items()
        )
        raise HilumError(
            f"{table.name}, column {header!r} mixes units: {units}. Convert it to one unit, "
            "or leave it out with --ignore."
        )


def _file_columns(
    table: Table, samples: dict[str, list[str]], finder: Finder, has_images: bool
) -> dict[str, Column]:
    """The columns that name images, masks or notes. `--image` leaves no others to find."""
    columns = {}
    candidates = []
    for header, sample in samples.items():
        glance = sample[:: 1 + len(sample) // 20]
        if most(glance, is_note_file):
            columns[header] = Column(name=header, role=Role.TEXT)
        elif _names_images(table, header, glance, finder):
            candidates.append(header)
    if not candidates and not has_images:
        ids = [header for header in samples if headers.reason_to_ignore(header) == "an id"]
        candidates = [header for header in ids if _are_files(samples[header], finder)][:1]

    pictures = [header for header in candidates if not headers.is_mask(header)] or candidates
    found = {header: _files(samples[header], finder) for header in pictures if not has_images}
    seen = []
    for header in candidates:
        files = found.get(header)
        # An original file name is often kept beside the path that is really used.
        mere_names = not files and headers.is_file(header) and any(found.values())
        if headers.is_mask(header) and files is None:
            columns[header] = Column(name=header, role=Role.IGNORED, reason="masks")
        elif files is None or mere_names or (files and files in seen):
            columns[header] = Column(name=header, role=Role.IGNORED, reason=FILE_NAMES)
        else:
            columns[header] = Column(name=header, role=Role.IMAGE)
            seen.append(files)
    return columns


def _names_images(table: Table, header: str, sample: list[str], finder: Finder) -> bool:
    if not sample or most(sample, lambda cell: "://" in cell or len(cell) > 260):
        return False
    if most(sample, lambda cell: cell.strip('"').lower().endswith(finder.suffixes)):
        return True
    slashes = most(sample, lambda cell: ("/" in cell or "\\" in cell) and not parse_number(cell))
    if not (slashes or headers.is_image(header)):
        return False
    # "CT" may hold Positive and Negative, with folders of those names beside the table.
    values = [value for value in distinct(table.columns[header])[0] if as_text(value)]
    return len(values) > min(3, len(table) // 2) and len(_files(sample, finder)) * 2 > len(
        set(sample)
    )


def _are_files(sample: list[str], finder: Finder) -> bool:
    files = _files(sample, finder)
    return len(files) * 2 > len(set(sample)) and all(path.is_file() for path in files)


def _files(sample: list[str], finder: Finder) -> set:
    folder = finder.folder_of(sample) if sample else None
    if folder is None:
        return set()
    return {finder.find(cell, folder) for cell in sample} - {None}
