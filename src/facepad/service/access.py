"""Who may call: whoever has the key or, without one, this machine's programs and the service's own page."""

import re
from hmac import compare_digest

from fastapi import HTTPException
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from facepad.service.answers import fault_response
from facepad.service.options import KEY_VARIABLE, is_loopback

_OPEN_PATHS = re.compile(r"/(healthz|openapi\.json|v1/service|static/[\w.-]+)?")
_HOST = re.compile(r"(?:\[(?P<ipv6>[\da-f:]+)\]|(?P<name>[\w.-]+))(?::\d+)?")
_PROXY_HEADERS = re.compile(r"via|(x-)?forwarded(-.+)?|x-real-ip")
_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src 'self' blob: data:; "
        b"media-src blob:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        b"require-trusted-types-for 'script'",
    ),
    (b"cache-control", b"no-store"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """Turns callers away before any of their body is read. A route is closed unless it is listed as open."""

    def __init__(self, app: ASGIApp, api_key: str) -> None:
        self._app, self._key = app, api_key.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_HEADERS]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        if refusal and scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await (fault_response(refusal) if refusal else self._app)(scope, receive, send_with_headers)

    def _refusal(self, connection: HTTPConnection) -> HTTPException | None:
        # Browsers never add the key by themselves, so it also keeps out other sites, under any name a proxy uses.
        if not self._key:
            return _refuse_other_sites(connection)
        if _OPEN_PATHS.fullmatch(connection.scope["path"]) or self._has_key(connection):
            return None
        message = "The API key is missing or wrong. Send the header 'Authorization: Bearer KEY'."
        return HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    def _has_key(self, connection: HTTPConnection) -> bool:
        scheme, _, token = connection.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            return compare_digest(token.strip().encode(), self._key)
        # A browser cannot set a WebSocket's headers, and a key in the URL would end up in proxies' logs.
        expected = f"key.{self._key.hex()}".encode()
        return any(compare_digest(name.encode(), expected) for name in connection.scope.get("subprotocols", ()))


def _refuse_other_sites(connection: HTTPConnection) -> HTTPException | None:
    """Any page can post to loopback, and one whose own name resolves to loopback can read the answer too."""
    host = connection.headers.get("host", "").lower()
    match = _HOST.fullmatch(host)
    if not (match and is_loopback(match["ipv6"] or match["name"])):
        return HTTPException(403, f"Call this service as localhost or 127.0.0.1. Other names need {KEY_VARIABLE} set.")
    origin = connection.headers.get("origin")
    if origin is not None and origin.lower().partition("://")[2] != host:
        return HTTPException(403, "Pages of other sites may not call this service. Call it from your back end.")
    return None


def is_direct(connection: HTTPConnection) -> bool:
    """Whether a request comes from this machine and shows no sign of a proxy."""
    return (
        connection.client is not None
        and is_loopback(connection.client.host)
        # No browser speaks HTTP/1.0, but nginx has long done so by default, while adding no header.
        and connection.scope["http_version"] != "1.0"
        and not any(map(_PROXY_HEADERS.fullmatch, connection.headers))
    )
