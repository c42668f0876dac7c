"""Whether an image column holds X-rays, CT or ultrasound."""

import re
from collections import Counter
from weakref import WeakKeyDictionary

from hilum.console import say
from hilum.encoders.library import Library
from hilum.errors import HilumError, nearest_names
from hilum.methods.inputs import Inputs
from hilum.methods.kg_attention.meta_paths import CT, MODALITIES, ULTRASOUND, XRAY

HEADERS_READ = 32
_NAMES = {
    CT: r"\b((hr|ld|chest|lung)?ct(pa|scans?)?|tomograph\w*)\b",
    ULTRASOUND: r"\b(us|ul|lus|usg|pocus|echo|sono\w*|ultraso\w+)\b|超声|b超|彩超",
    XRAY: r"\b(c?xr|cr|dx|dr|films?|radiograph\w*|(chest)?x ?rays?)\b|胸片|x[光线]",
}
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ITEM = re.compile(r"(.+?)[:：]([^:：,，]*)(?:[,，]|$)")

# The fits of one run share a library, so each sentence is said once per run.
_said: WeakKeyDictionary[Library, set[tuple[str, str]]] = WeakKeyDictionary()


def column_modalities(inputs: Inputs, columns: list[str], option: str) -> dict[str, str]:
    """By the option, else by the files' headers, else by the column's name; and says so."""
    given = _parsed(option, list(inputs.cohort.images))
    said = _said.setdefault(inputs.library, set())
    modalities = {}
    for column in columns:
        if modality := given.get(column):
            reason = "as set"
        elif modality := _in_headers(inputs, column):
            reason = "by its files' headers"
        elif modality := _in_name(column):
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
        if (modality := _in_name(value)) is None:
            raise HilumError(
                f"The setting modalities calls {name!r} {value.strip()!r}. "
                f"Use one of {', '.join(MODALITIES)}."
            )
        given[column] = modality
    return given


def _in_headers(inputs: Inputs, column: str) -> str | None:
    sources = [source for source in inputs.cohort.images[column] if source]
    pictures = inputs.gallery.pictures(sources[:: len(sources) // HEADERS_READ + 1])
    stated = Counter(picture.modality for picture in pictures if picture and picture.modality)
    return stated.most_common(1)[0][0] if stated else None


def _in_name(name: str) -> str | None:
    spaced = re.sub(r"[\W\d_]+", " ", _CAMEL_HUMP.sub(" ", name)).lower()
    found = (kind for kind, pattern in _NAMES.items() if re.search(pattern, spaced, re.ASCII))
    return next(found, None)
