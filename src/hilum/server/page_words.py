"""Messages for someone at the web page, who has no command line."""

import re

from starlette.datastructures import Headers

from hilum.server.options import ServeOptions
from hilum.tables.options import FileOptions

PAGE_HEADER = "Hilum-Page"
"""The page sends it with the fingerprint of the model that it shows, or with `ANY_MODEL`."""
ANY_MODEL = "any"

_NAMES = "|".join([*FileOptions.model_fields, *ServeOptions.model_fields, "ignore"])
_OPTION = re.compile(rf"(?<!\S)--({_NAMES.replace('_', '-')})\b")
_SENTENCE_END = re.compile(r"(?<=\.) (?=[A-Z-])")


def from_page(headers: Headers) -> bool:
    return PAGE_HEADER in headers


def without_options(message: str) -> str:
    """The message without the remedies that are options of the command.

    >>> without_options("It is too long. Send less, or start with --max-upload. Or --accept it.")
    'It is too long. Send less.'
    """
    lines = (filter(None, map(_cut, _SENTENCE_END.split(line))) for line in message.splitlines())
    return "\n".join(map(" ".join, lines)).strip() or message


def _cut(sentence: str) -> str:
    if not (option := _OPTION.search(sentence)):
        return sentence
    other_remedy = re.match(r"(.+)(, or |; )", sentence[: option.start()])
    return f"{other_remedy[1]}." if other_remedy else ""
