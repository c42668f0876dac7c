"""Error responses."""

import traceback
from http import HTTPStatus
from pathlib import Path

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.responses import JSONResponse

from hilum.console import say
from hilum.errors import HilumError
from hilum.server.page_words import from_page, without_options


def busy() -> HTTPException:
    message = "The server is busy. Try again in a moment."
    return HTTPException(HTTPStatus.SERVICE_UNAVAILABLE, message, {"Retry-After": "1"})


def too_large(what: str, limit: int, remedy: str) -> HTTPException:
    return HTTPException(413, f"{what} is over the limit of {limit:,} bytes. {remedy}")


def response_to(error: Exception, request: Headers) -> JSONResponse:
    worded = without_options if from_page(request) else str
    # A traceback holds the upload in a reference cycle, which may go uncollected for hours.
    trace, error.__traceback__ = error.__traceback__, None
    match error:
        case HTTPException():
            return JSONResponse({"error": worded(error.detail)}, error.status_code, error.headers)
        case HilumError():
            return JSONResponse({"error": worded(str(error))}, 422)
        case ClientDisconnect():
            return JSONResponse({"error": "The client left."}, HTTPStatus.BAD_REQUEST)
    # An exception's message may quote a note, so only its type and location are reported.
    place = traceback.extract_tb(trace)[-1]
    fault = f"{type(error).__name__} in {Path(place.filename).name}, line {place.lineno}"
    say(f"A request failed: {fault}.")
    return JSONResponse({"error": f"hilum failed on this request: {fault}."}, 500)
