"""Bytes to text, for tables and note files."""

import re

from hilum.errors import HilumError

_WESTERN = "cp1252"


def decode(data: bytes, name: str, encoding: str | None, notices: list[str]) -> str:
    if not data:
        return ""
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise HilumError(
                f"{name} cannot be read as {encoding!r}: {error}. Check --encoding."
            ) from error

    from bs4.dammit import UnicodeDammit

    decoded = UnicodeDammit(data, user_encodings=["utf-8", _WESTERN])
    text, used = decoded.unicode_markup or "", decoded.original_encoding or "utf-8"
    if decoded.contains_replacement_characters or not used.startswith(("utf", _WESTERN)):
        raise HilumError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
            "or name its encoding, as in --encoding gb18030."
        )
    # Nearly any bytes are valid Windows-1252, so only the user can tell that this is right.
    if used == _WESTERN and (word := re.search(r"[^\x00-\x7f]+\w{0,12}", text)):
        notices.append(
            f"{name} was read as Windows-1252, and so holds {word[0][:20]!r}. If that is garbled, "
            "name its encoding, as in --encoding gb18030."
        )
    return text
