"""Admission control: limits on the number of requests, their size and their upload time."""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request

from hilum.server.form import FormPart, read_form
from hilum.server.options import ServeOptions
from hilum.server.refusals import busy, too_large

MEGABYTE = 1_000_000
SPARE_BYTES = 200 * MEGABYTE
"""What all requests together may hold, beyond the size of one."""
MIN_BYTES_PER_SECOND = 20_000


@dataclass(frozen=True)
class Submission:
    parts: list[FormPart]
    disconnected: asyncio.Future


class Intake:
    """A request joins the queue only once fully read, so slow uploads cannot fill it."""

    def __init__(self, options: ServeOptions) -> None:
        self._options = options
        self.limit = round(options.max_upload * MEGABYTE)
        self.waiting = 0
        self.bytes_held = 0

    @asynccontextmanager
    async def admit(self, request: Request) -> AsyncIterator[Submission]:
        self._check_size(int(request.headers.get("content-length", 0)))
        self._check_queue()
        size = 0

        async def counted() -> AsyncGenerator[bytes, None]:
            nonlocal size
            async for chunk in self._chunks(request):
                size += len(chunk)
                self.bytes_held += len(chunk)
                self._check_size(size)
                if self.bytes_held > self.limit + SPARE_BYTES:
                    raise busy()
                yield chunk

        try:
            parts = await read_form(request.headers, counted())
            self._check_queue()
            # After the body, the only message left to receive is the client's disconnection.
            disconnected = asyncio.ensure_future(request.receive())
            self.waiting += 1
            try:
                yield Submission(parts, disconnected)
            finally:
                self.waiting -= 1
                disconnected.cancel()
                parts.clear()
        finally:
            self.bytes_held -= size

    async def _chunks(self, request: Request) -> AsyncIterator[bytes]:
        """Times out if the upload falls `patience` seconds behind the minimum rate, or stalls."""
        patience, stream = self._options.patience, request.stream()
        deadline = time.monotonic() + patience
        while True:
            try:
                async with asyncio.timeout(deadline - time.monotonic()):
                    chunk = await anext(stream, b"")
            except TimeoutError:
                message = "The upload was too slow. Send it again."
                raise HTTPException(
                    HTTPStatus.REQUEST_TIMEOUT, message, {"Connection": "close"}
                ) from None
            if not chunk:
                return
            allowance = len(chunk) / MIN_BYTES_PER_SECOND
            deadline = min(deadline + allowance, time.monotonic() + patience)
            yield chunk

    def _check_size(self, size: int) -> None:
        if size > self.limit:
            remedy = "Send less at once, or start the server with a larger --max-upload."
            raise too_large("The upload", self.limit, remedy)

    def _check_queue(self) -> None:
        if self.waiting >= self._options.queue:
            raise busy()
