"""Reading each input column by its role, the same way for training and for new cases.

A column is gone through twice. `survey` sees every part, `settle` decides what holds for the
whole column, and only then does `read` give values. So no value depends on where parts end.
"""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc

from hilum.cohort.number_reader import NumberReader
from hilum.cohort.paths import NOTE_SUFFIXES, Finder, NameSample, Places
from hilum.cohort.schema import Column, Role
from hilum.errors import HilumError
from hilum.imaging.formats import IMAGE_SUFFIXES
from hilum.tables.cells import as_category, as_note, as_text, distinct, mapped
from hilum.tables.decoding import decode
from hilum.tables.limits import MAX_NOTE_BYTES, check_limit
from hilum.tables.numbers import Numbers
from hilum.tables.options import FileOptions
from hilum.tables.table import Table

FIELDS = {
    Role.IMAGE: "images",
    Role.TEXT: "texts",
    Role.NUMBER: "numbers",
    Role.CATEGORY: "categories",
}
"""The field of `Cohort` that holds each kind of input."""

Values = tuple[np.ndarray, dict[int, str]]
"""A value per row, and the cause for each row that cannot be used."""

_NOTE_SUFFIX = "|".join(map(re.escape, NOTE_SUFFIXES))


def all_missing(role: Role, rows: int) -> np.ndarray:
    if role == Role.NUMBER:
        return np.full(rows, np.nan)
    return np.full(rows, None if role == Role.IMAGE else "", dtype=object)


def is_note_file(cell: str) -> bool:
    return len(cell) < 260 and cell.lower().endswith(NOTE_SUFFIXES) and "\n" not in cell


class Folders:
    """Where the files that a table names are looked for."""

    def __init__(self, table: Table, options: FileOptions) -> None:
        base = table.folder
        if options.images and not table.from_folders:
            given = options.images.expanduser()
            choices = [path for path in (given.absolute(), base / given) if path.is_dir()]
            if not choices:
                raise HilumError(f"--images names {given}, which is not a folder. Check the path.")
            base = choices[0]
        self.images = Finder(base, IMAGE_SUFFIXES, rebase=options.images is not None)
        self.notes = [Finder(folder, NOTE_SUFFIXES) for folder in (table.folder, base)]
        self.encoding = options.encoding


@dataclass
class InputReader:
    """As it stands it reads categories, in which no cell bears on another."""

    column: Column
    header: str
    folders: Folders
    notices: list[str]
    fault: ClassVar[str] = ""
    unchecked: ClassVar[None] = None
    """Only a `NumberReader` has these to give."""

    def survey(self, part: Table) -> None:
        pass

    def survey_whole(self, table: Table, numbers: Numbers | None = None) -> None:
        """In place of `survey`, for a table in one part. Its `numbers` may be at hand."""
        self.survey(table)

    def settle(self) -> None:
        pass

    def read(self, part: Table) -> Values:
        return mapped(part.columns[self.header], as_category), {}


def input_reader(
    column: Column, header: str, folders: Folders, notices: list[str]
) -> InputReader | NumberReader:
    if column.role == Role.NUMBER:
        return NumberReader(column, header, notices)
    kinds = {Role.IMAGE: _ImageReader, Role.TEXT: _NoteReader}
    return kinds.get(column.role, InputReader)(column, header, folders, notices)


@dataclass
class _FileReader(InputReader):
    sample: NameSample = field(default_factory=NameSample)
    places: Places = field(default_factory=Places)

    def _tell_folders(self) -> None:
        if self.places.folders:
            folders = ", ".join(map(str, self.places.folders))
            self.notices.append(f"The files of {self.header!r} were found in {folders}.")


class _ImageReader(_FileReader):
    def survey(self, part: Table) -> None:
        self.sample.add(filter(None, map(as_text, distinct(part.columns[self.header])[0])))

    def settle(self) -> None:
        self.places = self.folders.images.places(self.sample.names)
        self._tell_folders()

    def read(self, part: Table) -> Values:
        values, codes = distinct(part.columns[self.header])
        names = {code: name for code, name in enumerate(map(as_text, values)) if name}
        located = self.folders.images.locate(list(names.values()), self.places)
        paths = all_missing(Role.IMAGE, len(values))
        causes = {}
        for code, name in names.items():
            paths[code] = located.get(name)
            if paths[code] is None:
                causes[code] = (
                    f"the image {name!r} was not found. Correct or empty the cell, name the "
                    "folder of images with --images, or leave the column out."
                )
        return paths[codes], _by_row(causes, codes)


@dataclass
class _NoteReader(_FileReader):
    _filled: int = 0
    _naming: int = 0
    """The rows that are not empty, and those that look like a file's name."""
    _remarked: bool = False

    def survey(self, part: Table) -> None:
        cells = part.columns[self.header]
        self._filled += len(cells) - cells.null_count
        likely = cells.filter(pc.match_substring_regex(cells, _NOTE_SUFFIX, ignore_case=True))
        names = list(filter(is_note_file, map(as_note, likely.to_pylist())))
        self._naming += len(names)
        self.sample.add(names)

    def settle(self) -> None:
        names = self.sample.names
        for finder in self.folders.notes:
            self._finder, self.places = finder, finder.places(names)
            if found := finder.locate(names, self.places):
                break
        self._mostly_files = 2 * self._naming * len(found) >= self._filled * len(names)
        self._tell_folders()

    def read(self, part: Table) -> Values:
        values, codes = distinct(part.columns[self.header])
        texts = [as_note(value) for value in values]
        names = {code: text for code, text in enumerate(texts) if is_note_file(text)}
        located = self._finder.locate(list(names.values()), self.places)
        causes = {}
        for code, name in names.items():
            path = located.get(name)
            if path is None and " " in name and not self._mostly_files:
                continue  # a note that happens to end with a file's name
            try:
                texts[code] = self._read_note(path, name)
            except HilumError as error:
                texts[code], causes[code] = "", str(error)
        return np.array(texts, dtype=object)[codes], _by_row(causes, codes)

    def _read_note(self, path: Path | None, name: str) -> str:
        if path is None or not path.is_file():
            raise HilumError(f"the note {name!r} was not found. Correct or empty the cell.")
        remarks: list[str] = []
        try:
            check_limit(name, path.stat().st_size, MAX_NOTE_BYTES, "bytes")
            text = decode(path.read_bytes(), name, self.folders.encoding, remarks)
        except OSError as error:
            raise HilumError(f"the note {name!r} cannot be read: {error.strerror}.") from error
        if remarks and not self._remarked:
            self.notices.extend(remarks)
            self._remarked = True
        return as_note(text)


def _by_row(causes: dict[int, str], codes: np.ndarray) -> dict[int, str]:
    """From a cause per different cell."""
    rows = np.flatnonzero(np.isin(codes, list(causes))).tolist() if causes else []
    return {row: causes[codes[row]] for row in rows}
