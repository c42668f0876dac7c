"""The feature cache: bytes by key in one SQLite file, readable only by its owner."""

import hashlib
import os
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from hilum.cache.trimming import CHECKPOINTS, ENCODERS, make_private, register_process, size_of
from hilum.console import say
from hilum.errors import HilumError

FEATURES = "features.sqlite"
JOURNAL = f"{FEATURES}-journal"
DEFAULT_LIMIT_GB = 10
MAX_FOLDERS_FRACTION = 0.5
"""The fraction of the limit that encoders and checkpoints may use. Features get the rest."""
_REMEDY = "Set HILUM_CACHE to a folder of your own with free space."
_TABLE = "CREATE TABLE IF NOT EXISTS entries (key BLOB PRIMARY KEY, checksum INTEGER, value BLOB)"
# A damaged index may lead to another key's row, whose checksum is right.
_GET = """SELECT checksum, CAST(value AS BLOB) FROM entries
    WHERE rowid = (SELECT rowid FROM entries WHERE key = :key) AND +key = :key"""
_PUT = "INSERT OR REPLACE INTO entries (key, checksum, value) VALUES (?, ?, ?)"
_BYTES_USED = """SELECT (page_count - freelist_count) * page_size
    FROM pragma_page_count, pragma_freelist_count, pragma_page_size"""
_DROP_OLDEST = """DELETE FROM entries WHERE rowid IN
    (SELECT rowid FROM entries ORDER BY rowid LIMIT 8)"""
_TRANSIENT_ERRORS = ("BUSY", "LOCKED", "FULL", "IOERR", "CANTOPEN", "NOMEM", "TOOBIG")
_warned_of: set[Path] = set()

Result = TypeVar("Result")


def cache_location() -> Path:
    return Path(os.environ.get("HILUM_CACHE") or user_cache_path("hilum")).expanduser().absolute()


def cache_folder() -> Path:
    """Creates the folder. No other run trims it until this process has ended."""
    folder = cache_location()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        register_process(folder, MAX_FOLDERS_FRACTION * limit_in_bytes())
    except OSError as error:
        raise HilumError(
            f"The cache {folder} cannot be made ({error.strerror}). {_REMEDY}"
        ) from error
    return folder


def limit_in_bytes() -> float:
    """The size limit of the whole cache."""
    gigabytes = os.environ.get("HILUM_CACHE_GB") or DEFAULT_LIMIT_GB
    with suppress(ValueError):
        if float(gigabytes) >= 0:
            return float(gigabytes) * 1e9
    raise HilumError(f"HILUM_CACHE_GB is {gigabytes!r}. Give a number, such as 10.")


def cache_key(*parts: object) -> bytes:
    return hashlib.sha256(repr(parts).encode()).digest()


class Cache:
    """Safe across threads and processes. Corruption or a full disk counts as a cache miss."""

    def __init__(self) -> None:
        folder, limit = cache_folder(), limit_in_bytes()
        self.path = folder / FEATURES
        folders = size_of(folder / ENCODERS) + size_of(folder / CHECKPOINTS)
        # On a small disk, the features must leave room for the model that they are for.
        half_the_space = (shutil.disk_usage(folder).free + size_of(self.path)) / 2
        self.limit = min(limit - min(folders, MAX_FOLDERS_FRACTION * limit), half_the_space)
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        try:
            self._inode = self._create_private_file()
        except OSError as error:
            raise HilumError(
                f"The cache {self.path} cannot be opened ({error.strerror}). {_REMEDY}"
            ) from error
        self._attempt(lambda database: None)

    def get(self, key: bytes) -> bytes | None:
        rows = self._attempt(lambda database: database.execute(_GET, {"key": key}).fetchall())
        for checksum, value in rows or ():
            if value is not None and zlib.crc32(value) == checksum:
                return value
        return None

    def put(self, key: bytes, value: bytes) -> bool:
        """Whether it could be written."""

        def write(database: sqlite3.Connection) -> bool:
            with database:
                database.execute(_PUT, (key, zlib.crc32(value), value))
                while database.execute(_BYTES_USED).fetchone()[0] > self.limit:
                    if not database.execute(_DROP_OLDEST).rowcount:
                        break
            return True

        return bool(self._attempt(write))

    def _attempt(self, work: Callable[[sqlite3.Connection], Result]) -> Result | None:
        """A corrupt file is replaced by an empty one, since every later write would fail."""
        with self._lock:
            for _ in range(2):
                try:
                    self._database = self._database or self._open()
                    return work(self._database)
                # SQLite's message may quote damaged bytes, which then cannot be decoded.
                except (sqlite3.Error, UnicodeDecodeError, OSError) as error:
                    name, cause = getattr(error, "sqlite_errorname", ""), str(error)
                    if isinstance(error, OSError) or any(
                        word in name for word in _TRANSIENT_ERRORS
                    ):
                        break
                    self._discard()
            if self.path not in _warned_of:
                _warned_of.add(self.path)
                say(f"The cache {self.path} cannot be used ({cause}). {_REMEDY}")
        return None

    def _create_private_file(self) -> int:
        self.path.touch(mode=0o600)
        make_private(self.path)
        return self.path.stat().st_ino

    def _open(self) -> sqlite3.Connection:
        self._inode = self._create_private_file()
        database = sqlite3.connect(self.path, timeout=60, check_same_thread=False)
        # Entries carry checksums and can be made again, so no write needs to wait for the disk.
        database.execute("PRAGMA synchronous = OFF")
        if not self.path.stat().st_size:
            database.execute("PRAGMA auto_vacuum = FULL")  # The file shrinks with its contents.
        database.execute(_TABLE)
        return database

    def _discard(self) -> None:
        """Another run may have put a new file there already, which stays."""
        if self._database:
            self._database.close()
        self._database = None
        with suppress(OSError):
            if self.path.stat().st_ino == self._inode:
                self.path.with_name(JOURNAL).unlink(missing_ok=True)
                try:
                    self.path.unlink()
                except PermissionError:  # Windows deletes no file that anyone has open.
                    os.truncate(self.path, 0)
