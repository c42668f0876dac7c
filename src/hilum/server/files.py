"""Which uploaded file a table's cell names."""

from collections import defaultdict
from collections.abc import Iterable

from hilum.cohort.paths import name_key
from hilum.errors import HilumError
from hilum.server.form import FormPart
from hilum.tables.cells import quoted

PathParts = tuple[str, ...]


class UploadedFiles:
    """Clients send a file's name with or without its folders, so paths match from their ends."""

    def __init__(self, parts: Iterable[FormPart], cells: Iterable[str]) -> None:
        """`cells` are all the cells that `find` will be called with."""
        self._by_name: dict[str, list[tuple[PathParts, FormPart]]] = defaultdict(list)
        paths = [(_split_path(part.filename or ""), part) for part in parts]
        for (*folders, name), part in sorted(paths, key=lambda entry: -len(entry[0])):
            # A file that was sent twice counts once, under its longer path.
            if any(
                known.content == part.content and _same_suffix(own, tuple(folders))
                for own, known in self._by_name[name]
            ):
                continue
            for spelling in {name, name.removesuffix(".gz").rpartition(".")[0]} - {""}:
                self._by_name[spelling].append((tuple(folders), part))
        self._folders_asked: dict[str, set[PathParts]] = defaultdict(set)
        for path in map(_split_path, cells):
            self._folders_asked[path[-1]].add(path[:-1])

    def find(self, cell: str) -> FormPart | None:
        path = _split_path(cell)
        folders, name = path[:-1], path[-1]
        matches = [
            entry for entry in self._by_name.get(name, []) if _same_suffix(entry[0], folders)
        ]
        if not matches:
            return None
        (uploaded, part), *others = [entry for entry in matches if entry[0] == folders] or matches
        # "a/1.png" and "b/1.png" are two patients' images, even if only one "1.png" was sent.
        ambiguous = (
            asked
            for asked in self._folders_asked[name] - {folders}
            if _same_suffix(asked, uploaded)
        )
        if others or (uploaded != folders and any(ambiguous)):
            raise HilumError(
                f"{quoted([cell])} cannot be told from another file of that name. Upload the "
                "folder that holds them, or rename them."
            )
        return part


def _split_path(path: str) -> PathParts:
    plain = name_key(path).strip('"').replace("\\", "/")
    return tuple(name for name in plain.split("/") if name not in ("", ".", "..")) or ("",)


def _same_suffix(one: PathParts, other: PathParts) -> bool:
    return all(a == b for a, b in zip(reversed(one), reversed(other), strict=False))
