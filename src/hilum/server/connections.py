"""Limits that Uvicorn lacks: on open connections, and on clients that never finish a request."""

import asyncio

from uvicorn.protocols.http.h11_impl import H11Protocol

MAX_CONNECTIONS = 256

_FULL = b'{"error":"The server has too many connections. Try again in a moment."}'
_FULL_RESPONSE = (
    b"HTTP/1.1 503 Service Unavailable\r\nConnection: close\r\nRetry-After: 1\r\n"
    b"Content-Type: application/json\r\nContent-Length: %d\r\n\r\n%s" % (len(_FULL), _FULL)
)


def bounded_protocol(patience: float, queue: int) -> type[H11Protocol]:
    class BoundedProtocol(H11Protocol):
        _timer: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            if len(self.connections) > MAX_CONNECTIONS + queue:
                self.connections.discard(self)
                transport.write(_FULL_RESPONSE)
                transport.close()
            else:
                self._check_idle(idle_before=None)

        def connection_lost(self, exc: Exception | None) -> None:
            if self._timer:
                self._timer.cancel()
            super().connection_lost(exc)
            if self.cycle:
                # Uvicorn's objects refer to each other, so unread bytes would stay until a GC run.
                self.cycle.body = type(self.cycle.body)()

        def _check_idle(self, idle_before: object) -> None:
            """Drops a client that is idle on the same request at two checks in a row."""
            working = self.cycle and not self.cycle.response_complete and not self.flow.write_paused
            idle = None if working else self.cycle or "no request yet"
            if idle and idle == idle_before:
                self.transport.abort()
            else:
                self._timer = self.loop.call_later(patience, self._check_idle, idle)

    return BoundedProtocol
