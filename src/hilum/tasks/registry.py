"""Every kind of task by its stored name, and which of them a table's labels are."""

from collections.abc import Sequence
from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from hilum.tables.numbers import parse_number
from hilum.tables.table import Table
from hilum.tasks.classes import Classes
from hilum.tasks.finding_names import is_joined
from hilum.tasks.label_cells import label_cells
from hilum.tasks.multilabel import Multilabel
from hilum.tasks.options import TaskOptions
from hilum.tasks.ordinal import Ordinal
from hilum.tasks.protocol import Task
from hilum.tasks.regression import Regression
from hilum.tasks.survival import Survival

KINDS: dict[str, type[Task]] = {
    "classes": Classes,
    "multilabel": Multilabel,
    "ordinal": Ordinal,
    "regression": Regression,
    "survival": Survival,
}
MAX_NUMBERED_CLASSES = 10


def task_in(table: Table, headers: Sequence[str], options: TaskOptions) -> Task:
    task = KINDS[options.task or _inferred(table, headers, options)].found_in(
        table, headers, options
    )
    if not set(headers) <= set(task.columns):
        task.refuse("More than one --label")
    task.check_kind(options)
    return task


def _inferred(table: Table, headers: Sequence[str], options: TaskOptions) -> str:
    if options.follow_up or options.horizon:
        return "survival"
    if len(headers) > 1:
        return "multilabel"
    if options.order:
        return "ordinal"
    if options.finding:
        return "classes"
    labels = set(label_cells(table, headers[0], options.unlabelled, options.label_as, [])) - {""}
    if any(map(is_joined, labels)):
        return "multilabel"
    numbers = {number.value for number in map(parse_number, labels) if number}
    return "regression" if len(numbers) > MAX_NUMBERED_CLASSES else "classes"


def _of_its_kind(task: Any, info: ValidationInfo) -> Task:
    if isinstance(task, Task):
        return task
    return KINDS[task.get("kind", "classes")].model_validate(task, context=info.context)


StoredTask = Annotated[SerializeAsAny[Task], BeforeValidator(_of_its_kind)]
