"""Cells as text: missing values, normalisation, and quoting in messages."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeAlias

import numpy as np
import pyarrow as pa

Cells: TypeAlias = pa.ChunkedArray
"""One column as text, with nulls for empty cells."""

_MISSING = frozenset(
    {"", "-", "--", "---", "–", "—", ".", "/", "?", "na", "n/a", "n.a.", "n.a", "<na>", "nan"}
    | {"-nan", "+nan", "nat", "null", "\\n", "inf", "-inf", "+inf", "infinity", "-infinity"}
    | {"#n/a", "#na", "#nv", "#value!", "#div/0!", "#ref!", "#num!", "#name?", "#null!"}
)
_INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u2060"))
_LONGEST_NORMALISED = 1000
_DECIMAL = re.compile(r"(-?\d+)[.,](\d+)")


def tidy(cell: str) -> str:
    """The cell without invisible marks, and with single spaces between its words."""
    return " ".join((cell if cell.isascii() else cell.translate(_INVISIBLE)).split())


def normalised(text: str, form: Literal["NFC", "NFKC", "NFKD"] = "NFKC") -> str:
    """A long text is left alone, since a run of accents takes quadratic time."""
    return unicodedata.normalize(form, text) if len(text) <= _LONGEST_NORMALISED else text


def fold(cell: str) -> str:
    """One spelling for all ways to type a value: "Male " and "MALE", or "1" and "1.0"."""
    key = tidy(normalised(cell)).casefold()
    if decimal := _DECIMAL.fullmatch(key):
        return f"{decimal[1]}.{decimal[2]}".rstrip("0").rstrip(".")
    return key


def is_missing(cell: str) -> bool:
    return cell.strip().casefold() in _MISSING


def as_text(cell: str) -> str:
    return "" if is_missing(cell) else cell.strip()


def as_note(cell: str) -> str:
    return as_text(cell).replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def as_category(cell: str) -> str:
    return "" if is_missing(cell) else fold(cell)


def distinct(cells: Cells) -> tuple[list[str], np.ndarray]:
    """The different cells in order of appearance, and each row's index into them."""
    encoded = cells.fill_null("").combine_chunks().dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()


def mapped(cells: Cells, read: Callable[[str], Any], dtype: type = object) -> np.ndarray:
    """`read` of every cell, called once for each different one."""
    values, codes = distinct(cells)
    return np.array([read(value) for value in values], dtype=dtype)[codes]


def from_texts(texts: Iterable[str]) -> Cells:
    return pa.chunked_array([pa.array([text or None for text in texts], pa.string())])


def quoted(values: Iterable[str], limit: int = 3) -> str:
    """The first few different values, for a message."""
    different = list(dict.fromkeys(values))
    shown = [repr(value if len(value) <= 60 else value[:57] + "...") for value in different[:limit]]
    return ", ".join(shown) + (", ..." if len(different) > limit else "")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def commonest_spellings(cells: Cells) -> dict[str, str]:
    """For each folded value, the way it is most often typed."""
    values, codes = distinct(cells)
    counts: Counter[str] = Counter()
    for value, count in zip(values, np.bincount(codes), strict=True):
        counts[tidy(value)] += count
    return {fold(spelling): spelling for spelling, _ in reversed(counts.most_common())}
