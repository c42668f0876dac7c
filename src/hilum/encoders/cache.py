"""The feature cache: bytes by key in one SQLite file, for its owner alone."""

import hashlib
import os
import sqlite3
import threading
import time
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from hilum.errors import HilumError

DEFAULT_LIMIT_GB = 10
_TABLE = """CREATE TABLE IF NOT EXISTS entries
    (key BLOB PRIMARY KEY, written REAL, checksum INTEGER, value BLOB)"""


def cache_folder() -> Path:
    folder = Path(os.environ.get("HILUM_CACHE") or user_cache_path("hilum"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HilumError(
            f"The cache folder {folder} cannot be made ({error.strerror}). "
            "Set HILUM_CACHE to a folder that you can write to."
        ) from error
    return folder


def cache_key(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


class Cache:
    """Safe across threads and processes. A damaged entry, or a full disk, is only a miss."""

    def __init__(self) -> None:
        self.path = cache_folder() / "features.sqlite"
        self._lock = threading.Lock()
        try:
            self._database = self._open()
        except sqlite3.OperationalError:
            raise
        except sqlite3.DatabaseError:
            self.path.unlink()
            self._database = self._open()

    def _open(self) -> sqlite3.Connection:
        self.path.touch(mode=0o600)
        database = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        # Entries carry checksums and can be made again, so no write needs to wait for the disk.
        database.execute("PRAGMA synchronous = OFF")
        database.execute(_TABLE)
        return database

    def get(self, key: bytes) -> bytes | None:
        with self._lock, suppress(sqlite3.DatabaseError):
            query = "SELECT checksum, value FROM entries WHERE key = ?"
            for checksum, value in self._database.execute(query, (key,)).fetchall():
                if zlib.crc32(value) == checksum:
                    return value
        return None

    def put(self, key: bytes, value: bytes) -> None:
        with self._lock, suppress(sqlite3.DatabaseError), self._database as database:
            entry = key, time.time(), zlib.crc32(value), value
            database.execute("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", entry)
