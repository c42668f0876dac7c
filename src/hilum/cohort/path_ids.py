"""The parts of a file's path that could be a patient's id."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

FEWEST_GROUPS = 10
SAYS_PATIENT = re.compile(
    r"(?<![a-z])(patient|person|subject|subj|sub|participant|pat|pt|mrn|患者|病人)"
    r"[ _#-]?(id)?[ _-]?\d+",
    re.IGNORECASE,
)
_DEEPEST = 5
_WORD = re.compile(r"[^\W_]*\d(?=[a-zA-Z]$)|[^\W_]+")
"""The last letter of `case12b` is a word too."""


class PathPart(NamedTuple):
    kind: str
    names: list[str]
    """One for each path; "" where it has no such part."""
    restarts: bool = False


def ids_in_paths(cells: Sequence[str]) -> Iterator[PathPart]:
    """Each folder, by itself and with those above it, and the words of the file's name."""
    named = [SAYS_PATIENT.search(cell) for cell in cells]
    if sum(map(bool, named)) >= 0.9 * len(cells):
        yield PathPart("name", [match[0] if match else "" for match in named])
    paths = [tuple(re.split(r"[/\\]+", cell.strip('" /\\'))) for cell in cells]
    for depths in _folder_depths(paths):
        cut = [(path[:depth], path[depth:]) for path, depth in zip(paths, depths, strict=True)]
        restarts = _restart([rest for _, rest in cut])
        yield PathPart("folder", [head[-1] if head else "" for head, _ in cut], restarts)
        yield PathPart("folder", ["/".join(head) for head, _ in cut], restarts)
    words = [tuple(_WORD.findall(path[-1].partition(".")[0])) for path in paths]
    for count in (1, 2, 3, -1):
        rests = [each[count:] for each in words]
        yield PathPart("file name", ["_".join(each[:count]) for each in words], _restart(rests))
        yield PathPart("file name", ["".join(each[:count][-1:]) for each in words])


def _folder_depths(paths: list[tuple[str, ...]]) -> Iterator[list[int]]:
    """Ways to pick a folder of each path, as the count of folders down to it; 0 for none."""
    folders = [len(path) - 1 for path in paths]
    levels = range(min(_DEEPEST, max(folders, default=0)))
    for up in levels:
        yield [max(count - up, 0) for count in folders]
    if len({len(path) for path in paths if path != ("",)}) > 1:
        for down in levels:
            yield [down + 1 if count > down else 0 for count in folders]
        yield [*_first_of_many(paths)]


def _first_of_many(paths: list[tuple[str, ...]]) -> Iterator[int]:
    """The first folder with many beside it and few inside, for sources that nest differently."""
    folders = {path[:depth] for path in paths for depth in range(1, len(path))}
    inside = Counter(folder[:-1] for folder in folders)
    for path in paths:
        many = [inside[path[:depth]] >= FEWEST_GROUPS for depth in range(len(path))]
        yield next((at for at in range(1, len(path)) if many[at - 1] and not many[at]), 0)


def _restart(rests: list[tuple[str, ...]]) -> bool:
    """A shard's files have names of their own. A patient's are often numbered from the start."""
    counts = Counter(rest for rest in rests if rest)
    return sum(count for count in counts.values() if count >= 3) >= 0.9 * len(rests)
