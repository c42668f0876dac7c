"""Grades: classes in an order, which the fit uses.

A method gives a probability per grade, so "this grade or worse" can only fall as the grade rises.
The order enters as in the adjacent-category logit model (Agresti, 2010): one score moves each
grade's logit in proportion to its rank.
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from hilum.errors import HilumError
from hilum.tables.numbers import parse_number
from hilum.tables.table import Table
from hilum.tasks.classes import Classes
from hilum.tasks.label_numbers import numbers_in
from hilum.tasks.options import TaskOptions


class Ordinal(Classes):
    kind: str = "ordinal"
    ordered: bool = True

    @classmethod
    def found_in(cls, table: Table, headers: Sequence[str], options: TaskOptions) -> Self:
        task = super().found_in(table, headers, options)
        if options.order:
            return task
        numbers = {name: number.value for name in task.classes if (number := parse_number(name))}
        if len(numbers) < len(task.classes):
            raise HilumError(
                f"The grades in {task.label!r} are not numbers. Give them with --order, the "
                "mildest first."
            )
        numbers_in(table, task.label, task.cells(table, task.label, []), task.label_as)
        return task.model_copy(update={"classes": tuple(sorted(numbers, key=numbers.__getitem__))})

    @property
    def direction(self) -> np.ndarray:
        return np.arange(self.outputs) - (self.outputs - 1) / 2
