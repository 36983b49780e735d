"""Gives each request an id that its calls to the services inherit, a metric and a log line."""

import time
from http import HTTPStatus

from prometheus_client import Histogram
from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from shapeseek.rpc.calls import REQUEST_ID_HEADER, adopt_request_id
from shapeseek.telemetry import CALL_LOG, SECONDS_BUCKETS

_HTTP_SECONDS = Histogram(
    "shapeseek_http_seconds",
    "Time to answer a request of the page or its API.",
    ["route", "status"],
    buckets=SECONDS_BUCKETS,
)


class Metering:
    """ASGI middleware. It records the name of a route, since a path can hold a model's name."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        started = time.perf_counter()
        request_id = adopt_request_id(Headers(scope=scope).get(REQUEST_ID_HEADER, ""))
        status = HTTPStatus.INTERNAL_SERVER_ERROR.value

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = int(message["status"])
                MutableHeaders(scope=message)[REQUEST_ID_HEADER] = request_id
            await send(message)

        try:
            return await self._app(scope, receive, send_with_id)
        finally:
            seconds = time.perf_counter() - started
            route = getattr(scope.get("route"), "name", None) or "other"
            _HTTP_SECONDS.labels(route, status).observe(seconds)
            fields = {"route": route, "status": status, "seconds": round(seconds, 6)}
            CALL_LOG.info("request", extra={"fields": fields})
