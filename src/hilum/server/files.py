"""Which uploaded file a table's cell names."""

from collections import defaultdict
from collections.abc import Iterable

from hilum.cohort.paths import name_key
from hilum.errors import HilumError
from hilum.server.form import FormPart
from hilum.tables.cells import quoted

Steps = tuple[str, ...]


class UploadedFiles:
    """Clients send a file's name with or without its folders, so paths match from their ends."""

    def __init__(self, parts: Iterable[FormPart], cells: Iterable[str]) -> None:
        """`cells` are all that will be asked for."""
        self._by_name: dict[str, list[tuple[Steps, FormPart]]] = defaultdict(list)
        for part in parts:
            *folders, name = _steps(part.filename or "")
            for spelling in {name, name.removesuffix(".gz").rpartition(".")[0]} - {""}:
                self._by_name[spelling].append((tuple(folders), part))
        self._folders_asked: dict[str, set[Steps]] = defaultdict(set)
        for steps in map(_steps, cells):
            self._folders_asked[steps[-1]].add(steps[:-1])

    def find(self, cell: str) -> FormPart | None:
        steps = _steps(cell)
        folders, name = steps[:-1], steps[-1]
        fitting = [entry for entry in self._by_name.get(name, []) if _agree(entry[0], folders)]
        if not fitting:
            return None
        (theirs, part), *others = [entry for entry in fitting if entry[0] == folders] or fitting
        # "a/1.png" and "b/1.png" are two patients' images, even if only one "1.png" was sent.
        rivals = (asked for asked in self._folders_asked[name] - {folders} if _agree(asked, theirs))
        if others or (theirs != folders and any(rivals)):
            raise HilumError(
                f"{quoted([cell])} cannot be told from another file of that name. Upload the "
                "folder that holds them, or rename them."
            )
        return part


def _steps(path: str) -> Steps:
    plain = name_key(path).strip('"').replace("\\", "/")
    return tuple(step for step in plain.split("/") if step not in ("", ".", "..")) or ("",)


def _agree(one: Steps, other: Steps) -> bool:
    return all(a == b for a, b in zip(reversed(one), reversed(other), strict=False))
