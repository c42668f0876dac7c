"""The rows of a table as cases for a trained model, a part at a time."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from hilum.cohort.cases import Cohort
from hilum.cohort.completeness import MOST, heaviest
from hilum.cohort.input_check import InputCheck
from hilum.cohort.inputs import FIELDS, Folders, all_missing, input_reader
from hilum.cohort.schema import INPUT_ROLES, Role, Schema
from hilum.errors import HilumError
from hilum.tables.cells import as_text, mapped, quoted
from hilum.tables.class_folders import IMAGE, LABEL
from hilum.tables.headers import match_headers, remarked_headers
from hilum.tables.options import FileOptions
from hilum.tables.table import Table

SAMPLE_ROWS = 2048
"""A longer table is judged by evenly spaced rows: this many at most, and half as many at least."""
_FIELD_ROLES = (Role.NUMBER, Role.CATEGORY)
_ROWS_TO_BE_EMPTY = 20


class NewCases:
    """Goes through `parts` once, and raises if a column is wrong. It can then read any of them."""

    def __init__(
        self,
        parts: Iterable[Table],
        schema: Schema,
        options: FileOptions,
        *,
        whole: bool,
        roles: Collection[Role] = INPUT_ROLES,
    ) -> None:
        """`whole` says that there is one part. Columns of other `roles` are left missing."""
        self._schema, self._whole = schema, whole
        later = iter(parts)
        first = next(later)
        self.notices = list(first.notices)
        self.headers = _match(first, schema, self.notices)
        """By the name of the model's column, its header in this table."""
        self._check = InputCheck(schema, options, self.headers)
        folders = Folders(first, options)
        self._readers = {
            column.name: input_reader(column, self.headers[column.name], folders, self.notices)
            for column in schema.columns
            if column.role in roles and column.name in self.headers
        }
        sampled = schema.names(Role.PATIENT, Role.SITE, *_FIELD_ROLES)
        sample = _Sample([self.headers[name] for name in sampled if name in self.headers])
        self.rows, self._filled = 0, set[str]()
        for part in chain([first], later):
            self.rows += len(part)
            if not whole:
                sample.add(part)
            self._filled |= {
                h for h, cells in part.columns.items() if cells.null_count < len(cells)
            }
            for reader in self._readers.values():
                (reader.survey_whole if whole else reader.survey)(part)
        for reader in self._readers.values():
            reader.settle()
        self._absent = self._absent_inputs()
        judged = self._judge(first if whole else sample.table(first))
        # A short table is its own sample, so its fields need not be read again.
        self._fields = judged if len(judged) == self.rows else None

    def read(self, part: Table) -> Cohort:
        """One case per row. A cell that cannot be used gives its row an error."""
        if self._fields is None:
            fields = self._read(part, _FIELD_ROLES)
        else:
            fields = self._fields.take(np.searchsorted(self._fields.lines, part.lines))
        files = self._read(part, (Role.IMAGE, Role.TEXT))
        errors = np.where(fields.errors != "", fields.errors, files.errors)
        cohort = replace(files, numbers=fields.numbers, categories=fields.categories, errors=errors)
        absent = dict.fromkeys(self._absent, np.ones(len(part), bool))
        cohort = self._check.apply(replace(cohort, unfamiliar=fields.unfamiliar | absent))
        if self._whole:
            self.finish()
        return cohort

    def finish(self) -> None:
        """Once every part has been read, adds the notices on its values."""
        self.notices += self._check.take_notices()

    def _read(self, part: Table, roles: Collection[Role]) -> Cohort:
        inputs: dict[str, Any] = {name: {} for name in FIELDS.values()}
        errors, marks = np.full(len(part), "", dtype=object), {}
        for column in self._schema.columns:
            if column.role in roles and (reader := self._readers.get(column.name)):
                inputs[FIELDS[column.role]][column.name], causes = reader.read(part)
                for row, cause in causes.items():
                    errors[row] = errors[row] or f"Column {reader.header!r}: {cause}"
                if (unchecked := reader.unchecked) is not None and column.description:
                    marks[column.name] = unchecked
            elif column.role in roles:
                inputs[FIELDS[column.role]][column.name] = all_missing(column.role, len(part))
        return Cohort.anonymous(self._schema, part.lines, errors, inputs | {"unfamiliar": marks})

    def _judge(self, table: Table) -> Cohort:
        cases = self._read(table, _FIELD_ROLES)
        rows = np.arange(0, len(table), _stride(len(table)))
        patients = len(rows)
        # One patient's many visits are no evidence about a column.
        for name in filter(self.headers.__contains__, self._schema.names(Role.PATIENT)):
            patients = pc.count_distinct(table.columns[self.headers[name]].take(rows)).as_py()
        sample = cases.take(rows)
        for name in filter(self.headers.__contains__, self._schema.names(Role.SITE)):
            sites = mapped(table.columns[self.headers[name]].take(rows), as_text)
            sample = replace(sample, sites=sites)
        faults = {
            name: reader.fault
            for name, reader in self._readers.items()
            if reader.fault and reader.column.description
        }
        self.notices += self._check.judge(sample, patients or len(rows), table.name, faults)
        return cases

    def _absent_inputs(self) -> list[str]:
        """The chief inputs that the whole table lacks, if together they are most of the model."""
        held = self._filled if self.rows >= _ROWS_TO_BE_EMPTY else set(self.headers.values())
        lacking = {
            name: description.reliance
            for name, description in self._schema.descriptions.items()
            if self.headers.get(name) not in held
        }
        if (share := sum(lacking.values())) <= MOST:
            return []
        self.notices.append(
            f"The inputs that no row has are {share:.0%} of what the model relies on, so every "
            "answer is in doubt, and is marked."
        )
        return heaviest(lacking)


