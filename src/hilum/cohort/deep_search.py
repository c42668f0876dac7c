"""Finding files by name at any depth, as where each patient and study has a folder."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from hilum.tables.cells import normalised
from hilum.tables.file_names import is_mask, is_visible

_PATIENCE = 20_000
"""How many entries are listed in a folder that shows no sign of holding the files."""


def name_key(name: str) -> str:
    """One spelling for a file's name, whichever system typed it."""
    return normalised(name, "NFC").casefold()


def path_parts(cell: str) -> list[str]:
    return [part for part in cell.strip('"').replace("\\", "/").split("/") if part not in ("", ".")]


class DeepSearch:
    def __init__(self, base: Path, suffixes: tuple[str, ...]) -> None:
        self._suffixes = suffixes
        self._entries = _entries_under(base)
        self._listed = 0
        self._files: list[str] = []
        self._shapes: set[str] = set()
        self._by_ending: dict[int, dict[str, list[str]]] = {}

    def may_hold(self, cells: Iterable[str], *, thorough: bool) -> bool:
        """Whether a file is named like them. It gives up, since the base may be a home folder."""
        wanted = {self._shape(parts[-1]) for cell in cells if (parts := path_parts(cell))}
        while self._shapes.isdisjoint(wanted):
            if not ((thorough or self._listed < _PATIENCE) and self._list_next()):
                return False
        return True

    def find(self, cell: str) -> list[Path]:
        """The files whose paths end as the cell, with or without the extension."""
        parts = path_parts(cell)
        if len(parts) not in self._by_ending:
            while self._list_next():
                pass
            index = self._by_ending[len(parts)] = defaultdict(list)
            for file in self._files:
                index[self._stem("/".join(path_parts(file)[-len(parts) :]))].append(file)
        key = name_key("/".join(parts))
        found = self._by_ending[len(parts)].get(self._stem(key), [])
        return [
            Path(f)
            for f in found
            if key == self._stem(key) or name_key(f).endswith(name_key(parts[-1]))
        ]

    def _list_next(self) -> bool:
        entry = next(self._entries, None)
        self._listed += 1
        if entry is not None and entry.name.lower().endswith(self._suffixes):
            self._files.append(entry.path)
            self._shapes.add(self._shape(entry.name))
        return entry is not None

    def _stem(self, name: str) -> str:
        key = name_key(name)
        return key.removesuffix(".gz").rpartition(".")[0] if key.endswith(self._suffixes) else key

    def _shape(self, name: str) -> str:
        return re.sub(r"[^\W_]", "x", self._stem(name))


def _entries_under(base: Path) -> Iterator[os.DirEntry[str]]:
    """Depth first, so that files come soon. Each linked folder is entered once."""
    folders, seen = [str(base)], set()
    while folders:
        folder = folders.pop()
        if (real := os.path.realpath(folder)) in seen:
            continue
        seen.add(real)
        for entry in entries_in(Path(folder)):
            if is_visible(entry.name):
                yield entry
                if entry.is_dir() and not is_mask(entry.name):
                    folders.append(entry.path)


def entries_in(folder: Path) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as entries:
            return list(entries)
    except (OSError, ValueError):
        return []
