"""A channel to services in the same process.

It calls the handlers that the server's port calls, on the caller's thread, with the same bytes and
headers. That spares a hop its socket and several hand-offs between threads. Unlike gRPC's, a call
cannot be cancelled or cut short: one that passes its deadline fails at its next nested call or when
it returns, and a stream of responses is a plain iterator.
"""

import math
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextvars import copy_context
from functools import partial
from typing import Any, NoReturn

import grpc

from shapeseek.errors import DeadlineError
from shapeseek.rpc.calls import Headers, channel_headers, current_call, inherit
from shapeseek.rpc.status import error_kind

type _Codec = Callable[[Any], Any]
# Threads start on demand. There are enough that no future waits for another.
_BACKGROUND = ThreadPoolExecutor(1_024, thread_name_prefix="direct")


class DirectChannel:
    """Stands in for a `grpc.Channel`. `handlers`, by path, may be filled in later."""

    def __init__(self, handlers: Mapping[str, Any], *, token: str | None) -> None:
        self._handlers = handlers
        self._headers = channel_headers(token, internal=True)

    def _method(
        self, path: str, request_serializer: _Codec, response_deserializer: _Codec, **_: object
    ) -> _Method:
        return _Method(partial(self._call, path, request_serializer, response_deserializer))

    unary_unary = unary_stream = stream_unary = stream_stream = _method

    def _call(
        self, path: str, serialise: _Codec, parse: _Codec, sent: Any, timeout: float | None
    ) -> Any:
        handler = self._handlers[path]
        behaviour = (
            handler.unary_unary
            or handler.unary_stream
            or handler.stream_unary
            or handler.stream_stream
        )
        context = _Context(*inherit(self._headers, timeout))
        run = copy_context().run

        # Each side gets a copy, as it would from a socket, so neither sees the other's changes.
        def deliver(request: Any) -> Any:
            return handler.request_deserializer(serialise(request))

        def receive(response: Any) -> Any:
            if context.time_remaining() <= 0:
                raise DeadlineError(f"the call to {path} ran out of time")
            return parse(handler.response_serializer(response))

        def receive_all(responses: Any) -> Iterator[Any]:
            try:
                yield from map(receive, iter(partial(run, next, responses, None), None))
            finally:
                run(responses.close)

        request = map(deliver, sent) if handler.request_streaming else deliver(sent)
        answer = run(behaviour, request, context)
        return receive_all(answer) if handler.response_streaming else receive(answer)


class _Method:
    def __init__(self, call: Callable[[Any, float | None], Any]) -> None:
        self._call = call

    def __call__(self, request: Any, timeout: float | None = None) -> Any:
        return self._call(request, timeout)

    def future(self, request: Any, timeout: float | None = None) -> Future[Any]:
        return _BACKGROUND.submit(copy_context().run, self._call, request, timeout)


class _Context:
    """The part of `grpc.ServicerContext` that the gate and the servicers use."""

    def __init__(self, headers: Headers, timeout: float | None) -> None:
        self._headers = headers
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._parent = current_call.get()

    def invocation_metadata(self) -> Headers:
        return self._headers

    def time_remaining(self) -> float:
        return max(self._deadline - time.monotonic(), 0)

    def is_active(self) -> bool:
        return self.time_remaining() > 0 and (not self._parent or self._parent.context.is_active())

    def code(self) -> None:
        """Return no status: `abort` is the only way to set one."""

    def set_trailing_metadata(self, _trailers: object) -> None:
        """Drop the trailers, which say nothing that a caller in this process does not know."""

    def abort(self, code: grpc.StatusCode, details: str) -> NoReturn:
        raise error_kind(code)(details) from None
