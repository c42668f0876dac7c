"""Bytes to text, for tables and note files."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TextIO

from hilum.errors import HilumError

_WINDOWS_1252 = "windows-1252"
_SAMPLE_BYTES = 1 << 18
_REMEDY = "Save it as UTF-8, or name its encoding, as in --encoding gb18030."


def decode(data: bytes, name: str, encoding: str | None, notices: list[str]) -> str:
    file = io.BytesIO(data)
    with opened_as_text(file, name, encoding or find_encoding(file, name, notices)) as text:
        return text.read().removeprefix("\ufeff")


@contextmanager
def opened_as_text(file: BinaryIO, name: str, encoding: str) -> Iterator[TextIO]:
    """The file from its start, with its own line ends. The file stays open."""
    file.seek(0)
    try:
        text = io.TextIOWrapper(file, encoding, newline="")
    except (LookupError, ValueError) as error:
        raise HilumError(f"{encoding!r} is no text encoding. Check --encoding.") from error
    try:
        yield text
    except UnicodeError as error:
        raise HilumError(f"{name} is not all text in {encoding}. {_REMEDY}") from error
    finally:
        text.detach()


def find_encoding(file: BinaryIO, name: str, notices: list[str]) -> str:
    """UTF-8, UTF-16 or Windows-1252. A guess at any other is too often wrong to act on."""
    file.seek(0)
    if (marked := json.detect_encoding(file.read(4))) in ("utf-8-sig", "utf-16", "utf-32"):
        return marked
    file.seek(0)
    blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"") + next(blocks, b"")
    try:
        codecs.utf_8_decode(sample, "strict", not file.read(1))
    except UnicodeError:
        _check_western(sample, name, notices)
        return _WINDOWS_1252
    return "utf-8"


def _check_western(sample: bytes, name: str, notices: list[str]) -> None:
    """Nearly any bytes are valid Windows-1252, so a detector is asked whether that is plausible."""
    from chardetng_py import detect

    text = sample.decode(_WINDOWS_1252, "replace")
    word = re.findall(r"[^\x00-\x7f]+\w{0,12}", text)[0][:20]
    # Without a Western domain as the hint, it takes "µmol/L" for Central European.
    if detect(sample, tld=b"de") != _WINDOWS_1252:
        raise HilumError(
            f"{name} is not in UTF-8, and does not look like Windows-1252, in which it would "
            f"hold {word!r}. {_REMEDY}"
        )
    notices.append(
        f"{name} was read as Windows-1252, and so holds {word!r}. If that is garbled, "
        "name its encoding, as in --encoding gb18030."
    )
