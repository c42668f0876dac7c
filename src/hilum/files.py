"""Writing that is whole or not at all, even if the process is killed or the power fails.

Outputs are drafted in `.NAME.partial` beside their place, under the lock `.NAME.lock`. Whoever next
writes or opens NAME undoes what a killed run left there.
"""

import json
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from hilum.console import say
from hilum.errors import HilumError
from hilum.locks import locked

PATIENCE = 5
"""Seconds of waiting for another run before that is said."""


def check_writable(target: Path) -> None:
    """Fails before long work, rather than after it, where `target` could not be made."""
    with _naming(target):
        parent = next(folder for folder in target.absolute().parents if folder.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise HilumError(f"{target} cannot be written: {parent} is not a folder open to you.")
        _Scratch(target).folder.exists()  # It raises for a name that is too long.
        recover(target)


def check_output(target: Path, *sources: object) -> None:
    """Fails early where a file could not be written, or would replace one of the inputs."""
    with _naming(target):
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "a device or a pipe"
            raise HilumError(f"{target} is {kind}. Give --out the name of a file.")
    for source in sources:
        if isinstance(source, str | os.PathLike) and Path(source).resolve() == target.resolve():
            raise HilumError(f"--out would replace the input {source}. Choose another name.")
    check_writable(target)


def to_json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)


def write_text(text: str, target: Path) -> None:
    with replacing(target) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to make a file or folder at. It takes `target`'s place only on success."""
    with replacing_together(target) as (draft,):
        yield draft


@contextmanager
def replacing_together(target: Path, *companions: Path) -> Iterator[list[Path]]:
    """As `replacing`, for outputs in one folder that must match. Yields a draft for each.

    Whenever `target` is there, the companions beside it are its own. One that gets no draft is
    removed.
    """
    scratch, names = _Scratch(target), [path.name for path in (target, *companions)]
    with _naming(target), ExitStack() as stack:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(locked(scratch.lock, PATIENCE))
        except TimeoutError:
            say(f"Waiting for another run, which is writing {target}.")
            stack.enter_context(locked(scratch.lock))
        scratch.clear()
        stack.callback(scratch.clear)
        scratch.make()
        yield [scratch.drafts / name for name in names]
        scratch.place(names)


def recover(target: Path) -> None:
    """Undoes a killed run's writing of `target`, and waits for a live one that is placing it."""
    scratch = _Scratch(target)
    with suppress(OSError):
        if scratch.folder.exists() or scratch.lock.exists():
            with locked(scratch.lock, PATIENCE if scratch.plan.exists() else 0):
                scratch.clear()


class _Scratch:
    """Its methods are called under its lock."""

    def __init__(self, target: Path) -> None:
        self.target, self.home = target, target.parent
        self.lock = self.home / f".{target.name}.lock"
        self.folder = self.home / f".{target.name}.partial"
        self.drafts, self.earlier = self.folder / "drafts", self.folder / "earlier"
        self.plan = self.folder / "plan.json"
        """The drafts' names. It is there while several renames are under way."""
        self._made = False

    def make(self) -> None:
        for folder in (self.folder, self.drafts, self.earlier):
            folder.mkdir(mode=0o700)
            self._made = True

    def place(self, names: Sequence[str]) -> None:
        """The first name leaves first and arrives last. Its arrival is what counts as success."""
        drafted = [name for name in names if (self.drafts / name).exists()]
        for name in drafted:
            if (self.home / name).is_file() and (self.drafts / name).is_file():
                shutil.copymode(self.home / name, self.drafts / name)
        _flush_all(self.drafts)
        if len(names) > 1 or (self.drafts / names[0]).is_dir():
            self.plan.write_text(json.dumps(drafted))
            for path in (self.plan, self.folder):
                _flush(path)
            for name in names:
                if os.path.lexists(self.home / name):
                    (self.home / name).rename(self.earlier / name)
        for name in reversed(drafted):
            (self.drafts / name).replace(self.home / name)
        _flush(self.home)

    def clear(self) -> None:
        # Another user's folder of this name is never trusted, so `make` then fails.
        if not (self.folder.exists() and (self._made or _is_ours(self.folder))):
            return
        unplaced = (self.drafts / self.target.name).exists() and not os.path.lexists(self.target)
        if unplaced and self.plan.exists():
            self._undo()
        self.plan.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _undo(self) -> None:
        """It can be killed too, and run again."""
        with suppress(ValueError):  # A plan that was cut short has moved nothing yet.
            for name in json.loads(self.plan.read_bytes()):
                if not (self.drafts / name).exists() and (self.home / name).exists():
                    (self.home / name).rename(self.drafts / name)
        for path in sorted(self.earlier.iterdir(), key=lambda path: path.name == self.target.name):
            path.rename(self.home / path.name)


def _is_ours(path: Path) -> bool:
    """Some network drives show one owner for everything, who then stands for us."""
    owners = {path.parent.stat().st_uid, *([os.geteuid()] if os.name == "posix" else [])}
    return not path.is_symlink() and path.stat().st_uid in owners


def _flush_all(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            _flush(path)


def _flush(path: Path) -> None:
    """A network drive may tell of a full disk only here. Not every system can flush a folder."""
    with suppress(OSError if path.is_dir() else PermissionError):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _naming(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # A file within a draft is named by where it was to go.
        shown = re.sub(r"\.[^/\\]+\.partial[/\\]drafts[/\\]", "", str(target))
        raise HilumError(
            f"{shown} cannot be written ({error.strerror or error}). Free some space, close it "
            "if it is open, or choose another path."
        ) from error
