"""The base of everything that a model stores: validated data that saves as JSON and safetensors.

A part declares its fields. `Array` and `Blob` fields go to a `SerialisationContext` and leave a
key in the JSON. So no part has saving code, and loading runs none.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import (
    BaseModel,
    ConfigDict,
    PlainSerializer,
    PlainValidator,
    SerializationInfo,
    ValidationInfo,
)


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, ser_json_inf_nan="strings")


@dataclass
class SerialisationContext:
    arrays: dict[str, np.ndarray] = field(default_factory=dict)
    blobs: dict[str, Path | bytes] = field(default_factory=dict)
    suffix: str = ".safetensors"
    """The ending of the file name of a blob that has none yet."""


def _store_array(array: np.ndarray, info: SerializationInfo) -> str:
    context: SerialisationContext = info.context  # type: ignore[assignment]
    key = f"array-{len(context.arrays)}"
    context.arrays[key] = np.require(array, requirements="C")
    return key


def _fetch_array(value: Any, info: ValidationInfo) -> np.ndarray:
    return info.context.arrays[value] if info.context else np.asarray(value)


def _store_blob(blob: Path | bytes, info: SerializationInfo) -> str:
    context: SerialisationContext = info.context  # type: ignore[assignment]
    for name, stored in context.blobs.items():
        if stored == blob:
            return name
    name = (
        f"network-{len(context.blobs)}{blob.suffix if isinstance(blob, Path) else context.suffix}"
    )
    context.blobs[name] = blob
    return name


def _fetch_blob(value: Any, info: ValidationInfo) -> Path | bytes:
    return info.context.blobs[value] if info.context else value


Array = Annotated[np.ndarray, PlainValidator(_fetch_array), PlainSerializer(_store_array)]
"""A numeric array."""

Blob = Annotated[Path | bytes, PlainValidator(_fetch_blob), PlainSerializer(_store_blob)]
"""A network's file, on disk or still in memory."""


def parts_within(value: object) -> Iterator[Part]:
    """Every part in `value`, at any depth."""
    if isinstance(value, Part):
        yield value
        value = [getattr(value, name) for name in type(value).model_fields]
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts_within(item)


def misshapen(name: str, array: np.ndarray | None, *shape: int) -> Iterator[str]:
    """A sentence, if a stored array has another shape."""
    if array is not None and array.shape != shape:
        yield f"{name} has the shape {array.shape}, not {shape}."
