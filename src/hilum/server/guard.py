"""Middleware that checks a request's host, origin and token before its body is read."""

import re
import secrets
from collections.abc import Collection
from http import HTTPStatus

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hilum.server.options import ServeOptions, is_loopback
from hilum.server.page_words import ANY_MODEL, PAGE_HEADER
from hilum.server.refusals import response_to

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
        "img-src data: blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_AUTHORITY = re.compile(r"(?:\[([0-9a-f:.]+)\]|([\w.-]+))(?::\d+)?", re.ASCII)


class Guard:
    """`open_paths` say nothing about the model or any case, and need no token."""

    def __init__(
        self, app: ASGIApp, options: ServeOptions, open_paths: Collection[str], fingerprint: str
    ) -> None:
        self._app, self._open_paths, self._fingerprint = app, open_paths, fingerprint
        self._token = options.checked_token().encode()
        self._allowed = {_name_in(host.lower()) for host in options.allow_host} - {""}
        # A server on the network cannot know all its host names, so it relies on the token.
        self._any_host = not (is_loopback(options.host) or self._allowed)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        headers = Headers(scope=scope)
        try:
            self._check_origin(headers)
            if scope["path"] not in self._open_paths:
                self._check_token(headers)
                self._check_model(headers)
            await self._app(scope, receive, send_with_headers)
        except Exception as error:
            await response_to(error, headers)(scope, receive, send_with_headers)

    def _check_origin(self, headers: Headers) -> None:
        host = headers.get("host", "").lower()
        name = _name_in(host)
        if not (self._any_host or is_loopback(name) or name in self._allowed):
            raise HTTPException(
                HTTPStatus.FORBIDDEN,
                "The Host header names another server. Use localhost, or start the server with "
                "--allow-host.",
            )
        for origin in headers.getlist("origin"):
            authority = re.sub("^https?://", "", origin.lower())
            if authority != host and _name_in(authority) not in self._allowed:
                raise HTTPException(
                    HTTPStatus.FORBIDDEN,
                    "The Origin header names another site. Only this server's own page may call "
                    "it from a browser.",
                )

    def _check_token(self, headers: Headers) -> None:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        matches = secrets.compare_digest(given.strip().encode(), self._token)
        if self._token and not (matches and scheme.lower() == "bearer"):
            raise HTTPException(
                HTTPStatus.UNAUTHORIZED,
                "The token is missing or wrong. Send the header Authorization: Bearer TOKEN.",
                {"WWW-Authenticate": "Bearer"},
            )

    def _check_model(self, headers: Headers) -> None:
        """A page that was opened before a restart would show one model's verdict with another's."""
        if headers.get(PAGE_HEADER, ANY_MODEL) not in (ANY_MODEL, self._fingerprint):
            raise HTTPException(HTTPStatus.CONFLICT, "The server now has another model.")


def _name_in(authority: str) -> str:
    """Without the port; "" if it is malformed."""
    match = _AUTHORITY.fullmatch(authority)
    return (match[1] or match[2]) if match else ""
