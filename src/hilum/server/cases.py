"""Reads a form as one case, and scores cases."""

import io
from dataclasses import dataclass
from typing import Any

import pandas as pd
from PIL import Image

from hilum.attribution.case import explain_case
from hilum.cohort.cases import Cohort
from hilum.cohort.headers import AN_ID, reason_to_ignore
from hilum.cohort.input_check import InputCheck
from hilum.cohort.records import read_records
from hilum.cohort.schema import INPUT_ROLES, Column, Role
from hilum.errors import HilumError, nearest_names
from hilum.imaging.read import read_picture
from hilum.methods.inputs import Inputs
from hilum.model.export import networks_of
from hilum.model.model import Model, Scores
from hilum.model.plain_answers import plain_answers
from hilum.server.form import FormPart
from hilum.server.options import ServeOptions
from hilum.server.refusals import too_large
from hilum.server.worker import BATCH
from hilum.tables.headers import match_headers
from hilum.tables.options import FileOptions

MAX_NOTE_BYTES = 1_000_000
MAX_FIELD_BYTES = 1000
PREVIEW_SIDE = 448

Record = dict[str, str | bytes]


@dataclass(frozen=True)
class Case:
    record: Record
    identifiers: dict[str, str]
    """Ids and the images' names, which an answer repeats as `predict` does."""


@dataclass(frozen=True)
class CasePrediction:
    row: dict[str, Any]
    unknown: list[str]
    """The categories whose value the model does not know, and takes as missing."""
    plain: dict[str, Any]


class Service:
    """The model's operations. No call keeps any input after it returns."""

    def __init__(self, model: Model, options: ServeOptions) -> None:
        self.model, self.schema = model, model.table_schema
        self._choices: dict[str, Any] = options.model_dump(include={"coverage", "prevalence"})
        self.reading = FileOptions(accept=options.accept, missing=options.missing)
        InputCheck(self.schema, self.reading)  # A misspelt column fails at the start.
        self._columns = {column.name: column for column in self.schema.columns}
        # Without a network, the fixed cost of a call would be a third of a table's time.
        self.rows_at_once = BATCH if networks_of(model) else 8 * BATCH

    def case(self, parts: list[FormPart]) -> Case:
        case = Case({}, {})
        seen = set()
        for part in parts:
            column = self._column(part.name)
            if column.name in seen:
                raise HilumError(f"The part {part.name!r} is repeated. Send one case a request.")
            seen.add(column.name)
            if column.role in INPUT_ROLES:
                case.record[part.name] = value_of(part, column)
            if column.role == Role.IMAGE:
                case.identifiers[column.name] = part.filename or ""
            elif column.role == Role.PATIENT or reason_to_ignore(column.name) == AN_ID:
                case.identifiers[column.name] = _short_text(part)
        return case

    def scored(self, cohort: Cohort) -> Scores:
        return self.model.score(Inputs(cohort), **self._choices)

    def answers(self, cases: list[Case]) -> list[CasePrediction]:
        cohort = read_records([case.record for case in cases], self.schema, self.reading)
        known = {name: {"", *kept} for name, kept in self.model.familiarity.fields.levels.items()}
        scores, answers = self.scored(cohort), []
        plain = plain_answers(self.model.task, scores)
        for index, row in enumerate(rows_of(self.model.answers(scores))):
            unknown = [name for name in known if cohort.categories[name][index] not in known[name]]
            answers.append(CasePrediction(cases[index].identifiers | row, unknown, plain[index]))
        return answers

    def explanation(self, case: Case, towards: str | None) -> dict[str, Any]:
        inputs = Inputs(read_records([case.record], self.schema, self.reading))
        explained = explain_case(self.model, inputs, towards=towards, **self._choices)
        return explained | {"ids": {name: text for name, text in case.identifiers.items() if text}}

    def _column(self, name: str) -> Column:
        """A misspelt part would otherwise count as a missing input, and change the answer."""
        if name in self._columns:
            return self._columns[name]
        for known in match_headers(self._columns, [name]):
            return self._columns[known]
        raise HilumError(
            f"The part {name!r} is no column of the model. {nearest_names(name, self._columns)}"
        )


def value_of(part: FormPart, column: Column) -> str | bytes:
    """As `read_records` takes it, which refuses text in place of an image."""
    if column.role != Role.IMAGE:
        limit = MAX_NOTE_BYTES if column.role == Role.TEXT else MAX_FIELD_BYTES
        if len(part.content) > limit:
            raise too_large(f"The text for {part.name!r}", limit, "Shorten it.")
        return part.content
    if part.filename is None:
        return _short_text(part)
    if part.filename and not part.content:
        raise HilumError(f"The file {part.filename!r}, given for {part.name!r}, is empty.")
    return part.content


def _short_text(part: FormPart) -> str:
    return part.content[:MAX_FIELD_BYTES].decode(errors="replace")


def rows_of(answers: pd.DataFrame) -> list[dict[str, Any]]:
    """Plain values, with None for what is missing."""
    return [
        {
            name: None if pd.isna(value) else value
            for name, value in zip(answers.columns, row, strict=True)
        }
        for row in answers.to_numpy(object).tolist()
    ]


def preview_of(parts: list[FormPart]) -> bytes:
    """A PNG of the image as it is read: upright and grey, and the middle frame of a clip."""
    if len(parts) != 1 or parts[0].filename is None:
        raise HilumError("Upload one file, as the part 'image'.")
    picture = read_picture(parts[0].content, PREVIEW_SIDE, frames=1)
    scale = PREVIEW_SIDE / max(picture.width, picture.height)
    size = max(round(picture.width * scale), 1), max(round(picture.height * scale), 1)
    file = io.BytesIO()
    Image.fromarray(picture.frames[0]).resize(size).save(file, "PNG", compress_level=1)
    return file.getvalue()
