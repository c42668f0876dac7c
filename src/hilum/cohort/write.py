"""Writing a table whole or not at all, with every text cell staying text."""

import json
import math
import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from hilum.cohort.formulas import escape
from hilum.errors import HilumError
from hilum.files import replacing

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767


def write_table(frame: pd.DataFrame, path: str | os.PathLike) -> None:
    """Write CSV, or what the suffix names: .tsv, .xlsx, .parquet or .jsonl."""
    target = Path(path).expanduser()
    suffix = target.suffix.lower()
    with replacing(target) as draft:
        if suffix == ".xlsx":
            _write_workbook(frame, draft)
        elif suffix == ".parquet":
            _map_texts(frame, str).to_parquet(draft, index=False)
        elif suffix in (".jsonl", ".ndjson"):
            _write_json_lines(frame, draft)
        else:
            text = delimited(frame, "\t" if suffix == ".tsv" else ",")
            draft.write_text(text, encoding="utf-8", newline="")


def _map_texts(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            texts = column.astype(object).map(lambda cell: change(str(cell)), na_action="ignore")
            changed.isetitem(position, texts)
    return changed.rename(columns=lambda header: change(str(header)))


def delimited(frame: pd.DataFrame, separator: str = ",") -> str:
    write = partial(_map_texts(frame, escape).to_csv, sep=separator, index=False)
    text = write(lineterminator="\n")
    if "\r" in text:  # a cell may be quoted only for the characters of the line end
        text = write(lineterminator="\r\n")
    return text


def _plain_rows(frame: pd.DataFrame) -> list[list[Any]]:
    def plain(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value if isinstance(value, str | int | float | None) else str(value)

    cells = frame.astype(object).where(frame.notna(), None)
    return [[plain(value) for value in row] for row in cells.itertuples(index=False)]


def _write_json_lines(frame: pd.DataFrame, path: Path) -> None:
    headers = [str(header) for header in frame.columns]
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for row in _plain_rows(frame):
            file.write(json.dumps(dict(zip(headers, row, strict=True)), ensure_ascii=False) + "\n")


def _write_workbook(frame: pd.DataFrame, path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    rows = [[str(header) for header in frame.columns], *_plain_rows(frame)]
    longest = max((len(cell) for row in rows for cell in row if isinstance(cell, str)), default=0)
    if len(frame) > _EXCEL_ROWS or frame.shape[1] > _EXCEL_COLUMNS or longest > _EXCEL_CHARACTERS:
        raise HilumError("The table, or one of its cells, is too large for Excel. Write a .csv.")
    book = Workbook(write_only=True)
    sheet = book.create_sheet("cases")

    def text_cell(text: str) -> Any:
        # XML cannot hold these control characters.
        cell = WriteOnlyCell(sheet, re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f]", " ", text))
        cell.data_type = "s"
        return cell

    for row in rows:
        sheet.append([text_cell(value) if isinstance(value, str) else value for value in row])
    book.save(path)
