"""Choosing the reader for a file, folder, upload or DataFrame."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from hilum.errors import HilumError
from hilum.outputs import protect
from hilum.tables.class_folders import read_class_folders
from hilum.tables.decoding import find_encoding, opened_as_text
from hilum.tables.delimited import read_delimited
from hilum.tables.grid import Grid, without_padding
from hilum.tables.limits import MAX_BYTES, check_limit, check_shape, check_text_file
from hilum.tables.options import FileOptions
from hilum.tables.packed import in_memory, unpacked
from hilum.tables.pictures import picture_kind
from hilum.tables.statistical import read_statistical, statistical_format
from hilum.tables.typed import read_frame, read_json_lines, read_parquet

_JSON_SUFFIXES = (".jsonl", ".ndjson")
_PARQUET_MAGIC = b"PAR1"
_WORKBOOK_MAGIC = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


@dataclass(frozen=True)
class Upload:
    name: str
    content: bytes


@dataclass(frozen=True)
class GridSource:
    name: str
    folder: Path
    grids: Callable[[], Iterator[Grid]]
    """Reads it from the start. A DataFrame, a workbook or a folder is one grid."""
    from_folders: bool = False


def open_source(given: object, options: FileOptions, size: int, *, limited: bool) -> GridSource:
    """Its grids hold about `size` characters. With `limited`, all of them must fit in memory."""
    if isinstance(given, pd.DataFrame):
        name = "The DataFrame"
        check_shape(name, len(given) if limited else 0, given.shape[1])
        return GridSource(name, Path.cwd(), lambda: iter([read_frame(given)]))
    if isinstance(given, Upload):
        opener = partial(io.BytesIO, given.content)
        upload = _TableFile(given.name, None, opener, options, size, limited)
        return GridSource(given.name, Path(), upload.grids)
    if not isinstance(given, str | os.PathLike):
        raise HilumError(f"A table is a path or a DataFrame, not a {type(given).__name__}.")
    path, name = Path(given).expanduser().absolute(), os.fspath(given)
    with _reading(name):
        if path.is_dir():
            return GridSource(name, path, [read_class_folders(path)].__iter__, from_folders=True)
    protect([path])
    file = _TableFile(name, path, lambda: path.open("rb"), options, size, limited)
    return GridSource(name, path.parent, file.grids)


@contextmanager
def _reading(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        cause = error.strerror or "it is a stream, and no file"
        raise HilumError(f"{name} cannot be read: {cause}. Check the path.") from error


@dataclass(frozen=True)
class _TableFile:
    name: str
    path: Path | None
    open: Callable[[], BinaryIO]
    options: FileOptions
    size: int
    limited: bool

    def grids(self) -> Iterator[Grid]:
        name = self.name
        with _reading(name), self.open() as stored, unpacked(stored, name) as (file, suffix):
            head = file.read(512)
            magic, statistical = head[:4], statistical_format(head)
            if kind := picture_kind(head):
                raise HilumError(
                    f"{name} is {kind}, not a table. Give a table with a row for each case, and "
                    "the names of such files in one of its columns."
                )
            if head[257:262] == b"ustar":
                raise HilumError(f"{name} is a tar archive. Unpack it, and name the table.")
            whole = self.limited or statistical or magic in _WORKBOOK_MAGIC
            if file is not stored and (whole or magic == _PARQUET_MAGIC):
                file = in_memory(file, name)
            if whole:
                check_limit(name, file.seek(0, os.SEEK_END), MAX_BYTES, "bytes")
            file.seek(0)
            if magic in _WORKBOOK_MAGIC:
                from hilum.tables.workbook import read_workbook

                yield read_workbook(file, name, self.options.sheet)
            elif statistical:
                yield read_statistical(file, statistical, name, self.path, self.options.encoding)
            elif magic == _PARQUET_MAGIC:
                yield from read_parquet(file, name, self.size, limited=self.limited)
            else:
                yield from self._text_grids(file, suffix)

    def _text_grids(self, file: BinaryIO, suffix: str) -> Iterator[Grid]:
        name, notices, rows = self.name, list[str](), 0
        if self.limited:
            check_text_file(name, file)
        encoding = self.options.encoding or find_encoding(file, name, notices)
        with opened_as_text(file, name, encoding) as text:
            head = text.read(4096)
            if head.count("\0") * 20 > len(head):
                raise HilumError(
                    f"{name} is not a table. Give CSV, TSV, Excel, Parquet, JSON Lines, Stata, "
                    "SPSS or SAS; for text in an unusual encoding, give --encoding."
                )
            braced = re.match(r"\s*(\[\s*)?\{", without_padding(head))
            read = read_json_lines if braced or suffix in _JSON_SUFFIXES else read_delimited
            text.seek(0)
            for grid in read(text, name, self.size):
                rows += grid.rows
                check_shape(name, rows if self.limited else 0, len(grid.columns))
                yield replace(grid, notices=notices)
