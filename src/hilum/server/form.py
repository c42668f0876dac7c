"""A form's parts, parsed as they arrive and held in memory. Starlette's would spill to disk."""

import io
import logging
import re
from dataclasses import dataclass
from http import HTTPStatus
from urllib.parse import parse_qsl

from python_multipart import MultipartParser
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException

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


def form_reader(content_type: str) -> "Multipart | UrlEncoded":
    kind, parameters = parse_options_header(content_type)
    if kind == b"application/x-www-form-urlencoded":
        return UrlEncoded()
    if kind != b"multipart/form-data" or not _BOUNDARY.fullmatch(parameters.get(b"boundary", b"")):
        raise HTTPException(
            HTTPStatus.UNSUPPORTED_MEDIA_TYPE,
            "Send multipart/form-data with a boundary, as curl -F image=@film.png -F age=63 does.",
        )
    return Multipart(parameters[b"boundary"])


class UrlEncoded:
    """What most clients send for a case that has no file."""

    def __init__(self) -> None:
        self._body = bytearray()

    def write(self, chunk: bytes) -> None:
        self._body += chunk
        if len(self._body) > MAX_URLENCODED_BYTES:
            raise too_large("The form", MAX_URLENCODED_BYTES, "Send it as multipart/form-data.")

    def finish(self) -> list[FormPart]:
        _check_count(self._body.count(b"&") + 1)
        # Latin-1 maps bytes to characters one to one, so a value keeps its own encoding.
        pairs = parse_qsl(self._body.decode("latin-1"), encoding="latin-1")
        return [
            FormPart(_label(name.encode("latin-1")), None, value.encode("latin-1"))
            for name, value in pairs
        ]

    def close(self) -> None:
        self._body.clear()


class Multipart:
    def __init__(self, boundary: bytes) -> None:
        self._parts: list[FormPart] = []
        self._headers, self._content = bytearray(), io.BytesIO()
        self._name = ""
        self._filename: str | None = None
        self._ended = False
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": lambda data, start, end: self._headers.extend(data[start:end]),
                "on_header_value": self._header_value,
                "on_header_end": lambda: self._headers.extend(b"\n"),
                "on_headers_finished": self._begin_content,
                "on_part_data": self._more_content,
                "on_part_end": self._end_part,
                "on_end": self._end,
            },
        )

    def write(self, chunk: bytes) -> None:
        try:
            self._parser.write(chunk)
        except FormParserError as error:
            raise self._broken("is not well-formed multipart") from error

    def finish(self) -> list[FormPart]:
        if not self._ended:
            raise self._broken("was cut short")
        return self._parts

    def close(self) -> None:
        """The parser's callbacks refer back here, so the bytes would await the collector."""
        self._parts.clear()
        self._content.close()

    def _header_value(self, data: bytes, start: int, end: int) -> None:
        # A value may arrive in pieces, so each piece is marked and the marks are taken out later.
        self._headers += b"\r" + data[start:end]

    def _begin_content(self) -> None:
        _check_count(len(self._parts) + 1)
        lines = (line.partition(b"\r") for line in bytes(self._headers).split(b"\n"))
        headers = {field.lower(): value.replace(b"\r", b"") for field, _, value in lines}
        _, labels = parse_options_header(headers.get(b"content-disposition"))
        if b"name" not in labels:
            raise self._broken("has a part without a name")
        self._name = _label(labels[b"name"])
        self._filename = _label(labels[b"filename"]) if b"filename" in labels else None
        self._headers.clear()

    def _more_content(self, data: bytes, start: int, end: int) -> None:
        self._content.write(data[start:end])

    def _end_part(self) -> None:
        self._parts.append(FormPart(self._name, self._filename, self._content.getvalue()))
        self._content = io.BytesIO()

    def _end(self) -> None:
        self._ended = True

    def _broken(self, fault: str) -> HTTPException:
        place = f", in or after the part {self._name!r}" if self._name else ""
        return HTTPException(HTTPStatus.BAD_REQUEST, f"The upload {fault}{place}. Send it again.")


def _check_count(parts: int) -> None:
    if parts > MAX_PARTS:
        raise HTTPException(413, f"The form has more than {MAX_PARTS:,} parts. Send fewer at once.")


def _label(raw: bytes) -> str:
    if len(raw) > LONGEST_NAME:
        raise too_large("A part's name", LONGEST_NAME, "Name each part after its column.")
    # Browsers and curl write a quotation mark so.
    return raw.decode(errors="replace").replace("%22", '"')
