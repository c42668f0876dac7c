"""Locks between processes. The system frees them when their holder dies, however it dies."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def locked(path: Path, seconds: float = -1) -> Iterator[None]:
    """Waits for the lock, by default for ever, else raises `TimeoutError`. Leaves no file."""
    from filelock import FileLock

    with FileLock(path, timeout=seconds, thread_local=False):
        try:
            yield
        finally:
            # Windows refuses this, and there filelock removes the file itself.
            with suppress(OSError):
                path.unlink()


def is_held(path: Path) -> bool:
    """The file of a lock that no one holds is removed."""
    try:
        with locked(path, 0):
            return False
    except TimeoutError:
        return True
