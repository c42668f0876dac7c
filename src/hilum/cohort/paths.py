"""From the cells of a column to the files that they name."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from heapq import nsmallest
from itertools import chain, takewhile
from pathlib import Path, PureWindowsPath
from zlib import crc32

from hilum.cohort.deep_search import DeepSearch, entries_in, name_key, path_parts
from hilum.errors import HilumError
from hilum.outputs import protect
from hilum.tables.cells import quoted
from hilum.tables.file_names import is_mask, is_visible

NOTE_SUFFIXES = (".txt", ".text", ".md")
_MAX_FOLDERS = 300
_SAMPLE = 200
_MOST_NAMES = 2000
_LONGEST_PATH = 4096
_DISTINCTIVE = 8
"""A shorter name without an extension could be any collection's."""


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
    above: Sequence[str] = ()
    """The folders that every cell begins with, of which the base is the last."""
    deep: bool = False
    """Whether the files are scattered at any depth."""


class Finder:
    """Finds files under one base folder, listing each folder at most once."""

    def __init__(self, base: Path, suffixes: tuple[str, ...], *, rebase: bool = False) -> None:
        """With `rebase`, the end of another machine's absolute path is looked for in the base."""
        self.base = base
        self.suffixes = suffixes
        self._rebase = rebase
        self._deep = DeepSearch(base, suffixes)
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def locate(self, cells: Sequence[str], places: Places) -> dict[str, Path]:
        """By cell; those not found are left out."""
        paths: dict[str, Path] = {}
        for folder in (*places.folders[:1], self.base, *places.folders[1:], *places.spare):
            paths |= self._held([cell for cell in cells if cell not in paths], folder)
        for cell in cells if places.above or places.deep else ():
            if cell not in paths and (path := self._elsewhere(cell, places)):
                paths[cell] = path
        protect(paths.values())
        return paths

    def _elsewhere(self, cell: str, places: Places) -> Path | None:
        parts, skipped = path_parts(cell), len(places.above)
        if skipped and parts[:skipped] == list(places.above):
            return self._find("/".join(parts[skipped:]), self.base)
        found = self._deep.find(cell) if places.deep and parts else []
        return found[0] if len(found) == 1 else None

    def places(self, cells: Sequence[str]) -> Places:
        """Look in the base, then for the one folder under it with these files, then deeper."""
        cells = list(dict.fromkeys(cells))
        direct = self._held(cells, self.base)
        if len(direct) * 2 >= len(cells):
            return Places()
        relative = [cell for cell in cells if not PureWindowsPath(cell).anchor]
        sample = relative[:: 1 + len(relative) // _SAMPLE]
        if above := self._folders_above(sample):
            return Places(above=above)
        near, found = self._near(cells, relative, direct)
        return replace(near, deep=found * 2 < len(cells) and self._are_deep(sample))

    def _folders_above(self, sample: list[str]) -> list[str]:
        """Paths are often written from outside the folder that holds the table."""
        levels = zip(*(path_parts(cell)[:-1] for cell in sample), strict=False)
        shared = [names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels)]
        if os.path.exists(self.base / "".join(shared[:1])):  # noqa: PTH110 - it never raises
            return []
        for count in range(1, len(shared) + 1):
            tails = ["/".join(path_parts(cell)[count:]) for cell in sample]
            # Bare names could be another folder's files.
            sure = name_key(shared[count - 1]) == name_key(self.base.name) or "/" in tails[0]
            if sure and len(self._held(tails, self.base)) * 2 > len(set(tails)):
                return shared[:count]
        return []

    def _are_deep(self, sample: list[str]) -> bool:
        names = [
            cell
            for cell in sample
            if self._rebase or len(cell) >= _DISTINCTIVE or cell.lower().endswith(self.suffixes)
        ]
        if not (names and self._deep.may_hold(names, thorough=self._rebase)):
            return False
        hits = {
            cell: found for cell in names if path_parts(cell) and (found := self._deep.find(cell))
        }
        doubled = [cell for cell, found in hits.items() if len(found) > 1]
        if len(doubled) * 10 > len(hits):
            raise self._in_several(doubled[0], [path.parent for path in hits[doubled[0]]])
        return bool(hits)

    def _in_several(self, cell: str, folders: list[Path]) -> HilumError:
        names = quoted((folder.relative_to(self.base).as_posix() for folder in folders), 5)
        return HilumError(
            f"Files such as {cell!r} are in several folders of {self.base}: "
            f"{names}. Name the right one with --images, or put the folder in each cell."
        )

    def _near(
        self, cells: list[str], relative: list[str], direct: dict[str, Path]
    ) -> tuple[Places, int]:
        """The folders in the first two levels, and how many of the cells they hold."""
        sample = relative[:: 1 + len(relative) // _SAMPLE]
        hits = {folder: self._held(sample, folder).keys() for folder in self._subfolders()}
        best = max(hits, key=lambda folder: len(hits[folder]), default=None)
        if best is None or len(hits[best]) <= len(direct.keys() & set(sample)):
            return Places(), len(direct)
        rivals = [f for f in hits if len(hits[f] & hits[best]) * 10 > len(hits[best])]
        if len({folder.resolve() for folder in rivals}) > 1:
            raise self._in_several(next(iter(hits[best])), rivals)

        # One collection may be spread over folders side by side, with no name in two.
        found, folders, spare = {*direct, *self._held(relative, best)}, [best], []
        for folder in hits:
            if len(folder.parts) == len(best.parts):
                held = self._held(relative, folder) if len(found) < len(cells) else hits[folder]
                if not held:
                    spare.append(folder)
                elif found.isdisjoint(held):
                    found.update(held)
                    folders.append(folder)
        return Places(folders, spare if len(cells) >= _MOST_NAMES else ()), len(found)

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
            for entry in entries_in(folder):
                key = name_key(entry.name)
                listing.setdefault(key, []).append(entry.name)
                if key.endswith(self.suffixes):
                    stem = key.removesuffix(".gz").rpartition(".")[0]
                    listing.setdefault(stem, []).append(entry.name)
        return self._listings[folder]


def _folders_in(folder: Path) -> list[Path]:
    names = sorted(entry.name for entry in entries_in(folder) if entry.is_dir())
    return [folder / name for name in names if is_visible(name) and not is_mask(name)]
