"""A fitted method in words and settings that are true of the inputs that it reads."""

from collections.abc import Collection
from typing import Any

from hilum.cohort.schema import Role, Schema
from hilum.methods.registry import method_named
from hilum.model.scorer import Scorer

_FIELDS = {Role.NUMBER, Role.CATEGORY}
_SETTINGS_OF = {
    ("image_", "local_head", "resnet_", "frozen_blocks", "lung_crop", "augmentation", "regional"): {
        Role.IMAGE
    },
    ("text_encoder",): {Role.TEXT},
    ("trees",): _FIELDS,
}
"""How the names begin of the settings that act on these inputs alone."""
_INPUT_NAMES = {"images": {Role.IMAGE}, "notes": {Role.TEXT}, "fields": _FIELDS}


def settings_in_use(settings: dict[str, Any], scorer: Scorer, schema: Schema) -> dict[str, Any]:
    """Without those of a kind of input that the model does not read."""
    roles = _roles(scorer.predictor.columns(), schema)
    idle = [start for starts, own in _SETTINGS_OF.items() if not own & roles for start in starts]
    return {key: value for key, value in settings.items() if not key.startswith(tuple(idle))}


def method_summary(scorer: Scorer, schema: Schema) -> str:
    if own := scorer.predictor.summary():
        return own
    method = method_named(scorer.method)
    if own := method.summary_by_task.get(schema.task.kind):
        return own
    roles = _roles(scorer.predictor.columns(), schema)
    read = [name for name, own in _INPUT_NAMES.items() if own & roles]
    return f"{method.summary}. In this run it read {', '.join(read)} and nothing else."


def _roles(columns: Collection[str], schema: Schema) -> set[Role]:
    return {column.role for column in schema.columns if column.name in columns}
