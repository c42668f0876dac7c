"""Atomic writes, even if the process is killed or the power fails.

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
from hilum.outputs import claim, mark, release

QUIET_WAIT_SECONDS = 5
"""How long to wait for another run's lock before telling the user."""
# On Windows a file keeps for ever the access list of the folder that it was made in, so a closed
# one would shut colleagues out of every output on a shared drive.
_DRAFTS_MODE = 0o777 if os.name == "nt" else 0o700


def check_writable(target: Path) -> None:
    """Fails before long work, rather than after it, where `target` could not be made."""
    with _write_errors(target):
        parent = next(folder for folder in target.absolute().parents if folder.exists())
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise HilumError(f"{target} cannot be written: {parent} is not a folder open to you.")
        _Staging(target).folder.exists()  # It raises for a name that is too long.
        recover(target)


def check_output(target: Path, *sources: object, overwrite: bool = False) -> None:
    """Fails early where a file could not be written, or may not be: see `outputs`."""
    with _write_errors(target):
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "a device or a pipe"
            raise HilumError(f"{target} is {kind}. Give --out the name of a file.")
    check_writable(target)
    paths = [Path(each).expanduser() for each in sources if isinstance(each, str | os.PathLike)]
    claim(target, paths, overwrite=overwrite)


def to_json(value: object) -> str:
    return json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False)


def write_text(text: str, target: Path) -> None:
    with replacing(target) as draft:
        draft.write_text(text, "utf-8")


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a path to make a file or folder at. It takes `target`'s place only on success."""
    linked = os.path.islink(target)  # noqa: PTH114 (it never raises)
    with replacing_together(Path(os.path.realpath(target)) if linked else target) as (draft,):
        yield draft


@contextmanager
def replacing_together(target: Path, *companions: Path) -> Iterator[list[Path]]:
    """As `replacing`, for outputs in one folder that must match. Yields a draft for each.

    Whenever `target` is there, the companions beside it are its own. One that gets no draft is
    removed.
    """
    staging, names = _Staging(target), [path.name for path in (target, *companions)]
    with _write_errors(target), ExitStack() as stack:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(locked(staging.lock, QUIET_WAIT_SECONDS))
        except TimeoutError:
            say(f"Waiting for another run, which is writing {target}.")
            stack.enter_context(locked(staging.lock))
        staging.clear()
        stack.callback(staging.clear)
        staging.make()
        yield [staging.drafts / name for name in names]
        for name in names:
            mark(staging.drafts / name, target.parent / name)
        staging.commit(names)
        release()


def recover(target: Path) -> None:
    """Undoes a killed run's writing of `target`, and waits for a live one that is committing it."""
    staging = _Staging(target)
    with suppress(OSError):
        if staging.folder.exists() or staging.lock.exists():
            with locked(staging.lock, QUIET_WAIT_SECONDS if staging.journal.exists() else 0):
                staging.clear()


class _Staging:
    """The folder where outputs are drafted. Its methods are called under its lock."""

    def __init__(self, target: Path) -> None:
        self.target, self.parent = target, target.parent
        self.lock = self.parent / f".{target.name}.lock"
        self.folder = self.parent / f".{target.name}.partial"
        self.drafts, self.backups = self.folder / "drafts", self.folder / "earlier"
        self.journal = self.folder / "plan.json"
        """The drafts' names. It is there while several renames are under way."""
        self._made = False

    def make(self) -> None:
        for folder in (self.folder, self.drafts, self.backups):
            folder.mkdir(mode=_DRAFTS_MODE)
            self._made = True

    def commit(self, names: Sequence[str]) -> None:
        """The first name is moved away first and put in place last, which is the commit point."""
        drafted = [name for name in names if (self.drafts / name).exists()]
        for name in drafted:
            if (self.parent / name).is_file() and (self.drafts / name).is_file():
                with suppress(OSError):  # Some shared drives have no modes to set.
                    shutil.copymode(self.parent / name, self.drafts / name)
        _fsync_all(self.drafts)
        if len(names) > 1 or (self.drafts / names[0]).is_dir():
            self.journal.write_text(json.dumps(drafted))
            for path in (self.journal, self.folder):
                _fsync(path)
            for name in names:
                if os.path.lexists(self.parent / name):
                    (self.parent / name).rename(self.backups / name)
        for name in reversed(drafted):
            (self.drafts / name).replace(self.parent / name)
        _fsync(self.parent)

    def clear(self) -> None:
        # Another user's folder of this name is never trusted, so `make` then fails.
        if not (self.folder.exists() and (self._made or _is_ours(self.folder))):
            return
        uncommitted = (self.drafts / self.target.name).exists() and not os.path.lexists(self.target)
        if uncommitted and self.journal.exists():
            self._undo()
        self.journal.unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)

    def _undo(self) -> None:
        """Rolls back a commit. It is safe to repeat if it is interrupted itself."""
        with suppress(ValueError):  # A journal that was cut short has moved nothing yet.
            for name in json.loads(self.journal.read_bytes()):
                if not (self.drafts / name).exists() and (self.parent / name).exists():
                    (self.parent / name).rename(self.drafts / name)
        for path in sorted(self.backups.iterdir(), key=lambda path: path.name == self.target.name):
            path.rename(self.parent / path.name)


def _is_ours(path: Path) -> bool:
    """Some network drives show one owner for everything, so the parent's owner counts too."""
    owners = {path.parent.stat().st_uid, *([os.geteuid()] if os.name == "posix" else [])}
    return not path.is_symlink() and path.stat().st_uid in owners


def _fsync_all(folder: Path) -> None:
    for path in (*folder.rglob("*"), folder):
        if not path.is_symlink():
            _fsync(path)


def _fsync(path: Path) -> None:
    """A network drive may report a full disk only here. Not every system can flush a folder."""
    with suppress(OSError if path.is_dir() else PermissionError):
        descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def _write_errors(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        # A file within a draft is named by where it was to go.
        shown = re.sub(r"\.[^/\\]+\.partial[/\\]drafts[/\\]", "", str(target))
        raise HilumError(
            f"{shown} cannot be written ({error.strerror or error}). Free some space, close it "
            "if it is open, or choose another path."
        ) from error
