"""A table of any length to its answers, a few rows at a time."""

from collections.abc import Callable, Iterator
from contextlib import nullcontext

import numpy as np
import pandas as pd

from hilum.cohort.headers import AN_ID, reason_to_ignore
from hilum.cohort.new_cases import NewCases
from hilum.cohort.schema import Role, Schema
from hilum.console import progress, say
from hilum.features.image_stores import CASES_WITH_IMAGES, image_stores_at
from hilum.methods.inputs import Inputs
from hilum.model.options import PredictOptions
from hilum.tables.table import LONG_PART_SIZE, Table, TableSource, read_in_parts

CASES_AT_ONCE = 1024
UNCHECKED = (
    "This model was adapted without labels, so its probabilities are unchecked and every "
    "prediction set holds all classes. `hilum adapt --use-labels` gives sets for this hospital."
)


class Prediction:
    """Its constructor checks the whole table, so that a fault in it comes before any answer."""

    def __init__(
        self,
        table: TableSource,
        options: PredictOptions,
        schema: Schema,
        answer: Callable[[Inputs], pd.DataFrame],
    ) -> None:
        self._options, self._schema, self._answer = options, schema, answer
        self._parts = read_in_parts(table, options, LONG_PART_SIZE if options.ray else None)
        self._cases = NewCases(self._parts, schema, options, whole=self._parts.is_single)
        self._index = table.index if isinstance(table, pd.DataFrame) else pd.RangeIndex(len(self))
        self._say_notices()

    def __len__(self) -> int:
        return self._cases.rows

    def _batches(self) -> Iterator[tuple[Inputs, pd.DataFrame]]:
        """The cases that are scored together, and their `row_identifiers`."""
        with image_stores_at(self._options.ray) as image_stores:
            for part in self._parts:
                cohort = self._cases.read(part)
                identifiers = row_identifiers(part, self._schema)
                step = CASES_WITH_IMAGES if cohort.images else CASES_AT_ONCE
                for run in _runs(np.arange(len(part)), max(image_stores.cases_each, step)):
                    image_store = image_stores.of(cohort.take(run).images)
                    for rows in _runs(run, step):
                        yield Inputs(cohort.take(rows), image_store), identifiers.iloc[rows]

    def answers(self, *, bar: bool = False) -> Iterator[pd.DataFrame]:
        """A frame per batch. A `bar` takes over standard output until the last."""
        done = 0
        with progress("Predicting", len(self)) if bar else nullcontext(None) as advance:
            for inputs, identifiers in self._batches():
                frame = identified(self._answer(inputs), identifiers)
                yield frame.set_axis(self._index[done : done + len(frame)])
                done += len(frame)
                if advance:
                    advance(len(frame))
        self._cases.finish()
        self._say_notices()

    def _say_notices(self) -> None:
        while self._cases.notices:
            say(self._cases.notices.pop(0))


def _runs(rows: np.ndarray, length: int) -> list[np.ndarray]:
    return np.split(rows, range(length, len(rows), length))


def row_identifiers(table: Table, schema: Schema) -> pd.DataFrame:
    """The ids and image paths, as they were typed, so that an answer can be traced to its row."""
    known = {table.find(name) for name in schema.names(Role.PATIENT, Role.IMAGE)}
    headers = [name for name in table.columns if name in known or reason_to_ignore(name) == AN_ID]
    cells = {name: table.columns[name].fill_null("").to_pandas() for name in headers}
    return pd.DataFrame(cells, index=pd.RangeIndex(len(table)))


def identified(answers: pd.DataFrame, identifiers: pd.DataFrame) -> pd.DataFrame:
    ids = identifiers.drop(columns=answers.columns, errors="ignore").set_axis(answers.index)
    return pd.concat([ids, answers], axis=1)
