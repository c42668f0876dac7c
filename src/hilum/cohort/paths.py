"""From the cells of a column to the files that they name."""

import os
import unicodedata
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from hilum.cohort.cells import quoted
from hilum.cohort.headers import is_mask
from hilum.errors import HilumError

NOTE_SUFFIXES = (".txt", ".text", ".md")
_MAX_FOLDERS = 300
_SAMPLE = 200


def image_suffixes() -> tuple[str, ...]:
    from hilum.imaging.formats import IMAGE_SUFFIXES

    return tuple(IMAGE_SUFFIXES)


def visible_entries(folder: Path) -> list[Path]:
    """What a folder holds, in order, without what systems and archivers leave there."""
    return [path for path in sorted(folder.iterdir()) if not path.name.startswith((".", "__"))]


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Finder:
    """Finds files under one base folder, listing each folder at most once."""

    def __init__(self, base: Path, suffixes: tuple[str, ...]) -> None:
        self.base = base
        self.suffixes = suffixes
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, cell: str, folder: Path) -> Path | None:
        """The file or series folder; either slash, any letter case, with or without extension."""
        name = cell.replace("\\", "/").strip('"')
        if not name.strip("./") or name.startswith("//") or "\0" in name:
            return None
        path = folder / name
        if os.path.exists(path):  # noqa: PTH110 - unlike Path.exists, it never raises
            return path
        path = folder
        for part in name.split("/"):
            matches = [path / part] if part in (".", "..") else self._listing(path).get(_key(part))
            if not matches or len(matches) > 1:
                return None
            path = matches[0]
        return path

    def folder_of(self, cells: Sequence[str]) -> Path | None:
        """The base or the one folder under it that holds the most of these files."""
        sample = cells[:: max(1, len(cells) // _SAMPLE)]
        hits = {self.base: self._hits(sample, self.base)}
        if hits[self.base] * 2 < len(sample):
            bare = [cell for cell in sample if not PureWindowsPath(cell).anchor]
            hits |= {folder: self._hits(bare, folder) for folder in self._subfolders()}
        most = max(hits.values())
        best = [folder for folder, count in hits.items() if count == most]
        if not most:
            return None
        if len({folder.resolve() for folder in best}) > 1 and self.base not in best:
            names = quoted((folder.relative_to(self.base).as_posix() for folder in best), 5)
            raise HilumError(
                f"Files such as {sample[0]!r} are in several folders of {self.base}: {names}. "
                "Name the right one with --images."
            )
        return best[0]

    def _hits(self, cells: Sequence[str], folder: Path) -> int:
        return sum(self.find(cell, folder) is not None for cell in cells)

    def _subfolders(self) -> list[Path]:
        found = level = self._folders_in(self.base)[:_MAX_FOLDERS]
        deeper = [inner for folder in level for inner in self._folders_in(folder)]
        return found + deeper if len(found) + len(deeper) <= _MAX_FOLDERS else found

    def _folders_in(self, folder: Path) -> list[Path]:
        try:
            with os.scandir(folder) as entries:
                names = sorted(entry.name for entry in entries if entry.is_dir())
        except OSError:
            return []
        return [folder / n for n in names if not n.startswith((".", "__")) and not is_mask(n)]

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            try:
                paths = list(folder.iterdir())
            except (OSError, ValueError):
                paths = []
            for path in paths:
                name = _key(path.name)
                stems = {name.removesuffix(suffix) for suffix in self.suffixes}
                for key in stems | {name}:
                    listing.setdefault(key, []).append(path)
        return self._listings[folder]
