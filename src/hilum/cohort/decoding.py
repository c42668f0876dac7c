"""Bytes to text, for tables and note files."""

from charset_normalizer import from_bytes

from hilum.errors import HilumError


def decode(data: bytes, name: str, encoding: str | None) -> str:
    if encoding:
        try:
            return data.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise HilumError(
                f"{name} cannot be read as {encoding!r}: {error}. Check --encoding."
            ) from error
    match = from_bytes(
        data, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if match is None:
        raise HilumError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, "
            "or name its encoding, as in --encoding gb18030."
        )
    return str(match)
