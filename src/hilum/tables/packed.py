"""Tables packed with gzip, bzip2, xz, Zstandard or zip."""

import io
import lzma
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import PurePosixPath
from typing import BinaryIO, cast

from hilum.errors import HilumError
from hilum.tables.cells import quoted
from hilum.tables.file_names import is_table_name, is_visible, table_suffix
from hilum.tables.limits import MAX_BYTES, check_limit

_ZSTANDARD = "compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd"
_MODULES = {
    rb"\x1f\x8b": "gzip",
    rb"BZh[1-9](1AY&SY|\x17rE8P\x90)": "bz2",
    rb"\xfd7zXZ\0": "lzma",
    rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18": _ZSTANDARD,
}
_WORKBOOK_PARTS = ("[Content_Types].xml", "xl/", "mimetype")
# Zip raises RuntimeError for a password, and for a method that Python lacks.
_DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


@contextmanager
def unpacked(file: BinaryIO, name: str) -> Iterator[tuple[BinaryIO, str]]:
    """The table as a stream that can be rewound, and its suffix. A plain file is its own stream.

    The content decides, not the name. Nothing is unpacked to the disk.
    """
    head = file.read(10)
    file.seek(0)
    packer = next((module for magic, module in _MODULES.items() if re.match(magic, head)), None)
    if packer is None and not head.startswith(b"PK\x03\x04"):
        yield file, table_suffix(name)
        return
    try:
        with ExitStack() as stack:
            if packer:
                yield stack.enter_context(import_module(packer).open(file)), table_suffix(name)
                return
            archive = stack.enter_context(zipfile.ZipFile(file))
            if any(part.startswith(_WORKBOOK_PARTS) for part in archive.namelist()):
                file.seek(0)
                yield file, table_suffix(name)
            else:
                member = _only_table(archive, name)
                stream = stack.enter_context(archive.open(member))
                yield cast(BinaryIO, stream), table_suffix(member)
    except HilumError:
        raise
    except (*_DAMAGE, ValueError, import_module(_ZSTANDARD).ZstdError) as error:
        raise HilumError(
            f"{name} cannot be opened as a workbook or a packed table ({error}). If it is cut "
            "short, copy it again; if it has a password, save it without one."
        ) from error


def in_memory(stream: BinaryIO, name: str) -> BinaryIO:
    """All of an unpacked stream. A small file can unpack to any size, so it stops at the limit."""
    stream.seek(0)
    whole = io.BytesIO()
    while block := stream.read(1 << 22):
        whole.write(block)
        check_limit(name, whole.tell(), MAX_BYTES, "bytes or more once unpacked")
    whole.seek(0)
    return whole


def _only_table(archive: zipfile.ZipFile, name: str) -> str:
    files = [
        member.filename
        for member in archive.infolist()
        if not member.is_dir() and all(map(is_visible, PurePosixPath(member.filename).parts))
    ]
    tables = list(filter(is_table_name, files)) or files
    if len(tables) != 1:
        raise HilumError(
            f"{name} is an archive of {len(files):,} files ({quoted(tables)}), not of one table. "
            "Unpack it, and name the table."
        )
    return tables[0]
