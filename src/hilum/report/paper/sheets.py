"""A table of a manuscript, for its CSV file and its place in the Word file."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from hilum.evaluation.wording import decimal, with_interval

Cell = str | Mapping[str, Any]
"""Text, or an estimate as `{"value", "low", "high"}`."""


@dataclass(frozen=True)
class Sheet:
    name: str
    """Of its file."""
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = field(default_factory=list)
    keys: int = 1
    """How many columns name a row. A repeated name is printed once."""
    of_ratios: bool = False
    """Whether the ends of an interval may differ by orders of magnitude."""

    def frame(self) -> pd.DataFrame:
        """An estimate becomes three columns of numbers."""
        headers, columns = [], []
        for k, header in enumerate(self.header):
            cells = [row[k] for row in self.rows]
            if self._has_estimates(k):
                for end, suffix in (("value", ""), ("low", " low"), ("high", " high")):
                    headers.append(header + suffix)
                    columns.append([_number(cell, end) for cell in cells])
            else:
                headers.append(header)
                columns.append([str(cell) for cell in cells])
        return pd.DataFrame(zip(*columns, strict=True), columns=headers)

    def printed(self) -> list[list[str]]:
        """The header, then the rows."""
        header = [
            f"{name} (95% CI)" if self._has_estimates(k) else name
            for k, name in enumerate(self.header)
        ]
        printed, before = [header], list[Cell]()
        for row in self.rows:
            repeated = sum(list(row[:k]) == before[:k] for k in range(1, self.keys))
            printed.append([""] * repeated + [self._text(cell) for cell in row[repeated:]])
            before = list(row)
        return printed

    def _text(self, cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        if self.of_ratios and cell["value"] is not None:
            return "{} ({} to {})".format(*(decimal(cell[end]) for end in ("value", "low", "high")))
        return with_interval(cell, 3).replace("-", "−")

    def _has_estimates(self, column: int) -> bool:
        return any(not isinstance(row[column], str) for row in self.rows)


def _number(cell: Cell, end: str) -> str:
    if isinstance(cell, str):
        return cell if end == "value" else ""
    return "" if cell[end] is None else f"{cell[end]:.6g}"
