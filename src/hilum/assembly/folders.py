"""The files of a source, in an order that does not depend on the file system."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from hilum.errors import HilumError
from hilum.tables.file_names import is_visible

_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Listing:
    name: str
    root: Path
    places: list[str]
    """Each file's path from the root, with forward slashes."""

    def paths(self) -> list[str]:
        root = os.path.join(self.root, "")  # noqa: PTH118 - a Path for each of many files is slow
        return [root + place.replace("/", os.sep) for place in self.places]


def list_files(given: Path, option: str, skipped: Collection[Path]) -> Listing:
    """The files of a folder at any depth but for `skipped`, or a single file."""
    root = given.expanduser().resolve()
    if root.is_file():
        return Listing(str(given), root.parent, [root.name])
    if not root.is_dir():
        raise HilumError(f"{option} names {given}, which is not there. Check the path.")
    places: list[str] = []
    seen, unwanted = {str(root)}, set(map(str, skipped))
    folders = [(str(root), "")]
    while folders:
        folder, prefix = folders.pop()
        for entry in _entries(folder):
            if entry.path in unwanted or entry.name.lower() in _SYSTEM_FILES:
                continue
            if entry.is_file():
                places.append(prefix + entry.name)
            elif entry.is_dir():
                real = os.path.realpath(entry.path) if entry.is_symlink() else entry.path
                if not (entry.is_symlink() and (real in seen or Path(real).is_relative_to(root))):
                    seen.add(real)
                    folders.append((entry.path, f"{prefix}{entry.name}/"))
    if not places:
        raise HilumError(f"{option} names {given}, which holds no files. Check the path.")
    return Listing(str(given), root, sorted(places))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return [entry for entry in entries if is_visible(entry.name)]
    except OSError as error:
        raise HilumError(f"{folder} cannot be listed: {error.strerror}.") from error
