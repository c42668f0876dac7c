"""An uploaded table whose cells name uploaded files. The server's own files are never read."""

from dataclasses import replace

import numpy as np
import pandas as pd
from starlette.exceptions import HTTPException

from hilum.cohort.cases import Cohort
from hilum.cohort.inputs import is_note_file
from hilum.cohort.new_cases import NewCases
from hilum.cohort.records import read_records
from hilum.cohort.schema import Column, Role
from hilum.errors import HilumError
from hilum.model.model import Scores
from hilum.model.plain_answers import plain_answers
from hilum.model.prediction import identified, row_identifiers
from hilum.report.served import TableRow, render_rows
from hilum.server.cases import Record, Service, value_of
from hilum.server.files import UploadedFiles
from hilum.server.form import LONGEST_NAME, FormPart
from hilum.server.page_words import without_options
from hilum.tables.cells import as_text, mapped, quoted
from hilum.tables.limits import check_limit
from hilum.tables.options import FileOptions
from hilum.tables.sources import Upload
from hilum.tables.table import Table, read_table

MAX_ROWS = 10_000
TABLE, FILES = "table", "files"


class UploadedTable:
    """Scored a few rows at a time, so that single cases get their turn in between."""

    def __init__(self, parts: list[FormPart], service: Service) -> None:
        self._service, schema = service, service.schema
        self._table = table = _read(_the_table(parts))
        # Fields are read a column at a time, as `predict` reads them: one cell may settle what a
        # comma means in the others.
        fields = (Role.NUMBER, Role.CATEGORY)
        cases = NewCases([table], schema, service.reading, whole=True, roles=fields)
        self._fields, found = cases.read(table), cases.headers
        self.notices = cases.notices
        self._cells = {
            column: mapped(table.columns[found[column.name]], as_text)
            for column in schema.columns
            if column.role in (Role.IMAGE, Role.TEXT) and column.name in found
        }
        named = (cell for c, cells in self._cells.items() for cell in cells if _names_file(cell, c))
        self.file_names = list(dict.fromkeys(named))
        self._files = UploadedFiles((part for part in parts if part.name == FILES), self.file_names)

    def __len__(self) -> int:
        return len(self._table)

    def scored(self, rows: range) -> Scores:
        return self._service.scored(self._cohort(rows))

    def answers(self, scored: list[Scores]) -> pd.DataFrame:
        answers = pd.concat(map(self._service.model.answers, scored), ignore_index=True)
        return identified(answers, row_identifiers(self._table, self._service.schema))

    def html(self, scored: list[Scores]) -> str:
        """The answers as the page shows them."""
        schema = self._service.schema
        identifiers = row_identifiers(self._table, schema)
        rows = [
            TableRow(
                number,
                dict(zip(identifiers, ids, strict=True)),
                answer,
                error and without_options(error),
            )
            for number, ids, answer, error in zip(
                self._table.lines.tolist(),
                identifiers.to_numpy().tolist(),
                (answer for scores in scored for answer in plain_answers(schema.task, scores)),
                (error for scores in scored for error in scores.errors),
                strict=True,
            )
        ]
        return render_rows(rows, list(map(without_options, self.notices)))

    def _cohort(self, rows: range) -> Cohort:
        fields = self._fields.take(np.array(rows))
        records: list[Record] = [{} for _ in rows]
        for column, cells in self._cells.items():
            for index, cell in enumerate(cells[rows.start : rows.stop]):
                try:
                    records[index][column.name] = value_of(self._part(cell, column), column)
                except (HilumError, HTTPException) as error:
                    cause = f"Column {column.name!r}: {getattr(error, 'detail', error)}"
                    fields.errors[index] = fields.errors[index] or cause
        rest = read_records(records, self._service.schema)
        errors = np.where(fields.errors != "", fields.errors, rest.errors)
        return replace(fields, images=rest.images, texts=rest.texts, errors=errors)

    def _part(self, cell: str, column: Column) -> FormPart:
        """The file that a cell names, or else the cell as a plain value."""
        if _names_file(cell, column):
            if part := self._files.find(cell):
                return part
            # A note may happen to end with a file's name.
            if column.role == Role.IMAGE or " " not in cell:
                raise HilumError(f"{quoted([cell])} is not among the uploaded files. Send it too.")
        return FormPart(column.name, None, cell.encode())


def _names_file(cell: str, column: Column) -> bool:
    return bool(cell) if column.role == Role.IMAGE else is_note_file(cell)


def _the_table(parts: list[FormPart]) -> FormPart:
    for part in parts:
        if part.name not in (TABLE, FILES) or part.filename is None:
            raise HilumError(
                f"The part {part.name!r} is not expected. Upload the table as the file {TABLE!r}, "
                f"and each file that it names as {FILES!r}."
            )
    tables = [part for part in parts if part.name == TABLE]
    if len(tables) != 1:
        raise HilumError(f"Upload one table, as the part {TABLE!r}; {len(tables)} came.")
    return tables[0]


def _read(part: FormPart) -> Table:
    name = part.filename or "The table"
    table = read_table(Upload(name, part.content), FileOptions())
    check_limit(name, max(map(len, table.columns), default=0), LONGEST_NAME, "letters in a header")
    check_limit(name, len(table), MAX_ROWS, "rows")
    return table
