"""Arrays that a run reads again and again, memory-mapped from disk beyond a limit.

The system can page them out, and threads read them without a lock or a copy. The files are
anonymous, so even a killed process leaves nothing.
"""

import math
import mmap
import shutil
import tempfile
import threading
from collections.abc import Hashable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from hilum.cache.store import FEATURES, cache_folder, limit_in_bytes
from hilum.cache.trimming import size_of
from hilum.errors import HilumError

IN_MEMORY = 128_000_000
"""Bytes."""
_ALIGNMENT = 64
_BLOCK = 1 << 22
_REMEDY = "Free some space, or set HILUM_CACHE to a folder on a larger disk."


def require_disk(size: int, purpose: str) -> None:
    """Fails unless `size` bytes can be spilled, and cached too as far as the cache's limit goes."""
    if size <= IN_MEMORY:
        return
    folder = cache_folder()
    needed = size + min(size, max(limit_in_bytes() - size_of(folder / FEATURES), 0))
    if needed > (free := shutil.disk_usage(folder).free):
        raise HilumError(
            f"{purpose} needs about {needed / 1e9:.1f} GB of disk, and {folder} has "
            f"{free / 1e9:.1f} GB free. {_REMEDY}"
        )


def disk_backed_zeros(shape: tuple[int, ...], dtype: DTypeLike) -> np.ndarray:
    """Like `np.zeros`, for an array that grows with the table. A small one stays in memory."""
    if (size := math.prod(shape) * np.dtype(dtype).itemsize) > IN_MEMORY // 4:
        return _mapped(size).view(dtype).reshape(shape)
    return np.zeros(shape, dtype)


def disk_backed_take(array: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Like `array[rows]`, for ascending indices or a mask. It may be `array` itself."""
    rows = np.arange(len(array))[rows]
    if len(rows) == len(array):
        return array
    taken = disk_backed_zeros((len(rows), *array.shape[1:]), array.dtype)
    return array.take(rows, axis=0, out=taken, mode="clip")  # The default mode makes a copy.


def disk_backed_concatenate(arrays: Sequence[np.ndarray]) -> np.ndarray:
    """Like `np.concatenate`. It may be the only one of `arrays` itself."""
    if len(arrays) == 1:
        return arrays[0]
    shape = sum(map(len, arrays)), *arrays[0].shape[1:]
    return np.concatenate(arrays, out=disk_backed_zeros(shape, np.result_type(*arrays)))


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
                array = self._moved_to_disk(array)
            else:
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
    folder = cache_folder()  # Not the temporary folder, which is often memory itself.
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            # Written out: a sparse file would kill the process with SIGBUS once the disk is full.
            zeros = memoryview(bytes(min(size, _BLOCK)))
            for start in range(0, size, _BLOCK):
                file.write(zeros[: size - start])
            file.flush()
            return np.frombuffer(mmap.mmap(file.fileno(), size), np.uint8)
    except OSError as error:
        raise HilumError(
            f"Features cannot be written to {folder} ({error.strerror}). {_REMEDY}"
        ) from error
