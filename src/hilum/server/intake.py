"""Letting requests in, within bounds on their number, their bytes and their time."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from dataclasses import dataclass
from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request

from hilum.server.form import FormPart, form_reader
from hilum.server.options import ServeOptions
from hilum.server.refusals import busy, too_large

MEGABYTE = 1_000_000
SPARE_BYTES = 200 * MEGABYTE
"""What all requests together may hold, beyond the size of one."""
SLOWEST_BYTES_PER_SECOND = 20_000


@dataclass(frozen=True)
class Visit:
    parts: list[FormPart]
    left: asyncio.Future
    """Done once the client has gone."""


class Intake:
    """A request takes a place in the queue only once it is whole, so slow ones cannot fill it."""

    def __init__(self, options: ServeOptions) -> None:
        self._options = options
        self.limit = round(options.max_upload * MEGABYTE)
        self.waiting = 0
        self.bytes_held = 0

    @asynccontextmanager
    async def visit(self, request: Request) -> AsyncIterator[Visit]:
        self._check_size(int(request.headers.get("content-length", 0)))
        self._check_queue()
        size = 0
        with closing(form_reader(request.headers.get("content-type", ""))) as form:
            try:
                async for chunk in self._chunks(request):
                    size += len(chunk)
                    self.bytes_held += len(chunk)
                    self._check_size(size)
                    if self.bytes_held > self.limit + SPARE_BYTES:
                        raise busy()
                    form.write(chunk)
                async with self._place(request) as left:
                    yield Visit(form.finish(), left)
            finally:
                self.bytes_held -= size

    @asynccontextmanager
    async def _place(self, request: Request) -> AsyncIterator[asyncio.Future]:
        self._check_queue()
        # After the body, the only message left to receive is that the client has gone.
        left = asyncio.ensure_future(request.receive())
        self.waiting += 1
        try:
            yield left
        finally:
            self.waiting -= 1
            left.cancel()

    async def _chunks(self, request: Request) -> AsyncIterator[bytes]:
        """Bytes buy time, but never more than `patience` seconds ahead."""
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
            bought = len(chunk) / SLOWEST_BYTES_PER_SECOND
            deadline = min(deadline + bought, time.monotonic() + patience)
            yield chunk

    def _check_size(self, size: int) -> None:
        if size > self.limit:
            remedy = "Send less at once, or start the server with a larger --max-upload."
            raise too_large("The upload", self.limit, remedy)

    def _check_queue(self) -> None:
        if self.waiting >= self._options.queue:
            raise busy()
