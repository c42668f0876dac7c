"""Reading each input column by its role, the same way for training and for new cases."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from hilum.cohort.cells import as_category, as_note, as_text, counted, distinct, mapped, quoted
from hilum.cohort.decoding import decode
from hilum.cohort.limits import MAX_NOTE_BYTES, check_limit
from hilum.cohort.numbers import Numbers, doubt_message, read_numbers
from hilum.cohort.options import FileOptions
from hilum.cohort.paths import NOTE_SUFFIXES, Finder, Located
from hilum.cohort.schema import Column, Role
from hilum.cohort.table import Table
from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES

FIELDS = {
    Role.IMAGE: "images",
    Role.TEXT: "texts",
    Role.NUMBER: "numbers",
    Role.CATEGORY: "categories",
}
"""The field of `Cohort` that holds each kind of input."""


def all_missing(role: Role, rows: int) -> np.ndarray:
    if role == Role.NUMBER:
        return np.full(rows, np.nan)
    return np.full(rows, None if role == Role.IMAGE else "", dtype=object)


def is_note_file(cell: str) -> bool:
    return len(cell) < 260 and cell.lower().endswith(NOTE_SUFFIXES) and "\n" not in cell


def unit_message(found: str, trained: str) -> str:
    return f"it is in {found}, and the model learned from {trained}. Convert it."


@dataclass(frozen=True)
class Fault:
    """Rows of one column that cannot be used."""

    header: str
    causes: dict[int, str]


@dataclass
class InputReader:
    table: Table
    options: FileOptions
    notices: list[str]
    faults: list[Fault] = field(default_factory=list)

    def __post_init__(self) -> None:
        base = self.table.folder
        if self.options.images and not self.table.from_folders:
            base = self._images_folder(self.options.images.expanduser())
        self.images = Finder(base, IMAGE_SUFFIXES, rebase=self.options.images is not None)
        self._notes = [Finder(folder, NOTE_SUFFIXES) for folder in (self.table.folder, base)]

    def _images_folder(self, given: Path) -> Path:
        for folder in (given.absolute(), self.table.folder / given):
            if folder.is_dir():
                return folder
        raise HilumError(f"--images names {given}, which is not a folder. Check the path.")

    def read(self, column: Column, header: str, numbers: Numbers | None = None) -> np.ndarray:
        if column.role == Role.IMAGE:
            return self._read_images(header)
        if column.role == Role.TEXT:
            return self._read_texts(header)
        if column.role == Role.NUMBER:
            return self._read_numbers(column, header, numbers or read_numbers(self.table, header))
        return mapped(self.table.columns[header], as_category)

    def _fail(self, header: str, codes: np.ndarray, causes: dict[int, str]) -> None:
        """Record a cause for every row whose code has one."""
        if causes:
            rows = np.flatnonzero(np.isin(codes, list(causes))).tolist()
            self.faults.append(Fault(header, {row: causes[codes[row]] for row in rows}))

    def _tell_folders(self, header: str, located: Located) -> None:
        if located.folders:
            folders = ", ".join(map(str, located.folders))
            self.notices.append(f"The files of {header!r} were found in {folders}.")

    def _read_images(self, header: str) -> np.ndarray:
        values, codes = distinct(self.table.columns[header])
        names = {code: name for code, name in enumerate(map(as_text, values)) if name}
        located = self.images.locate(list(names.values()))
        self._tell_folders(header, located)
        paths = all_missing(Role.IMAGE, len(values))
        causes = {}
        for code, name in names.items():
            paths[code] = located.paths.get(name)
            if paths[code] is None:
                causes[code] = (
                    f"the image {name!r} was not found. Correct or empty the cell, name the "
                    "folder of images with --images, or leave the column out."
                )
        self._fail(header, codes, causes)
        return paths[codes]

    def _read_texts(self, header: str) -> np.ndarray:
        values, codes = distinct(self.table.columns[header])
        texts = [as_note(value) for value in values]
        names = {code: text for code, text in enumerate(texts) if is_note_file(text)}
        for finder in self._notes:
            located = finder.locate(list(names.values()))
            if located.paths:
                break
        self._tell_folders(header, located)
        causes = {}
        remarks: list[str] = []
        for code, name in names.items():
            path = located.paths.get(name)
            if path is None and " " in name and len(located.paths) * 2 < len(texts):
                continue  # a note that happens to end with a file's name
            try:
                texts[code] = self._read_note(path, name, remarks)
            except HilumError as error:
                texts[code], causes[code] = "", str(error)
        self.notices.extend(remarks[:1])
        self._fail(header, codes, causes)
        return np.array(texts, dtype=object)[codes]

    def _read_note(self, path: Path | None, name: str, remarks: list[str]) -> str:
        if path is None or not path.is_file():
            raise HilumError(f"the note {name!r} was not found. Correct or empty the cell.")
        try:
            check_limit(name, path.stat().st_size, MAX_NOTE_BYTES, "bytes")
            return as_note(decode(path.read_bytes(), name, self.options.encoding, remarks))
        except OSError as error:
            raise HilumError(f"the note {name!r} cannot be read: {error.strerror}.") from error

    def _read_numbers(self, column: Column, header: str, numbers: Numbers) -> np.ndarray:
        cells = self.table.columns[header]
        if len(numbers.unread):
            self.notices.append(
                f"{header!r} has no number in {counted(len(numbers.unread), 'cell')}, taken as "
                f"missing: {quoted(cells.take(numbers.unread[:200]).to_pylist())} "
                f"(first in row {self.table.lines[numbers.unread[0]]})."
            )
        causes = {row: doubt_message(cells[row].as_py()) for row in numbers.doubtful.tolist()}
        causes |= self._unit_faults(column, header, numbers)
        if causes:
            self.faults.append(Fault(header, causes))
            numbers.values[list(causes)] = np.nan
        return numbers.values

    def _unit_faults(self, column: Column, header: str, numbers: Numbers) -> dict[int, str]:
        stated = numbers.units
        if column.unit is None and len(stated) > 1:
            mixed = f"the column mixes {' and '.join(stated)}. Convert it to one unit."
            return {row: mixed for rows in stated.values() for row in rows.tolist()}
        if column.unit is None:
            self.notices.extend(
                f"{header!r} is in {unit} here, and stated no unit in training. "
                "Check that they are the same."
                for unit in stated
            )
            return {}
        if column.unit == "%" and not stated and np.fmax.reduce(numbers.values) <= 1:
            self.notices.append(
                f"{header!r} was in % in training, and is at most 1 here. If these are shares, "
                "multiply them by 100."
            )
        return {
            row: unit_message(unit, column.unit)
            for unit, rows in stated.items()
            if unit != column.unit
            for row in rows.tolist()
        }
