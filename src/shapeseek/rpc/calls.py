"""The call that a thread is serving, which the calls it makes in turn inherit from."""

import re
import secrets
from collections.abc import Iterable
from contextvars import ContextVar
from dataclasses import dataclass

import grpc

from shapeseek.errors import DeadlineError
from shapeseek.rpc.access import Access, check_token

AUTHORIZATION_HEADER = "authorization"
REQUEST_ID_HEADER = "x-request-id"
# Marks a call from one service to another.
INTERNAL_HEADER = "x-shapeseek-internal"

type Headers = list[tuple[str, str]]

_REQUEST_ID = re.compile(r"[\w.-]{1,64}", re.ASCII)
# gRPC reports "no deadline" as billions of years, which overflows if passed on as a timeout.
_NEVER_SECONDS = 1e8


@dataclass(frozen=True)
class Call:
    """A call being served. It is `internal` if it works for a call that another service took."""

    context: grpc.ServicerContext
    access: Access
    internal: bool

    def seconds_left(self) -> float | None:
        """Return the time until the caller's deadline, or None if it set none."""
        seconds = self.context.time_remaining()
        return seconds if seconds < _NEVER_SECONDS else None

    def check_wanted(self) -> None:
        if not self.context.is_active():
            raise DeadlineError("the caller has stopped waiting")


# To keep these in another thread, run the work through `contextvars.copy_context().run`.
current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)
current_request_id: ContextVar[str] = ContextVar("current_request_id", default="")


def adopt_request_id(offered: str) -> str:
    """Name the current request as its caller did, or afresh if that name is unfit for a log."""
    request_id = offered if _REQUEST_ID.fullmatch(offered) else secrets.token_hex(8)
    current_request_id.set(request_id)
    return request_id


def channel_headers(token: str | None, *, internal: bool) -> Headers:
    """Return the headers of every call on one channel."""
    headers = [(INTERNAL_HEADER, "1")] if internal else []
    if token:
        check_token(token)
        headers.append((AUTHORIZATION_HEADER, f"Bearer {token}"))
    return headers


def inherit(
    headers: Iterable[tuple[str, str]], timeout: float | None
) -> tuple[Headers, float | None]:
    """Give a new call the id and the deadline of the request being served."""
    headers, timeouts = list(headers), [timeout]
    if request_id := current_request_id.get():
        headers.append((REQUEST_ID_HEADER, request_id))
    if call := current_call.get():
        call.check_wanted()
        timeouts.append(call.seconds_left())
    return headers, min((seconds for seconds in timeouts if seconds is not None), default=None)
