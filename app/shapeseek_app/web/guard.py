"""Keeps other websites and strangers out. It decides before a request's body is read."""

import re
from collections.abc import Sequence

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapeseek.errors import ForbiddenError, ShapeseekError, UnauthenticatedError
from shapeseek.rpc.access import Access, Tokens
from shapeseek_app.web.failures import response_for
from shapeseek_app.web.sessions import access_of

_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_POLICY = (
    "default-src 'none'",
    # The 3D viewer compiles a WebAssembly decoder, and has one inline style sheet with this hash.
    "script-src 'self' 'wasm-unsafe-eval'",
    "style-src 'self' 'sha256-PXtZZkJMMyc18o/DN1ZEFOJ2qEGq95IQbVaJFMOXOb0='",
    "img-src 'self' blob:",
    "connect-src 'self' blob:",
    "form-action 'self'",
    "base-uri 'none'",
    "frame-ancestors 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "private, no-cache",
}


class Guard:
    """ASGI middleware that checks host, origin and token, and adds the security headers."""

    def __init__(self, app: ASGIApp, *, allowed_hosts: Sequence[str], tokens: Tokens) -> None:
        self._app = app
        hosts = "|".join(map(re.escape, [*_LOOPBACK_HOSTS, *allowed_hosts])).replace(r"\*", ".*")
        self._known_host = re.compile(rf"({hosts})(:\d+)?", re.IGNORECASE)
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        answer = self._app
        try:
            self._check(Request(scope))
        except ShapeseekError as error:
            answer = response_for(error)
        return await answer(scope, receive, send_with_headers)

    def _check(self, request: Request) -> None:
        # Another site can point a name of its own at this machine, so the name has to be known.
        host = request.headers.get("Host", "")
        if not self._known_host.fullmatch(host):
            raise ForbiddenError(f"{host} is not among this server's allowed hosts")
        path = request.scope["path"].removeprefix(request.scope.get("root_path", ""))
        if not path.startswith("/api/"):
            return
        if _comes_from_another_site(request):
            raise ForbiddenError("other websites may not use this library")
        held = access_of(request, self._tokens)
        if held >= _access_needed(request.method, path):
            return
        if held is Access.NONE:
            raise UnauthenticatedError("this library needs a token")
        raise ForbiddenError("changing this library needs the write token")


def _comes_from_another_site(request: Request) -> bool:
    """Browsers say so outright to loopback and TLS servers. Elsewhere, Origin tells."""
    if site := request.headers.get("Sec-Fetch-Site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")


def _access_needed(method: str, path: str) -> Access:
    if path == "/api/session":
        return Access.NONE
    return Access.READ if method in ("GET", "HEAD") or path == "/api/search" else Access.WRITE
