"""The image files of a table of any length, which needs no label."""

from collections.abc import Iterator

import numpy as np

from hilum.cohort.file_columns import file_columns
from hilum.cohort.guess import sample_of
from hilum.cohort.inputs import Folders, input_reader
from hilum.cohort.options import TableOptions
from hilum.cohort.schema import Column, Role
from hilum.errors import HilumError
from hilum.tables.table import LONG_PART_SIZE, Table, TableSource, read_in_parts


def no_images(table: Table) -> HilumError:
    return HilumError(f"{table.name} has no column of images. Name one with --image.")


class ImageColumns:
    def __init__(self, source: TableSource, options: TableOptions) -> None:
        self._parts = read_in_parts(source, options, LONG_PART_SIZE)
        first = next(iter(self._parts))
        folders = Folders(first, options)
        self.headers = list(map(first.require, options.image)) or _found(first, folders, options)
        if not self.headers:
            raise no_images(first)
        self.notices = list(first.notices)
        self._readers = [
            input_reader(Column(name=header, role=Role.IMAGE), header, folders, self.notices)
            for header in self.headers
        ]
        self.cells = 0
        for part in self._parts:
            self.cells += len(part) * len(self._readers)
            for reader in self._readers:
                reader.survey(part)
        for reader in self._readers:
            reader.settle()

    def __iter__(self) -> Iterator[tuple[np.ndarray, list[str]]]:
        """Runs of one column: a path or None per cell, and a message per file that is missing."""
        for part in self._parts:
            for reader in self._readers:
                paths, causes = reader.read(part)
                yield paths, [f"{part.where(reader.header, r)}: {why}" for r, why in causes.items()]


def _found(table: Table, folders: Folders, options: TableOptions) -> list[str]:
    others = set(map(table.require, (*options.ignore, *options.text)))
    samples = {
        name: sample_of(cells) for name, cells in table.columns.items() if name not in others
    }
    columns = file_columns(samples, folders.images, images_named=False)
    return [name for name, column in columns.items() if column.role == Role.IMAGE]
