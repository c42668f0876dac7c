"""The node type of each image column."""

import re
from weakref import WeakKeyDictionary

from hilum.console import say
from hilum.errors import HilumError, nearest_names
from hilum.features.text_store import TextStore
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.meta_paths import MODALITIES, XRAY
from hilum.methods.modality import modality_in_headers, modality_in_name

_ITEM = re.compile(r"(.+?)[:：]([^:：,，]*)(?:[,，]|$)")

# The fits of one run share a text store, so each notice is printed once per run.
_said: WeakKeyDictionary[TextStore, set[tuple[str, str]]] = WeakKeyDictionary()


def column_modalities(inputs: Inputs, columns: list[str], option: str) -> dict[str, str]:
    """By the option, else by the files' headers, else by the column's name; and says so."""
    given = _parsed(option, list(inputs.cohort.images))
    said = _said.setdefault(inputs.text_store, set())
    modalities = {}
    for column in columns:
        if modality := given.get(column):
            reason = "as set"
        elif modality := modality_in_headers(inputs, column):
            reason = "by its files' headers"
        elif modality := modality_in_name(column):
            reason = "by its name"
        else:
            modality = XRAY
            reason = f"since nothing says what it holds (else: --set modalities={column}:ct)"
        if (column, modality) not in said:
            said.add((column, modality))
            say(f"The column {column!r} is read as {MODALITIES[modality]}, {reason}.")
        modalities[column] = modality
    return modalities


def _parsed(option: str, columns: list[str]) -> dict[str, str]:
    if _ITEM.sub("", option).strip():
        raise HilumError(
            f"The setting modalities is {option!r}. Write it as COLUMN:xray,COLUMN:ct."
        )
    folded = {column.casefold(): column for column in columns}
    given = {}
    for name, value in _ITEM.findall(option):
        name = name.strip()
        column = name if name in columns else folded.get(name.casefold())
        if column is None:
            raise HilumError(
                f"The setting modalities names {name!r}, which is no image column. "
                f"{nearest_names(name, columns)}"
            )
        if (modality := modality_in_name(value)) is None:
            raise HilumError(
                f"The setting modalities calls {name!r} {value.strip()!r}. "
                f"Use one of {', '.join(MODALITIES)}."
            )
        given[column] = modality
    return given
