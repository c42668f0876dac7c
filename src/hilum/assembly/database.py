"""The DuckDB database in which values are joined to cases. What does not fit goes to disk."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa

from hilum.errors import HilumError
from hilum.machine import allowed_cores

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

_MEMORY = "700MB"
_BATCH = 1 << 17


class Database:
    def __init__(self, connection: "DuckDBPyConnection") -> None:
        self._connection = connection

    def add(self, **tables: dict[str, Any]) -> None:
        """`tables` are columns by name. Each stays under its name until another replaces it."""
        for name, columns in tables.items():
            self._connection.register(name, pa.table(columns))

    def run(self, query: str, **tables: dict[str, Any]) -> "DuckDBPyConnection":
        self.add(**tables)
        return self._connection.execute(query)

    def arrays(self, query: str, **tables: dict[str, Any]) -> list[np.ndarray]:
        return list(self.run(query, **tables).fetchnumpy().values())

    def batches(self, query: str) -> Iterator[list[np.ndarray]]:
        """For a result that may not fit in memory."""
        for batch in self._connection.sql(query).to_arrow_reader(_BATCH):
            yield [column.to_numpy(zero_copy_only=False) for column in batch.columns]


@contextmanager
def database() -> Iterator[Database]:
    import duckdb

    with tempfile.TemporaryDirectory(prefix="hilum-") as folder:
        settings: dict[str, Any] = {
            "temp_directory": folder,
            "memory_limit": _MEMORY,
            "threads": min(allowed_cores(), 4),  # each needs its share of the memory
            "preserve_insertion_order": False,
            "autoinstall_known_extensions": False,
            "python_enable_replacements": False,
        }
        try:
            with duckdb.connect(config=settings) as connection:
                connection.execute("SET enable_progress_bar = false")
                yield Database(connection)
        except (duckdb.OutOfMemoryException, duckdb.IOException) as error:
            raise HilumError(
                f"The join ran out of memory, or of room in {tempfile.gettempdir()}. Name a "
                "folder with more room in TMPDIR, shorten --window, or --ignore some tests."
            ) from error
