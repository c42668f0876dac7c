"""What a name shows: a table, or a mask or hidden file, which is no case."""

import re
from pathlib import PurePath

from hilum.tables.headers import header_words

_MASK = re.compile(r"\b(masks?|segmentations?|seg)\b|lungmask")
_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zip)$")
_TABLE_SUFFIXES = frozenset(
    {".csv", ".tsv", ".xlsx", ".xls", ".ods", ".parquet", ".jsonl"}
    | {".dta", ".sav", ".zsav", ".por", ".sas7bdat", ".xpt"}
)


def table_suffix(name: str) -> str:
    """In lower case, and that of what is packed: ".csv" for "LABS.CSV.GZ"."""
    return PurePath(_PACKED.sub("", name.lower())).suffix


def is_table_name(name: str) -> bool:
    return table_suffix(name) in _TABLE_SUFFIXES


def is_mask(header: str) -> bool:
    return bool(_MASK.search(header_words(header)))


def is_visible(name: str) -> bool:
    """False for what systems and archivers leave in a folder."""
    return not name.startswith((".", "__"))
