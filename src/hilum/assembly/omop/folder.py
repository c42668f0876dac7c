"""Finding and reading the tables of one CDM, in either letter case and in any format."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from hilum.assembly.folders import Listing
from hilum.assembly.parts import table_parts
from hilum.errors import HilumError
from hilum.tables.cells import Cells
from hilum.tables.options import FileOptions
from hilum.tables.table import Table

_EXTENSION = r"\.(csv|tsv|txt|parquet|zip|gz|bz2|xz|zst|xlsx|sas7bdat)"
_NULLS = pa.array(["", "NULL", "null", "\\N", "NA", "NaN", "nan", "NaT"])


@dataclass(frozen=True)
class CdmFolder:
    listing: Listing
    options: FileOptions

    def files(self, table: str) -> list[Path]:
        """PERSON.csv, cdm.person.csv.gz, person_001.parquet, or the files in a folder person/."""
        named = rf"(.*/)?(\w+\.|cdm_|omop_)?{table}([-_.](part[-_]?)?\d+|(\.parquet)?/[^_].*)?"
        pattern = re.compile(f"{named}{_EXTENSION}({_EXTENSION})?", re.IGNORECASE)
        return [self.listing.root / p for p in self.listing.places if pattern.fullmatch(p)]

    def parts(self, path: Path) -> Iterator[Table]:
        """With headers in lower case."""
        name = str(Path(self.listing.name, path.relative_to(self.listing.root)))
        for part in table_parts(path, self.options):
            columns = {header.lower(): cells for header, cells in part.columns.items()}
            yield replace(part, name=name, columns=columns, typed=frozenset())

    def filled_files(self, table: str) -> list[Path]:
        """A dump has a file with only a header for each table that is not used."""
        return [path for path in self.files(table) if self._has_rows(path)]

    def _has_rows(self, path: Path) -> bool:
        try:
            return len(next(self.parts(path))) > 0
        except HilumError as error:
            if "has no rows" in str(error) or not path.stat().st_size:
                return False
            raise

    def all_parts(self, table: str) -> Iterator[Table]:
        return (part for path in self.filled_files(table) for part in self.parts(path))


def field(part: Table, name: str, required: bool = False) -> Cells:
    """A column with nulls for empty cells. One that the table lacks is all nulls."""
    if name not in part.columns:
        if required:
            raise HilumError(f"{part.name} has no column {name!r}, which OMOP CDM 5 requires.")
        return pa.chunked_array([pa.nulls(len(part), pa.string())])
    cells = part.columns[name].cast(pa.string())
    if pc.any(is_null := pc.is_in(cells, _NULLS)).as_py():
        cells = pc.if_else(is_null, None, cells)
    # pandas writes whole numbers with ".0" in a column with gaps.
    is_float = name.endswith("_id") and pc.any(pc.ends_with(cells, ".0")).as_py()
    return pc.replace_substring_regex(cells, r"^(\d+)\.0$", r"\1") if is_float else cells


def times(part: Table, event: str, required: bool = False) -> Cells:
    """From `event`_datetime, or else `event`_date. The CDM writes midnight for an unknown time."""
    precise = field(part, f"{event}_datetime")
    day = field(part, f"{event}_date", required and f"{event}_datetime" not in part.columns)
    stated = pc.coalesce(precise, day).combine_chunks()
    likely = pc.match_substring(stated, "0:00").fill_null(False)  # replacing is much slower
    few = stated.filter(likely).dictionary_encode()
    bare = pc.replace_substring_regex(
        few.dictionary, r"[ T]0?0:00(:00(\.0+)?)?( ?[A-Z+-].*)?$", r" \3"
    )
    stated = pc.replace_with_mask(stated, likely, bare.take(few.indices))
    return pa.chunked_array([pc.utf8_trim_whitespace(stated)])


def looked_up(keys: Cells, mapping: dict[str, str]) -> Cells:
    """Null where a key is null, or maps to nothing."""
    encoded = keys.combine_chunks().dictionary_encode()
    found = pa.array(
        [mapping.get(key) or None for key in encoded.dictionary.to_pylist()], pa.string()
    )
    return pa.chunked_array([found.take(encoded.indices)])
