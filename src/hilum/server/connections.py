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
    class Bounded(H11Protocol):
        _watch: asyncio.TimerHandle | None = None

        def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
            super().connection_made(transport)
            if len(self.connections) > MAX_CONNECTIONS + queue:
                self.connections.discard(self)
                transport.write(_FULL_RESPONSE)
                transport.close()
            else:
                self._look(idle_before=None)

        def connection_lost(self, exc: Exception | None) -> None:
            if self._watch:
                self._watch.cancel()
            super().connection_lost(exc)
            if self.cycle:
                # Uvicorn's objects refer to each other, so unread bytes would await the collector.
                self.cycle.body = type(self.cycle.body)()

        def _look(self, idle_before: object) -> None:
            """Drops a client that is found twice keeping the server waiting at the same point."""
            working = self.cycle and not self.cycle.response_complete and not self.flow.write_paused
            idle = None if working else self.cycle or "no request yet"
            if idle and idle == idle_before:
                self.transport.abort()
            else:
                self._watch = self.loop.call_later(patience, self._look, idle)

    return Bounded
