"""Every kind of task by its stored name."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny, ValidationInfo

from hilum.tables.table import Table
from hilum.tasks.classes import Classes
from hilum.tasks.options import TaskOptions
from hilum.tasks.protocol import Task

KINDS: dict[str, type[Task]] = {"classes": Classes}


def task_in(table: Table, header: str, options: TaskOptions) -> Task:
    return Classes.found_in(table, header, options)


def _of_its_kind(task: Any, info: ValidationInfo) -> Task:
    if isinstance(task, Task):
        return task
    return KINDS[task.get("kind", "classes")].model_validate(task, context=info.context)


StoredTask = Annotated[SerializeAsAny[Task], BeforeValidator(_of_its_kind)]
