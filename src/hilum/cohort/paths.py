"""From the cells of a column to the files that they name."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nsmallest
from itertools import chain
from pathlib import Path, PureWindowsPath
from zlib import crc32

from hilum.errors import HilumError
from hilum.outputs import protect
from hilum.tables.cells import normalised, quoted
from hilum.tables.file_names import is_mask, is_visible

NOTE_SUFFIXES = (".txt", ".text", ".md")
_MAX_FOLDERS = 300
_SAMPLE = 200
_MOST_NAMES = 2000
_LONGEST_PATH = 4096


def name_key(name: str) -> str:
    """One spelling for a file's name, whichever system typed it."""
    return normalised(name, "NFC").casefold()


class NameSample:
    """Some of a column's different names. Which, depends on the names and not on their parts."""

    def __init__(self) -> None:
        self.names: list[str] = []

    def add(self, names: Iterable[str]) -> None:
        self.names = list(dict.fromkeys(chain(self.names, names)))
        if len(self.names) > _MOST_NAMES:
            hashes = ((crc32(name.encode()), name) for name in self.names)
            kept = {name for _, name in nsmallest(_MOST_NAMES, hashes)}
            self.names = [name for name in self.names if name in kept]


@dataclass(frozen=True)
class Places:
    """Where a column's files are, if not in the base itself."""

    folders: Sequence[Path] = ()
    spare: Sequence[Path] = ()
    """Folders beside those, which hold no name of the sample but may hold others."""


class Finder:
    """Finds files under one base folder, listing each folder at most once."""

    def __init__(self, base: Path, suffixes: tuple[str, ...], *, rebase: bool = False) -> None:
        """With `rebase`, the end of another machine's absolute path is looked for in the base."""
        self.base = base
        self.suffixes = suffixes
        self._rebase = rebase
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def locate(self, cells: Sequence[str], places: Places) -> dict[str, Path]:
        """By cell; those not found are left out."""
        paths: dict[str, Path] = {}
        for folder in (*places.folders[:1], self.base, *places.folders[1:], *places.spare):
            paths |= self._held([cell for cell in cells if cell not in paths], folder)
        protect(paths.values())
        return paths

    def places(self, cells: Sequence[str]) -> Places:
        """Look in the base, and then for the one folder under it that holds these files."""
        cells = list(dict.fromkeys(cells))
        direct = self._held(cells, self.base)
        if len(direct) * 2 >= len(cells):
            return Places()
        relative = [cell for cell in cells if not PureWindowsPath(cell).anchor]
        sample = relative[:: 1 + len(relative) // _SAMPLE]
        hits = {folder: self._held(sample, folder).keys() for folder in self._subfolders()}
        best = max(hits, key=lambda folder: len(hits[folder]), default=None)
        if best is None or len(hits[best]) <= len(direct.keys() & set(sample)):
            return Places()
        rivals = [f for f in hits if len(hits[f] & hits[best]) * 10 > len(hits[best])]
        if len({folder.resolve() for folder in rivals}) > 1:
            names = quoted((folder.relative_to(self.base).as_posix() for folder in rivals), 5)
            raise HilumError(
                f"Files such as {next(iter(hits[best]))!r} are in several folders of {self.base}: "
                f"{names}. Name the right one with --images, or put the folder in each cell."
            )

        # One collection may be dealt out over folders side by side, with no name in two.
        found, folders, spare = {*direct, *self._held(relative, best)}, [best], []
        for folder in hits:
            if len(folder.parts) == len(best.parts):
                held = self._held(relative, folder) if len(found) < len(cells) else hits[folder]
                if not held:
                    spare.append(folder)
                elif found.isdisjoint(held):
                    found.update(held)
                    folders.append(folder)
        return Places(folders, spare if len(cells) >= _MOST_NAMES else ())

    def _held(self, cells: Sequence[str], folder: Path) -> dict[str, Path]:
        return {cell: path for cell in cells if (path := self._find(cell, folder))}

    def _find(self, cell: str, folder: Path) -> Path | None:
        """The file or series folder; either slash, any letter case, with or without extension."""
        name = cell.strip('"').replace("\\", "/")
        if not name.strip("./") or len(name) > _LONGEST_PATH:
            return None
        path = folder / name
        if os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it never raises
            return path
        parts = [part for part in name.split("/") if part]
        if not PureWindowsPath(name).anchor:
            return self._walk(folder, parts)
        tails = (parts[start:] for start in range(1, len(parts)) if self._rebase)
        return next(filter(None, (self._walk(folder, tail) for tail in tails)), None)

    def _walk(self, path: Path, parts: list[str]) -> Path | None:
        for part in parts:
            matches = [part] if part in (".", "..") else self._listing(path).get(name_key(part), [])
            if len(matches) != 1:
                return None
            path /= matches[0]
        return path

    def _subfolders(self) -> list[Path]:
        near = _folders_in(self.base)[:_MAX_FOLDERS]
        deeper = [inner for folder in near for inner in _folders_in(folder)]
        return near + deeper if len(near) + len(deeper) <= _MAX_FOLDERS else near

    def _listing(self, folder: Path) -> dict[str, list[str]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for entry in _entries(folder):
                key = name_key(entry.name)
                listing.setdefault(key, []).append(entry.name)
                if key.endswith(self.suffixes):
                    stem = key.removesuffix(".gz").rpartition(".")[0]
                    listing.setdefault(stem, []).append(entry.name)
        return self._listings[folder]


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (OSError, ValueError):
        return []


def _folders_in(folder: Path) -> list[Path]:
    names = sorted(entry.name for entry in _entries(folder) if entry.is_dir())
    return [folder / name for name in names if is_visible(name) and not is_mask(name)]
