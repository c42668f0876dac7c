"""Bounding the cache's folders of encoders and checkpoints, without touching what a run needs.

Each process that uses the cache holds a lock in `RUNS`. Only one that finds itself alone deletes
anything, and only before it begins or as it ends.
"""

import atexit
import math
import os
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from hilum.locks import is_held, locked

ENCODERS, CHECKPOINTS, RUNS = "hilum-encoders", "hilum-checkpoints", "hilum-runs"
CHECKPOINT_DAYS = 30
_DAY = 24 * 3600

_own_locks: dict[Path, Path] = {}
_held = ExitStack()
_threads = threading.Lock()


def register_process(folder: Path, max_bytes: float) -> None:
    """Counts this process among the cache's users. The folders are limited to `max_bytes`."""
    with _threads:
        # The cache itself may be a folder that is open to others.
        for name in (ENCODERS, CHECKPOINTS, RUNS):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
            make_private(folder / name)
        if folder in _own_locks and _own_locks[folder].exists():
            return
        with exclusive_access(folder) as alone:
            if alone and folder not in _own_locks:
                _trim(folder, max_bytes)
            _own_locks[folder] = folder / RUNS / f"{uuid4().hex}.lock"
            _held.enter_context(locked(_own_locks[folder]))
        _held.callback(_trim_at_exit, folder, max_bytes, os.getpid())
        # Registered last, so that it runs before filelock's own handlers.
        atexit.unregister(_held.close)
        atexit.register(_held.close)


@contextmanager
def exclusive_access(folder: Path) -> Iterator[bool]:
    """Yields whether no other process is using the cache. None can begin to, inside this block."""
    with locked(folder / f"{RUNS}.lock"):
        others = set((folder / RUNS).glob("*.lock")) - {_own_locks.get(folder)}
        yield sum(map(is_held, others)) == 0


def make_private(path: Path) -> None:
    if (mode := path.stat().st_mode) & 0o077:
        path.chmod(mode & 0o700)


def size_of(path: Path) -> int:
    return sum(status.st_size for status in _files_in(path))


def _trim_at_exit(folder: Path, max_bytes: float, process: int) -> None:
    if process == os.getpid() and (folder / RUNS).is_dir():
        with suppress(OSError), exclusive_access(folder) as alone:
            if alone:
                _trim(folder, max_bytes)


def _trim(folder: Path, max_bytes: float) -> None:
    """Evicts the least recently used entries, and expired checkpoints."""
    entries = [
        (max((max(file.st_atime, file.st_mtime) for file in _files_in(path)), default=0), path)
        for name in (ENCODERS, CHECKPOINTS)
        for path in (folder / name).glob("*")
        if path.is_dir()
    ]
    for used, path in sorted(entries, reverse=True):
        days = CHECKPOINT_DAYS if path.parent.name == CHECKPOINTS else math.inf
        if (size := size_of(path)) > max_bytes or time.time() - used > days * _DAY:
            shutil.rmtree(path, ignore_errors=True)
        else:
            max_bytes -= size


def _files_in(path: Path) -> list[os.stat_result]:
    """Another run may remove any of them meanwhile."""
    found = []
    within = (Path(parent, name) for parent, _, names in os.walk(path) for name in names)
    for file in within if path.is_dir() else [path]:
        with suppress(OSError):
            found.append(file.stat())
    return found