class _Sample:
    """Evenly spaced rows of a table in parts: the same ones wherever the parts end."""

    def __init__(self, headers: list[str]) -> None:
        self._headers, self._rows = headers, 0
        self._pieces: list[tuple[np.ndarray, np.ndarray, pa.Table]] = []

    def add(self, part: Table) -> None:
        positions = np.arange(len(part)) + self._rows
        earlier_stride = _stride(self._rows)
        self._rows += len(part)
        stride = _stride(self._rows)
        piece = (
            positions,
            part.lines,
            pa.table({header: part.columns[header] for header in self._headers}),
        )
        thinned = [] if stride == earlier_stride else self._pieces
        self._pieces = self._pieces[len(thinned) :]
        for positions, lines, cells in (*thinned, piece):
            if (kept := positions % stride == 0).any():
                self._pieces.append(
                    (positions[kept], lines[kept], cells.filter(kept) if self._headers else cells)
                )

    def table(self, first: Table) -> Table:
        _, lines, pieces = zip(*self._pieces, strict=True)
        cells = pa.concat_tables(pieces).combine_chunks()
        columns = {header: cells[header] for header in self._headers}
        return replace(first, lines=np.concatenate(lines), columns=columns)


def _stride(rows: int) -> int:
    """The least power of two that leaves no more than `SAMPLE_ROWS`."""
    return 1 << (max(rows - 1, 0) // SAMPLE_ROWS).bit_length()


def _match(table: Table, schema: Schema, notices: list[str]) -> dict[str, str]:
    found = match_headers({column.name for column in schema.columns}, table.columns)
    if table.from_folders:
        found |= dict.fromkeys(schema.names(Role.IMAGE)[:1], IMAGE) | {schema.task.label: LABEL}
    wanted = schema.names(*INPUT_ROLES)
    absent = [name for name in wanted if name not in found]
    if absent == wanted:
        raise HilumError(
            f"{table.name} has none of the model's inputs: {quoted(wanted, 8)}. Its columns are "
            f"{quoted(table.columns, 8)}. Give them the headers of the training table."
        )
    if absent:
        notices.append(f"{table.name} lacks {quoted(absent, 20)}, taken as missing.")
        spare = set(table.columns) - set(found.values())
        notices += [
            f"{header!r} is not read, since its brackets hold no unit that hilum knows. If it "
            f"means the same as {name!r}, in the same unit, give it that header."
            for name, header in remarked_headers(absent, spare).items()
        ]
    return found
