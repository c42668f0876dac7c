"""Writing a table atomically, with text cells escaped so that they stay text."""

import codecs
import io
import json
import math
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa

from hilum.errors import HilumError
from hilum.files import replacing
from hilum.tables.formulas import escape

_EXCEL_ROWS, _EXCEL_COLUMNS, _EXCEL_CHARACTERS = 1_048_575, 16_384, 32_767
_TOO_LARGE = "The table, or one of its cells, is too large for Excel. Write a .csv."
_ROW_GROUP = 1 << 14


def write_table(frame: pd.DataFrame, path: str | os.PathLike) -> None:
    """Write CSV, or what the suffix names: .tsv, .xlsx, .parquet or .jsonl."""
    write_parts([frame], len(frame), path)


def write_parts(parts: Iterable[pd.DataFrame], rows: int, path: str | os.PathLike) -> None:
    """`write_table` for `rows` rows that come as frames with the same columns and types."""
    target = Path(path).expanduser()
    suffix = target.suffix.lower()
    if suffix == ".xlsx" and rows > _EXCEL_ROWS:
        raise HilumError(_TOO_LARGE)
    with replacing(target) as draft:
        if suffix == ".xlsx":
            _write_workbook(parts, draft)
        elif suffix == ".parquet":
            _write_parquet(parts, draft)
        else:
            separator = "\t" if suffix == ".tsv" else ","
            texts = (delimited(part, separator, header=not i) for i, part in enumerate(parts))
            is_json = suffix in (".jsonl", ".ndjson")
            with draft.open("w", encoding="utf-8", newline="") as file:
                file.writelines(_json_lines(parts) if is_json else texts)
            if not is_json:
                mark_for_excel(draft)


def mark_for_excel(draft: Path) -> None:
    """Excel reads a CSV file as UTF-8 only after a byte-order mark. Plain ASCII is spared one."""
    marked = draft.with_name(f".{draft.name}")
    with draft.open("rb") as plain:
        if all(block.isascii() for block in iter(partial(plain.read, 1 << 20), b"")):
            return
        plain.seek(0)
        with marked.open("wb") as file:
            file.write(codecs.BOM_UTF8)
            shutil.copyfileobj(plain, file)
    marked.replace(draft)


def _map_texts(frame: pd.DataFrame, change: Callable[[str], str]) -> pd.DataFrame:
    changed = frame.copy(deep=False)
    for position, (_, column) in enumerate(frame.items()):
        if column.dtype.kind == "O":
            texts = column.astype(object).map(lambda cell: change(str(cell)), na_action="ignore")
            changed.isetitem(position, texts.astype("str"))
    return changed.rename(columns=lambda header: change(str(header)))


class _NewlineBuffer(io.StringIO):
    """Ends each row with "\\n". A cell is quoted for "\\r" only if the writer's line end has it."""

    def write(self, row: str) -> int:
        return super().write(row.removesuffix("\r\n") + "\n")


def delimited(frame: pd.DataFrame, separator: str = ",", *, header: bool = True) -> str:
    rows = _NewlineBuffer()
    escaped = _map_texts(frame, escape)
    escaped.to_csv(rows, sep=separator, index=False, header=header, lineterminator="\r\n")
    return rows.getvalue()


def _plain_rows(frame: pd.DataFrame) -> list[list[Any]]:
    def plain(value: Any) -> Any:
        if isinstance(value, float) and not math.isfinite(value):
            return None
        return value if isinstance(value, str | int | float | None) else str(value)

    cells = frame.astype(object).where(frame.notna(), None)
    return [[plain(value) for value in row] for row in cells.itertuples(index=False)]


def _json_lines(parts: Iterable[pd.DataFrame]) -> Iterator[str]:
    for frame in parts:
        headers = [str(header) for header in frame.columns]
        for row in _plain_rows(frame):
            yield json.dumps(dict(zip(headers, row, strict=True)), ensure_ascii=False) + "\n"


def _write_parquet(parts: Iterable[pd.DataFrame], path: Path) -> None:
    from pyarrow import parquet

    tables = (pa.Table.from_pandas(_map_texts(part, str), preserve_index=False) for part in parts)
    waiting = [next(tables)]
    with parquet.ParquetWriter(path, waiting[0].schema) as writer:
        # The writer remembers every row group, so small parts are joined.
        for table in tables:
            if sum(map(len, waiting)) >= _ROW_GROUP:
                writer.write_table(pa.concat_tables(waiting))
                waiting = []
            waiting.append(table)
        writer.write_table(pa.concat_tables(waiting))


def _write_workbook(parts: Iterable[pd.DataFrame], path: Path) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("cases")

    def text_cell(text: str) -> Any:
        if len(text) > _EXCEL_CHARACTERS:
            raise HilumError(_TOO_LARGE)
        # XML cannot hold these characters.
        cell = WriteOnlyCell(sheet, re.sub(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", " ", text))
        cell.data_type = "s"
        return cell

    try:
        for index, frame in enumerate(parts):
            if frame.shape[1] > _EXCEL_COLUMNS:
                raise HilumError(_TOO_LARGE)
            headers = [] if index else [[str(header) for header in frame.columns]]
            for row in headers + _plain_rows(frame):
                sheet.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
    finally:
        book.save(path)  # Saving is what removes openpyxl's temporary copy of the rows.
