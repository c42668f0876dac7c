"""The parts of an uploaded form, held in memory as the bytes that were sent."""

import logging
import re
import sys
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl

from python_multipart.multipart import parse_options_header
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.formparsers import MultiPartException, MultiPartParser, MultipartPart

from hilum.server.refusals import too_large
from hilum.tables.limits import MAX_COLUMNS

MAX_PARTS = MAX_COLUMNS
LONGEST_NAME = 1000
MAX_URLENCODED_BYTES = 4_000_000
_BOUNDARY = re.compile(rb"[^\r\n]{1,200}")

# Its warnings quote bytes of the upload.
logging.getLogger("python_multipart.multipart").disabled = True


@dataclass(frozen=True)
class FormPart:
    name: str
    filename: str | None
    """None for a plain value. It is only ever a label, and is never opened."""
    content: bytes


async def read_form(headers: Headers, chunks: AsyncGenerator[bytes, None]) -> list[FormPart]:
    """The caller limits the total size of `chunks`."""
    kind, parameters = parse_options_header(headers.get("content-type", ""))
    if kind == b"application/x-www-form-urlencoded":
        return await _read_urlencoded(chunks)
    if kind != b"multipart/form-data" or not _BOUNDARY.fullmatch(parameters.get(b"boundary", b"")):
        raise HTTPException(
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
            "Send multipart/form-data with a boundary, as curl -F image=@film.png -F age=63 does.",
        )
    parser = _InMemoryParser(headers, chunks)
    try:
        await parser.parse()
    except MultiPartException as error:
        raise parser.refusal("is not well-formed multipart with named parts") from error
    parts = [_form_part(part) for part in parser.parts]
    if not parser.complete:
        raise parser.refusal("was cut short")
    return parts


async def _read_urlencoded(chunks: AsyncGenerator[bytes, None]) -> list[FormPart]:
    body = bytearray()
    async for chunk in chunks:
        body += chunk
        if len(body) > MAX_URLENCODED_BYTES:
            raise too_large("The form", MAX_URLENCODED_BYTES, "Send it as multipart/form-data.")
    _check_count(body.count(b"&") + 1)
    # Latin-1 maps bytes to characters one to one, so a value keeps its own encoding.
    texts = parse_qsl(body.decode("latin-1"), encoding="latin-1")
    pairs = ((name.encode("latin-1"), value.encode("latin-1")) for name, value in texts)
    return [FormPart(_label(name.decode(errors="replace")), None, value) for name, value in pairs]


class _InMemoryParser(MultiPartParser):
    """Starlette's result would misread a value that is not UTF-8, and hide a truncated body."""

    spool_max_size = sys.maxsize  # No upload may reach the disk.

    def __init__(self, headers: Headers, chunks: AsyncGenerator[bytes, None]) -> None:
        super().__init__(
            headers, chunks, max_files=MAX_PARTS, max_fields=MAX_PARTS, max_part_size=sys.maxsize
        )
        self.parts: list[MultipartPart] = []
        self.complete = False

    def on_headers_finished(self) -> None:
        _check_count(len(self.parts) + 1)
        super().on_headers_finished()
        self.parts.append(self._current_part)

    def on_end(self) -> None:
        self.complete = True

    def refusal(self, fault: str) -> HTTPException:
        place = f", in or after the part {self.parts[-1].field_name!r}" if self.parts else ""
        return HTTPException(HTTPStatus.BAD_REQUEST, f"The upload {fault}{place}. Send it again.")


def _form_part(part: MultipartPart) -> FormPart:
    if part.file is None:
        return FormPart(_label(part.field_name), None, bytes(part.data))
    with part.file.file as file:
        return FormPart(_label(part.field_name), _label(part.file.filename or ""), file.read())


def _check_count(parts: int) -> None:
    if parts > MAX_PARTS:
        raise HTTPException(413, f"The form has more than {MAX_PARTS:,} parts. Send fewer at once.")


def _label(name: str) -> str:
    if len(name.encode()) > LONGEST_NAME:
        raise too_large("A part's name", LONGEST_NAME, "Name each part after its column.")
    # Browsers and curl escape a quotation mark in this way.
    return name.replace("%22", '"')
