"""The model card, the input schema and the OpenAPI description of the forms."""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np

from hilum.cohort.description_text import usual
from hilum.cohort.schema import INPUT_ROLES, Role
from hilum.evaluation.verdict import Statement, verdict_keys, warning
from hilum.evaluation.wording import listed
from hilum.files import to_json
from hilum.model.export import is_exported
from hilum.model.folder import METRICS
from hilum.model.method_facts import method_summary, settings_in_use
from hilum.model.model import Model
from hilum.model.verdict import verdict_of
from hilum.server.options import ServeOptions
from hilum.tables.units import written

FILE = {"type": "string", "format": "binary", "contentMediaType": "application/octet-stream"}
_TEXT = {"type": "string"}
_OF_SETS = {
    "prediction_set": _TEXT | {"description": "What is not ruled out, joined by |."},
    "undecided": {"type": "boolean", "description": "Whether another answer is not ruled out."},
    "undecided_findings": _TEXT | {"description": "Those that may go either way, joined by |."},
}
_REFUSALS = {
    400: "The upload is malformed or cut short.",
    401: "The token is missing or wrong.",
    403: "The Host or Origin header names another site.",
    408: "The upload was too slow.",
    413: "The upload, or a part of it, is past its limit.",
    415: "The body is not a form.",
    422: "A part cannot be used. The message names it.",
    503: "The queue is full. Try again.",
}


def card_of(model: Model, options: ServeOptions) -> dict[str, Any]:
    verdict = verdict_of(model)
    return {
        **model.task.facts(),
        **verdict_keys([*_unmeasured(model, options), *verdict.statements]),
        "scores": verdict.scores,
        "method": model.scorer.method,
        "method_summary": method_summary(model.scorer, model.table_schema),
        "settings": settings_in_use(model.settings, model.scorer, model.table_schema),
        "inputs": model.columns,
        "trained_with": model.version,
        "exported": is_exported(model),
        "coverage": options.coverage or model.decision.coverage,
        "prevalence": options.prevalence,
        "operating_point": model.decision.model_dump(include={"operating_point"}).get(
            "operating_point"
        ),
        "decision": model.decision.facts(model.task),
        "metrics": _metrics(model),
    }


def _unmeasured(model: Model, options: ServeOptions) -> Iterator[Statement]:
    """The verdict holds for the model as it was saved."""
    changed = [
        name
        for name, given in [
            ("threshold", options.threshold is not None),
            ("prevalence", options.prevalence is not None),
            ("coverage", options.coverage not in (None, model.decision.coverage)),
        ]
        if given
    ]
    if changed:
        yield warning(
            "serving",
            f"This server uses its own {listed(changed)}. What is said here of the model's "
            "answers, probabilities and undecided cases was measured without that change.",
        )


def _metrics(model: Model) -> dict[str, Any] | None:
    """The shareable metrics file, or None: a model can be served without it."""
    if model.folder:
        with suppress(OSError, ValueError):
            return json.loads((model.folder / METRICS).read_bytes())
    return None


def schema_of(model: Model, upload_limit: int) -> dict[str, Any]:
    read, levels = set(model.columns), model.familiarity.fields.levels
    return {
        "label": model.table_schema.task.label,
        "classes": model.task.facts()["classes"],
        "columns": [
            {
                "name": column.name,
                "role": column.role,
                "read": column.role in INPUT_ROLES and (column.name in read or not read),
                "unit": column.unit and written(column.unit),
                "values": levels.get(column.name),
                "usual": usual(column.description) if column.description else None,
            }
            for column in model.table_schema.columns
        ],
        "max_upload_bytes": upload_limit,
    }


def fingerprint(*descriptions: dict[str, Any]) -> str:
    """The same after a restart, unless the page would show something else."""
    return hashlib.sha256(to_json(descriptions).encode()).hexdigest()[:16]


def case_parts(schema: dict[str, Any]) -> dict[str, Any]:
    """A JSON Schema for each input that the model reads."""

    def part(column: dict[str, Any]) -> dict[str, Any]:
        match column["role"]:
            case Role.IMAGE:
                return FILE | {"description": "A picture, DICOM file, clip or NIfTI volume."}
            case Role.NUMBER:
                unit = f", in {column['unit']}" if column["unit"] else ""
                return {"type": "number", "description": f"A number{unit}."}
            case Role.CATEGORY:
                return _TEXT | {"description": "A category.", "examples": column["values"] or []}
        return _TEXT | {"description": "Text, or an uploaded text file."}

    return {column["name"]: part(column) for column in schema["columns"] if column["read"]}


def answer_schema(model: Model) -> dict[str, Any]:
    task, prior = model.task, model.decision.prior[None]
    decided = model.decision.decide(task, prior)
    example = task.estimate_columns(prior, decided.predictions)
    properties = {
        **{
            name: _TEXT if isinstance(cells[0], str) else {"type": "number"}
            for name, cells in example.items()
        },
        **{name: _OF_SETS[name] for name in task.set_columns(decided, np.ones(1, bool))},
        "unfamiliar": {"type": "boolean", "description": "Whether it is unlike the training data."},
        "unfamiliar_inputs": _TEXT | {"description": "The inputs that are, joined by |."},
        "incomplete": {
            "type": "boolean",
            "description": "Whether it lacks most, and unusually much.",
        },
        "error": _TEXT | {"description": "Empty in an answer."},
    }
    return {"type": "object", "properties": properties}


def operation(parts: dict[str, Any], answers: dict[str, Any]) -> dict[str, Any]:
    """The arguments of a route that takes a form. `answers` has a schema by media type."""
    form = {"multipart/form-data": {"schema": {"type": "object", "properties": parts}}}
    refusal = {"application/json": {"schema": {"type": "object", "properties": {"error": _TEXT}}}}
    content = {kind: {"schema": schema} for kind, schema in answers.items()}
    return {
        "openapi_extra": {"requestBody": {"required": True, "content": form}},
        "responses": {
            200: {"description": "The answer.", "content": content},
            **{code: {"description": why, "content": refusal} for code, why in _REFUSALS.items()},
        },
    }
