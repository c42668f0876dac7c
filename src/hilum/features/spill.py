"""Arrays that a run reads again and again, memory-mapped from disk beyond a limit.

The system can page them out, and threads read them without a lock or a copy. The files are
anonymous, so even a killed process leaves nothing.
"""

import math
import mmap
import tempfile
import threading
from collections.abc import Hashable
from contextlib import suppress

import numpy as np
from numpy.typing import DTypeLike

from hilum.cache.store import cache_folder

IN_MEMORY = 128_000_000
"""Bytes."""
_ALIGNMENT = 64
_BLOCK = 1 << 22


def disk_backed_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Like `np.zeros`, for an array that grows with the table. A small one stays in memory."""
    if (size := math.prod(shape) * np.dtype(dtype).itemsize) > IN_MEMORY // 2:
        with suppress(OSError):  # With a full disk, it stays in memory.
            return _mapped(size).view(dtype).reshape(shape)
    return np.zeros(shape, dtype)


class DiskBackedArrays:
    """A dictionary of arrays. What it gives is a view, which the caller must not change.

    The cache would not do: past its limit, every epoch would encode the images again.
    """

    def __init__(self) -> None:
        self._entries: dict[Hashable, np.ndarray] = {}
        self._held = self._written = 0
        self._free = np.zeros(0, np.uint8)
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, key: Hashable) -> bool:
        return key in self._entries

    def __setitem__(self, key: Hashable, array: np.ndarray) -> None:
        with self._lock:
            if self._held + array.nbytes > IN_MEMORY:
                with suppress(OSError):  # With a full disk, it stays in memory.
                    self._entries[key] = self._moved_to_disk(array)
                    return
            self._held += array.nbytes
            self._entries[key] = array

    def __getitem__(self, key: Hashable) -> np.ndarray:
        return self._entries[key]

    def get(self, key: Hashable) -> np.ndarray | None:
        return self._entries.get(key)

    def _moved_to_disk(self, array: np.ndarray) -> np.ndarray:
        size = array.nbytes + -array.nbytes % _ALIGNMENT
        if size > len(self._free):
            # Each mapping keeps a file open, so they grow with the total.
            self._free = _mapped(max(size, IN_MEMORY // 2, self._written // 8))
        place, self._free = self._free[: array.nbytes], self._free[size:]
        self._written += size
        stored = place.view(array.dtype).reshape(array.shape)
        stored[...] = array
        return stored


def _mapped(size: int) -> np.ndarray:
    # Not the temporary folder, which is often memory itself.
    with tempfile.TemporaryFile(dir=cache_folder()) as file:
        # Written out: a sparse file would kill the process with SIGBUS once the disk is full.
        zeros = memoryview(bytes(min(size, _BLOCK)))
        for start in range(0, size, _BLOCK):
            file.write(zeros[: size - start])
        file.flush()
        return np.frombuffer(mmap.mmap(file.fileno(), size), np.uint8)
