"""What surrounds every call that a server answers: its token, its turn and its errors."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, NoReturn

import grpc
from google.protobuf.descriptor import MethodDescriptor

from shapeseek.errors import ForbiddenError, ShapeseekError, UnauthenticatedError
from shapeseek.rpc.access import Access, Tokens
from shapeseek.rpc.admission import Lane
from shapeseek.rpc.calls import (
    AUTHORIZATION_HEADER,
    INTERNAL_HEADER,
    REQUEST_ID_HEADER,
    Call,
    adopt_request_id,
    current_call,
)
from shapeseek.rpc.contract import needed_access
from shapeseek.rpc.metering import record_call
from shapeseek.rpc.status import abort

logger = logging.getLogger(__name__)

type Behaviour = Callable[[Any, grpc.ServicerContext], Any]
type _PassTurn = Callable[[], None]

_HEALTH_METHODS = "/grpc.health.v1.Health/"


class Gate(grpc.ServerInterceptor):
    """Admits calls to one server.

    Reads and writes queue apart, so that indexing cannot starve searches. A call from another
    service does not queue: it works for a call that holds a turn already, and waiting for a
    second one could deadlock. A forwarded call queues where it is answered.
    """

    def __init__(self, tokens: Tokens, *, running: int, waiting: int) -> None:
        self._tokens = tokens
        self._lanes = {
            access: Lane(access.name.lower(), running=running, waiting=waiting)
            for access in (Access.READ, Access.WRITE)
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

    def guard(self, method: MethodDescriptor, behaviour: Behaviour, *, forwards: bool) -> Behaviour:
        """Wrap the function that answers `method`, or that `forwards` it to a peer."""
        needed = needed_access(method)

        def respond(request: Any, context: grpc.ServicerContext) -> Any:
            with self._serving(context, method, needed, forwards):
                return behaviour(request, context)

        def stream(request: Any, context: grpc.ServicerContext) -> Iterator[Any]:
            with self._serving(context, method, needed, forwards) as pass_turn:
                for response in behaviour(request, context):
                    pass_turn()  # or a few slow downloads would hold up every search
                    yield response

        return stream if method.server_streaming else respond

    @contextmanager
    def _serving(
        self,
        context: grpc.ServicerContext,
        method: MethodDescriptor,
        needed: Access,
        forwards: bool,
    ) -> Iterator[_PassTurn]:
        started = time.perf_counter()
        headers: dict[str, Any] = dict(context.invocation_metadata())
        access = self._access(headers)
        call = Call(context, access, INTERNAL_HEADER in headers and access >= Access.WRITE)
        kind = "forwarded" if forwards else "internal" if call.internal else "client"
        # Each call has a fresh set of context variables, so nothing needs resetting.
        current_call.set(call)
        request_id = adopt_request_id(headers.get(REQUEST_ID_HEADER, ""))
        code = "CANCELLED"
        try:
            if access < needed:
                raise ForbiddenError("this call needs the write token")
            with self._counted(), self._turn(call, needed, queues=kind == "client") as pass_turn:
                call.check_wanted()
                yield pass_turn
            code = "OK"
        except ShapeseekError as error:
            code = error.status
            abort(context, error, request_id)
        except Exception as error:
            # gRPC's own exceptions: the caller has gone, or the method has set a status itself.
            if isinstance(error, grpc.RpcError) or context.code() is not None:  # type: ignore[attr-defined]
                raise
            code = ShapeseekError.status
            logger.exception("request %s failed", request_id)
            message = f"{type(error).__name__} in the server; its log has request {request_id}"
            abort(context, ShapeseekError(message), request_id)
        finally:
            record_call(method, kind=kind, code=code, started=started)

    def _access(self, headers: Any) -> Access:
        return self._tokens.access_of(dict(headers).get(AUTHORIZATION_HEADER, ""))

    def _turn(
        self, call: Call, needed: Access, *, queues: bool
    ) -> AbstractContextManager[_PassTurn]:
        if queues:
            return self._lanes[needed].turn(call.seconds_left())
        return nullcontext(lambda: None)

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
    abort(context, error, adopt_request_id(""))
