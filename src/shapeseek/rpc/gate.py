"""What surrounds every call that a server answers: its token, its turn and its errors."""

import logging
import re
import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NoReturn

import grpc

from shapeseek.errors import DeadlineError, ForbiddenError, ShapeseekError, UnauthenticatedError
from shapeseek.rpc.access import Access, Tokens
from shapeseek.rpc.admission import Lane
from shapeseek.rpc.calls import (
    AUTHORIZATION_HEADER,
    INTERNAL_HEADER,
    REQUEST_ID_HEADER,
    Call,
    current_call,
)
from shapeseek.rpc.status import abort

logger = logging.getLogger(__name__)

Behaviour = Callable[[Any, grpc.ServicerContext], Any]
_PassTurn = Callable[[], None]

_HEALTH_METHODS = "/grpc.health.v1.Health/"
_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Gate(grpc.ServerInterceptor):
    """Admits calls to one server.

    Reads and writes queue apart, so that indexing cannot starve searches. A call from another
    service does not queue: it works for a call that holds a turn already, and waiting for a
    second one could deadlock.
    """

    def __init__(self, tokens: Tokens, *, running: int, waiting: int) -> None:
        self._tokens = tokens
        self._lanes = {
            access: Lane(running=running, waiting=waiting) for access in (Access.READ, Access.WRITE)
        }
        self._lock = threading.Lock()
        self._active = 0
        self._last_active = time.monotonic()

    def idle_seconds(self) -> float:
        """Return how long it is since a call was being served."""
        with self._lock:
            return 0.0 if self._active else time.monotonic() - self._last_active

    def intercept_service(self, continuation: Any, details: grpc.HandlerCallDetails) -> Any:
        """Turn strangers away from all but health checks, before their request is even read."""
        if details.method.startswith(_HEALTH_METHODS) or self._access(details.invocation_metadata):
            return continuation(details)
        return grpc.stream_stream_rpc_method_handler(_refuse_stranger)

    def guard(self, behaviour: Behaviour, needed: Access, *, streams: bool) -> Behaviour:
        """Wrap a method that returns one response or, if it `streams`, yields them."""

        def respond(request: Any, context: grpc.ServicerContext) -> Any:
            with self._serving(context, needed):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._serving(context, needed) as pass_turn:
                for response in behaviour(request, context):
                    pass_turn()  # or a few slow downloads would hold up every search
                    yield response

        return stream if streams else respond

    @contextmanager
    def _serving(self, context: grpc.ServicerContext, needed: Access) -> Iterator[_PassTurn]:
        headers: dict[str, Any] = dict(context.invocation_metadata())
        call = Call(context, _request_id(headers), self._access(headers))
        # gRPC gives each call a fresh set of context variables, so nothing needs resetting.
        current_call.set(call)
        try:
            if call.access < needed:
                raise ForbiddenError("this call needs the write token")
            turn = self._turn(call, needed, internal=INTERNAL_HEADER in headers)
            with self._counted(), turn as pass_turn:
                if not context.is_active():
                    raise DeadlineError("the caller has stopped waiting")
                yield pass_turn
        except ShapeseekError as error:
            abort(context, error, call.request_id)
        except Exception as error:
            # gRPC's own exceptions: the caller has gone, or the method has set a status itself.
            if isinstance(error, grpc.RpcError) or context.code() is not None:  # type: ignore[attr-defined]
                raise
            logger.exception("request %s failed", call.request_id)
            message = f"{type(error).__name__} in the server; its log has request {call.request_id}"
            abort(context, ShapeseekError(message), call.request_id)

    def _access(self, headers: Any) -> Access:
        return self._tokens.access_of(dict(headers).get(AUTHORIZATION_HEADER, ""))

    def _turn(
        self, call: Call, needed: Access, *, internal: bool
    ) -> AbstractContextManager[_PassTurn]:
        if internal and call.access >= Access.WRITE:
            return nullcontext(lambda: None)
        return self._lanes[needed].turn(call.seconds_left())

    @contextmanager
    def _counted(self) -> Iterator[None]:
        with self._lock:
            self._active += 1
        try:
            yield
        finally:
            with self._lock:
                self._active -= 1
                self._last_active = time.monotonic()


def _refuse_stranger(_requests: Any, context: grpc.ServicerContext) -> NoReturn:
    error = UnauthenticatedError("the server needs a token, and this one is missing or wrong")
    abort(context, error, _request_id({}))


def _request_id(headers: dict[str, str]) -> str:
    offered = headers.get(REQUEST_ID_HEADER, "")
    return offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
