"""Patient ids: read exactly, compared loosely only to report near misses, and hashed on request."""

import hmac
import os
import re
import secrets
from collections.abc import Callable, Collection
from functools import cache
from pathlib import Path

import pyarrow as pa
from platformdirs import user_config_path

from hilum.assembly.records import RecordSet
from hilum.errors import HilumError
from hilum.tables.cells import as_text, counted, tidy

_SHORTEST_KEY = 16
_WITHIN_FILE = re.compile(r"(:\d{1,7})?(#\d{1,6})*$")
"""The line and the entry, at the end of a record's place."""


def as_id(cell: str) -> str:
    return as_typed(as_text(cell))


def as_typed(cell: str) -> str:
    """Without the ".0" that whole numbers gain in pandas, in a column with gaps."""
    text = tidy(cell)
    return text[:-2] if text.endswith(".0") and text[:-2].removeprefix("-").isdecimal() else text


def loose_id(id_: str) -> str:
    return re.sub(r"(?<!\d)0+(?=\d)", "", id_.casefold())


def qualified_id(issuer: str, id_: str) -> str:
    """For an id that several issuers use. It is written as FHIR writes a system and a value."""
    return f"{issuer}|{id_}"


def bare_id(id_: str) -> str:
    return id_.rpartition("|")[2]


def describe_shared(source: str, shared: Collection[str], issuers: str) -> str:
    return (
        f"{source}: {counted(len(shared), 'id')} used by several {issuers}, for different "
        "patients. These are kept apart, as ISSUER|ID. Another source's record joins one of them "
        "only if it writes the id so, or if you assemble each issuer's exports on their own."
    )


def key_path(given: Path | None) -> Path:
    return given.expanduser() if given else user_config_path("hilum") / "pseudonym.key"


def pseudonyms(path: Path) -> Callable[[str], str]:
    """Hashes with the key in `path`, which is made if there is none."""
    try:
        if not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "w") as file:
                file.write(secrets.token_hex(32) + "\n")
        key = path.read_bytes().strip()
    except OSError as error:
        raise HilumError(
            f"The key {path} cannot be made or read ({error.strerror}). Name another with --key."
        ) from error
    if len(key) < _SHORTEST_KEY:
        raise HilumError(
            f"The key in {path} is under {_SHORTEST_KEY} characters, and so could be guessed. "
            "Give --key a path with no file, and one is made."
        )
    # The letter keeps a spreadsheet from reading a hash as a number.
    return lambda id_: id_ and "h" + hmac.digest(key, id_.encode(), "sha256").hex()[:20]


def hide_file_names(sources: list[RecordSet], hashed: Callable[[str], str]) -> None:
    """In the list of records. Exports often name a file after its patient."""
    hashed = cache(hashed)

    def hide(place: str) -> str:
        file = _WITHIN_FILE.sub("", place)
        return hashed(file) + place.removeprefix(file)

    for source in sources:
        if source.noun != "row" and not isinstance(source.places, range):
            source.places = pa.array(map(hide, source.places.to_pylist()), pa.string())
