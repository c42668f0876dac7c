"""Bytes to text, for tables and note files."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import BinaryIO, TextIO

from hilum.errors import HilumError

# Among more candidates than these, detectors take "µmol/L" in a table of numbers for Cyrillic.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")
_SAMPLE_BYTES = 1 << 16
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
    """From the first text beyond ASCII, which may stand far down."""
    file.seek(0)
    blocks = iter(partial(file.read, _SAMPLE_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii()), b"") + next(blocks, b"")
    if not sample:
        return "utf-8"
    from chardet import detect

    found = detect(sample, include_encodings=_ENCODINGS, compat_names=False)
    encoding = found["encoding"] or "cp1252"  # Control characters make it say "binary".
    if encoding == "cp1252":
        word = re.findall(r"[^\x00-\x7f]+\w{0,12}", sample.decode(encoding, "replace"))[0][:20]
        notices.append(
            f"{name} was read as Windows-1252, and so holds {word!r}. If that is garbled, "
            "name its encoding, as in --encoding gb18030."
        )
    return encoding
