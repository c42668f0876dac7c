"""Where a picture's bytes are: a file, a series folder or an upload held in memory."""

import io
from pathlib import Path
from typing import BinaryIO

from hilum.errors import HilumError
from hilum.imaging.limits import check_frames

ImageSource = Path | bytes


def opened(source: ImageSource) -> BinaryIO:
    if isinstance(source, bytes):
        return io.BytesIO(source)
    if not source.is_file():  # Opening a pipe or a device could wait for ever.
        raise HilumError("there is no such file. Check the path.")
    return source.open("rb")


def files_in(folder: Path) -> list[Path]:
    """The files at any depth, without the hidden ones that operating systems leave behind."""
    files = []
    for path in folder.rglob("*"):
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if not is_hidden and path.is_file():
            files.append(path)
            check_frames(len(files))
    return sorted(files)
