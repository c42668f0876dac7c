"""Arrays that a run reads again and again, spilled to disk beyond a memory limit."""

import tempfile
import threading
import weakref
from collections.abc import Hashable
from contextlib import suppress
from functools import cached_property
from typing import IO, NamedTuple

import numpy as np

from hilum.cache.store import cache_folder

IN_MEMORY = 128_000_000
"""Bytes."""


class _Location(NamedTuple):
    start: int
    shape: tuple[int, ...]
    dtype: np.dtype


class DiskBackedArrays:
    """A dictionary of arrays. Its file is anonymous, so even a killed process leaves nothing.

    The cache would not do: past its limit, every epoch would encode the images again.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, np.ndarray | _Location] = {}
        self._held = self._written = 0
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        with self._lock:
            if self._held + array.nbytes > IN_MEMORY:
                with suppress(OSError):  # With a full disk, it stays in memory.
                    self._entries[key] = self._write(array)
                    return
            self._held += array.nbytes
            self._entries[key] = array

    def __getitem__(self, key: Hashable) -> np.ndarray:
        entry = self._entries[key]
        if not isinstance(entry, _Location):
            return entry
        with self._lock:
            self._file.seek(entry.start)
            count = int(np.prod(entry.shape))
            return np.fromfile(self._file, entry.dtype, count).reshape(entry.shape)

    def get(self, key: Hashable) -> np.ndarray | None:
        return self[key] if key in self else None  # noqa: SIM401 (this is `get`)

    def _write(self, array: np.ndarray) -> _Location:
        self._file.seek(start := self._written)
        if self._file.write(array.tobytes()) != array.nbytes:
            raise OSError("The disk is full.")
        self._written += array.nbytes
        return _Location(start, array.shape, array.dtype)

    @cached_property
    def _file(self) -> IO[bytes]:
        # Not the temporary folder, which is often memory itself.
        file = tempfile.TemporaryFile(buffering=0, dir=cache_folder())  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file
