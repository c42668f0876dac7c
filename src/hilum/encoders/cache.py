"""The feature cache: bytes by key in one SQLite file, for its owner alone."""

import hashlib
import os
import sqlite3
import threading
import zlib
from contextlib import suppress
from pathlib import Path

from platformdirs import user_cache_path

from hilum.errors import HilumError

FEATURES, ENCODERS, CHECKPOINTS = "features.sqlite", "hilum-encoders", "hilum-checkpoints"
DEFAULT_LIMIT_GB = 10
_MOVE = "Set HILUM_CACHE to a folder that you can write to."
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"
_BYTES_USED = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_OLDEST = """DELETE FROM entries WHERE rowid IN
    (SELECT rowid FROM entries ORDER BY rowid LIMIT 8)"""


def cache_folder() -> Path:
    folder = Path(os.environ.get("HILUM_CACHE") or user_cache_path("hilum"))
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise HilumError(
            f"The cache {folder} cannot be made ({error.strerror}). {_MOVE}"
        ) from error
    return folder


def limit_in_bytes() -> float:
    """Past it, the oldest entries go."""
    gigabytes = os.environ.get("HILUM_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(gigabytes) * 1e9
    except ValueError as error:
        raise HilumError(f"HILUM_CACHE_GB is {gigabytes!r}. Give a number, such as 10.") from error


def cache_key(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


class Cache:
    """Safe across threads and processes. A damaged entry, or a full disk, is only a miss."""

    def __init__(self) -> None:
        self.path = cache_folder() / FEATURES
        self._lock = threading.Lock()
        self._limit = limit_in_bytes()
        try:
            self._database = self._open()
        except (OSError, sqlite3.OperationalError) as error:
            raise HilumError(
                f"The cache {self.path} cannot be opened ({error}). {_MOVE}"
            ) from error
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
            query = "INSERT OR REPLACE INTO entries (key, checksum, value) VALUES (?, ?, ?)"
            database.execute(query, (key, zlib.crc32(value), value))
            while database.execute(_BYTES_USED).fetchone()[0] > self._limit:
                if not database.execute(_DROP_OLDEST).rowcount:
                    break
