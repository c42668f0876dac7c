"""Whether a point or a comma is the decimal mark. "1,234" and "1.234" do not say by themselves."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hilum.tables.cells import Cells
from hilum.tables.units import LONGEST_NUMBER

EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
OTHER_MARK = {".": ",", ",": "."}
_SAMPLE, _SAMPLED_ROWS = 200, 2000


@dataclass(frozen=True)
class Marks:
    decimal: str | None = None
    """The mark that the table's clear cells use."""
    stated: bool = False
    """Whether the user named it."""
    point_is_usual: bool = True
    """Whether, with no evidence, "1.234" is a decimal. Not in a semicolon-separated file."""


def sampled(sample: Cells, cells: Cells, rows_above: int) -> Cells:
    """A column's sample for `table_marks`, extended from its next `cells`."""
    if rows_above >= _SAMPLED_ROWS or len(sample) == _SAMPLE:
        return sample
    more = cells[: _SAMPLED_ROWS - rows_above].drop_null()[: _SAMPLE - len(sample)]
    beginnings = pc.utf8_slice_codeunits(more, 0, LONGEST_NUMBER)
    return pa.chunked_array(sample.chunks + beginnings.cast(pa.string()).chunks, pa.string())


def table_marks(samples: Iterable[Cells], separator: str, stated: str | None) -> Marks:
    if stated:
        return Marks(stated, stated=True)
    chunks = [chunk for cells in samples for chunk in cells.chunks]
    sample = pa.chunked_array(chunks, pa.string())
    points, commas = (_clear_decimals(sample, mark) for mark in (r"\.", ","))
    if points > 4 * commas:
        return Marks(".")
    if commas > 4 * points:
        return Marks(",")
    return Marks(point_is_usual=separator != ";" and not commas)


def _clear_decimals(cells: Cells, mark: str) -> int:
    digits = rf"\d+{mark}(\d\d?|\d{{4,}})|(0|\d{{4,}}|\d+[.,' ]\d{{3}}){mark}\d\d?|0{mark}\d+"
    pattern = rf"^[\s<>=≤≥+-]*({digits})($|[^\d.,/:-])"
    return pc.sum(pc.match_substring_regex(cells, pattern)).as_py() or 0
