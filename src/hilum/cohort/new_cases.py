"""The rows of a table as cases for a trained model, a part at a time."""

from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.inputs import FIELDS, Folders, all_missing, input_reader
from hilum.cohort.schema import INPUT_ROLES, Role, Schema
from hilum.errors import HilumError
from hilum.tables.cells import quoted
from hilum.tables.class_folders import IMAGE, LABEL
from hilum.tables.headers import match_headers
from hilum.tables.options import FileOptions
from hilum.tables.table import Table


class NewCases:
    """Goes through `parts` once. It can then read any of them as a part of that table."""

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
        self._schema = schema
        later = iter(parts)
        first = next(later)
        self.notices = list(first.notices)
        self.headers = _match(first, schema, self.notices)
        """By the name of the model's column, its header in this table."""
        folders = Folders(first, options)
        self._readers = {
            column.name: input_reader(column, self.headers[column.name], folders, self.notices)
            for column in schema.columns
            if column.role in roles and column.name in self.headers
        }
        self.rows = 0
        for part in chain([first], later):
            self.rows += len(part)
            for reader in self._readers.values():
                (reader.survey_whole if whole else reader.survey)(part)
        for reader in self._readers.values():
            reader.settle()

    def read(self, part: Table) -> Cohort:
        """One case per row. A cell that cannot be used gives its row an error."""
        inputs: dict[str, Any] = {name: {} for name in FIELDS.values()}
        errors = np.full(len(part), "", dtype=object)
        for column in self._schema.columns:
            if reader := self._readers.get(column.name):
                inputs[FIELDS[column.role]][column.name], causes = reader.read(part)
                for row, cause in causes.items():
                    errors[row] = errors[row] or f"Column {reader.header!r}: {cause}"
            elif column.role in FIELDS:
                inputs[FIELDS[column.role]][column.name] = all_missing(column.role, len(part))
        return Cohort.anonymous(self._schema, part.lines, errors, inputs)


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
    return found
