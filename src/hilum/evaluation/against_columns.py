"""What a column named by `--against` holds, told from its cells and the kind of task."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from hilum.cohort.cases import Cohort
from hilum.cohort.load import Reading
from hilum.console import say
from hilum.errors import HilumError
from hilum.evaluation.options import AgainstOptions
from hilum.privacy import MIN_PATIENTS, enough_patients
from hilum.tables.cells import counted, fold, from_texts, quoted
from hilum.tables.headers import match_headers, split_unit
from hilum.tables.missing_codes import find_codes, is_declared, looks_like_code, named
from hilum.tables.numbers import doubt_message, read_numbers
from hilum.tables.table import Table
from hilum.tasks.classes import Classes
from hilum.tasks.finding_cells import read_joined
from hilum.tasks.label_cells import BLANK, label_cells, truth
from hilum.tasks.multilabel import Multilabel
from hilum.tasks.options import TaskOptions
from hilum.tasks.protocol import Task
from hilum.tasks.survival import Survival

Kind = Literal["answers", "score", "probability", "estimate"]


@dataclass(frozen=True)
class AgainstColumn:
    name: str
    kind: Kind
    """Answers are coded as the task's labels are. The others are one number per case."""
    values: np.ndarray
    """[rows of the table, columns]; NaN where there is none."""


def read_against(
    reading: Reading, options: AgainstOptions, inputs: Collection[str]
) -> list[AgainstColumn]:
    """Before the long work. `inputs` are the columns that the model reads."""
    table, cohort, names = reading.table, reading.cohort, options.against
    options.check_benefit("--against", given=bool(names), task=cohort.task)
    if not names:
        return []
    missing, notices = [code for code in options.missing if "=" not in code], list[str]()
    rows = np.isin(np.arange(len(table)), cohort.rows[cohort.labelled])
    taken = dict.fromkeys(match_headers(cohort.task.columns, table.columns).values(), "the label")
    taken |= dict.fromkeys(match_headers(inputs, table.columns).values(), "an input of the model")
    horizon_is_a_guess = (
        isinstance(cohort.task, Survival)
        and isinstance(options, TaskOptions)
        and not options.horizon
    )
    columns = []
    for header in dict.fromkeys(map(table.require, names)):
        if header in taken:
            raise HilumError(
                f"--against cannot take {header!r}, which is {taken[header]}. Name a column that "
                "the model does without; `train --against` keeps one out of the inputs."
            )
        kind, read = _read(table.filter(rows), header, cohort.task, missing, notices)
        if kind == "probability" and horizon_is_a_guess:
            kind = "score"
            notices.append(f"If {header!r} is a probability, give its time as --horizon.")
        values = np.full((len(table), read.shape[1]), np.nan)
        values[rows] = read
        columns.append(AgainstColumn(header, kind, values))
        cases_with(columns[-1], cohort)
    for notice in notices:
        say(notice)
    return columns


def cases_with(column: AgainstColumn, cohort: Cohort) -> np.ndarray:
    has = ~np.isnan(column.values[cohort.rows]).any(axis=1)
    if not enough_patients(cohort.groups[has]):
        raise HilumError(
            f"--against needs {column.name!r} in at least {MIN_PATIENTS} of the patients who are "
            "scored. Fill it in, or name another column."
        )
    return has


def _read(
    table: Table, header: str, task: Task, missing: Sequence[str], notices: list[str]
) -> tuple[Kind, np.ndarray]:
    # An empty cell is a case that was not read, whatever `--label-as` makes of an empty label.
    label_as = {old: new for old, new in task.label_as.items() if fold(old) not in (BLANK, "")}
    cells = label_cells(table, header, missing, {}, [])
    as_labels = label_cells(table, header, (*task.unlabelled, *missing), label_as, [])
    if not (different := set(cells) - {""}):
        return "score", np.full((len(table), 1), np.nan)
    numbers = read_numbers(replace(table, columns={header: from_texts(cells)}), header)
    yes_or_no = all(truth(cell) is not None for cell in different)
    in_words = not yes_or_no and 2 * len(numbers.unread) > (cells != "").sum()
    place = f"{table.name}, column {header!r}"
    if isinstance(task, Multilabel):
        if not in_words:
            raise HilumError(
                f"{place}: one score cannot stand against several findings. --against needs a "
                "reader's findings, joined by |. For one finding, train with --finding."
            )
        return "answers", read_joined(as_labels, task.findings, label_as, place, notices)
    if isinstance(task, Classes):
        plain = task.model_copy(update={"label_as": {}})
        if in_words or set(map(fold, as_labels)) <= {"", *map(fold, task.classes)}:
            return "answers", _classes(table, header, as_labels, plain, notices)
        if len(task.classes) > 2 and not task.ordered:
            raise HilumError(
                f"{place}: one score cannot stand against classes without an order. --against "
                f"needs a reader's classes ({quoted(task.classes, 10)}). Or give --order, or "
                "--finding for one class against the rest."
            )
    if yes_or_no:
        return "score", np.array([[truth(cell)] for cell in cells], float)
    for row in numbers.doubtful[:1]:
        raise HilumError(f"{table.where(header, row)}: {doubt_message(cells[row])}")
    for row in numbers.unread[:1]:
        raise HilumError(
            f"{table.where(header, row)}: {cells[row]!r} is not a number "
            f"({counted(len(numbers.unread), 'such row')}). --against needs numbers here. Correct "
            f"it, or give --missing '{cells[row]}'."
        )
    if len(numbers.units) > 1:
        raise HilumError(f"{place} mixes units: {' and '.join(numbers.units)}. Convert it to one.")
    values = np.where(is_declared(numbers.values, missing), np.nan, numbers.values)
    if (codes := find_codes(values) & looks_like_code(values)).any():
        notices.append(f"{header!r}: {named(values[codes])} is taken as a code for missing.")
        values = np.where(codes, np.nan, values)
    percent = "%" in (*numbers.units, split_unit(header)[1])
    return _kind_of(values, task, percent=percent)


def _classes(
    table: Table, header: str, cells: np.ndarray, task: Classes, notices: list[str]
) -> np.ndarray:
    remedy = "Give --label-as FROM=TO for a class under another name, or write a score as numbers."
    try:
        labels = task.read(replace(table, columns={header: from_texts(cells)}), [header], [])
    except HilumError:
        raise HilumError(
            f"{table.name}, column {header!r} holds {quoted(sorted(set(cells) - {''}), 5)}, and "
            f"--against needs numbers or the classes {quoted(task.classes, 10)}. {remedy}"
        ) from None
    if len(strange := cells[np.isnan(labels[:, 0]) & (cells != "")]):
        notices.append(
            f"{header!r} names no class in {counted(len(strange), 'row')} "
            f"({quoted(strange, 5)}), so these are left out of its comparison. {remedy}"
        )
    return labels


def _kind_of(values: np.ndarray, task: Task, *, percent: bool) -> tuple[Kind, np.ndarray]:
    if task.kind == "regression":
        return "estimate", values[:, None]
    known = values[~np.isnan(values)] / (scale := 100 if percent else 1)
    one_outcome = len(task.horizons) == 1 if isinstance(task, Survival) else task.outputs == 2
    if one_outcome and len(np.unique(known)) > 2 and known.min() >= 0 and known.max() <= 1:
        return "probability", values[:, None] / scale
    return "score", values[:, None]
