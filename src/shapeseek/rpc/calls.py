"""The call that a thread is serving, which the calls it makes in turn inherit from."""

from contextvars import ContextVar
from dataclasses import dataclass

import grpc

from shapeseek.rpc.access import Access

AUTHORIZATION_HEADER = "authorization"
REQUEST_ID_HEADER = "x-request-id"
# Marks a call from one service to another.
INTERNAL_HEADER = "x-shapeseek-internal"

# gRPC reports "no deadline" as billions of years, which overflows if passed on as a timeout.
_NEVER_SECONDS = 1e8


@dataclass(frozen=True)
class Call:
    """A call being served."""

    context: grpc.ServicerContext
    request_id: str
    access: Access

    def seconds_left(self) -> float | None:
        """Return the time until the caller's deadline, or None if it set none."""
        seconds = self.context.time_remaining()
        return seconds if seconds < _NEVER_SECONDS else None


# To keep it in another thread, run the work through `contextvars.copy_context().run`.
current_call: ContextVar[Call | None] = ContextVar("current_call", default=None)
