"""Which files a command may replace: its own earlier output, and never one of its inputs.

An output is known by its content. Each one leaves a mark among the user's application data: an
empty file, named by the hash of the command and the output's bytes. So an output stays the
command's own when it is moved, and is the user's once it is edited.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from hilum.console import say
from hilum.errors import HilumError

MANIFEST = "model.json"
_Identity = tuple[int, int] | str


@dataclass
class _Run:
    command: str
    overwrite: dict[Path, bool] = field(default_factory=dict)
    """Of each file that is to be written, whether --overwrite was given."""
    doomed: dict[_Identity, Path] = field(default_factory=dict)
    """The existing files that the run would replace."""
    replaces_foreign: bool = False
    read_first: list[Path] = field(default_factory=list)


_run: ContextVar[_Run | None] = ContextVar("run", default=None)


@contextmanager
def running(command: str) -> Iterator[None]:
    """Within this block, outputs are the named command's and are compared with its inputs."""
    token = _run.set(_Run(command))
    try:
        yield
    finally:
        _run.reset(token)


def claim(target: Path, inputs: Iterable[Path], *, overwrite: bool) -> None:
    """Announces a file, or a folder of links, that will be written. Fails if it may not be."""
    run = _run.get() or _Run("")
    foreign = _is_foreign(target, run)
    run.replaces_foreign |= foreign
    run.overwrite[_real(target)] = overwrite
    _doom([target], run)
    _refuse_doomed([*run.read_first, *inputs], run)
    check_outside_models(target)
    if foreign and not overwrite and run.command:
        raise _not_its_own(target, run)


def claim_replaced(files: Iterable[Path]) -> None:
    """Announces the files of a model that will be replaced."""
    if run := _run.get():
        _doom(files, run)
        _refuse_doomed(run.read_first, run)


def protect(inputs: Iterable[Path]) -> None:
    """Fails if the run would replace one of these files, or one in these folders."""
    if run := _run.get():
        _refuse_doomed(inputs, run)


def protect_throughout(path: Path) -> None:
    """`protect`, also against outputs that are not yet known."""
    if run := _run.get():
        run.read_first.append(path)
        _refuse_doomed([path], run)


def mark(draft: Path, target: Path) -> None:
    """Called just before a draft takes its place, so that no kill leaves an output unmarked."""
    run = _run.get()
    if run is None or not draft.exists() or _real(target) not in run.overwrite:
        return
    # A file may have been saved there while the run worked.
    if not run.overwrite[_real(target)] and _is_foreign(target, run):
        raise _not_its_own(target, run)
    try:
        path = _mark_of(draft, run)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    except OSError as error:
        say(f"Writing {target} again will need --overwrite: no mark of it can be kept ({error}).")


def release() -> None:
    """The earlier files are gone, and those in their place may be read."""
    if run := _run.get():
        run.doomed.clear()


def check_outside_models(target: Path) -> None:
    """A model folder is made to be sent away, so nothing about patients may be put in it."""
    for folder in {*_real(target).parents, *(_real(target.parent) / target.name).parents}:
        if folder.suffix != ".private" and _is_model(folder):
            raise HilumError(
                f"{target} is in the model folder {folder}, which is made to be sent away and "
                "holds nothing about patients. Choose an --out outside it."
            )


def _is_model(folder: Path) -> bool:
    with suppress(OSError):
        if (folder / MANIFEST).is_file():
            with (folder / MANIFEST).open("rb") as manifest:
                head = manifest.read(4096)
            return b'"format_version"' in head and b'"checksums"' in head
    return False


def _is_foreign(target: Path, run: _Run) -> bool:
    """An empty file is not: scripts make one to reserve a name."""
    try:
        is_filled = target.exists() and (target.is_dir() or target.stat().st_size > 0)
        return is_filled and not _mark_of(target, run).exists()
    except OSError:
        return True


def _mark_of(file: Path, run: _Run) -> Path:
    from platformdirs import user_state_path

    if file.is_dir():
        names = sorted(path.relative_to(file).as_posix() for path in file.rglob("[!.]*"))
        digest = hashlib.sha256(ascii(names).encode()).hexdigest()
    else:
        with file.open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()
    return user_state_path("hilum", appauthor=False) / "outputs" / f"{run.command}-{digest}"


def _not_its_own(target: Path, run: _Run) -> HilumError:
    return HilumError(
        f"{target} already exists, and {run.command} did not write it, or it has been changed "
        "since. Choose another --out, or add --overwrite."
    )


def _doom(files: Iterable[Path], run: _Run) -> None:
    run.doomed |= {identity: file for file in files if (identity := _identity(file))}


def _refuse_doomed(inputs: Iterable[Path], run: _Run) -> None:
    for path in inputs if run.doomed else ():
        # The command's own output may lie among the files that it reads from.
        within = path.rglob("*") if run.replaces_foreign and os.path.isdir(path) else ()  # noqa: PTH112
        for file in (path, *within):
            if _identity(file) in run.doomed:
                place = "" if file is path else f", which is in {path}"
                raise HilumError(
                    f"--out would replace the input {file}{place}. Choose another name."
                )


def _identity(file: Path) -> _Identity | None:
    """The same through links, and in any letter case where the drive ignores that."""
    try:
        status = file.stat()
    except (OSError, ValueError):
        return None
    # Some network drives number every file 0.
    return (status.st_dev, status.st_ino) if status.st_ino else str(_real(file)).casefold()


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))  # Unlike `resolve`, it accepts a loop of links.
