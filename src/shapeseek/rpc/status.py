"""Shapeseek's errors as gRPC statuses, and back."""

import re
from typing import NoReturn

import grpc

from shapeseek.errors import ShapeseekError, UnavailableError
from shapeseek.rpc.calls import REQUEST_ID_HEADER

# A status travels in headers, which hold 8 KB, and a byte can take three characters there.
_MAX_MESSAGE_BYTES = 2_000
_FAILED_CONNECTION = re.compile(r"connections to all backends failing; last error: \w+: \S+ (.*)")
# A service has had its own attempts already, and more at every hop would multiply them.
_NO_RETRY = ("grpc-retry-pushback-ms", "-1")
_ERRORS = {error.status: error for error in ShapeseekError.__subclasses__()}


def abort(context: grpc.ServicerContext, error: ShapeseekError, request_id: str) -> NoReturn:
    """End a call with the status that stands for `error`."""
    message = str(error).encode(errors="backslashreplace")[:_MAX_MESSAGE_BYTES]
    context.set_trailing_metadata(((REQUEST_ID_HEADER, request_id), _NO_RETRY))
    context.abort(grpc.StatusCode[error.status], message.decode(errors="ignore"))


def error_kind(code: grpc.StatusCode) -> type[ShapeseekError]:
    return _ERRORS.get(code.name, ShapeseekError)


def error_of(failure: grpc.RpcError, address: str) -> ShapeseekError:
    """Return the error that a failed call to `address` stands for."""
    kind = error_kind(failure.code())
    message = failure.details() or failure.code().name
    if any(trailer.key == REQUEST_ID_HEADER for trailer in failure.trailing_metadata() or ()):
        return kind(message)
    # No service wrote this status: gRPC itself did, and it does not say whom it was calling.
    if kind is UnavailableError:
        return kind(f"cannot reach the server at {address}: {_cause(message)}")
    return kind(f"the call to {address} failed: {message}")


def _cause(message: str) -> str:
    """Shorten gRPC's account of a failed connection."""
    found = _FAILED_CONNECTION.fullmatch(message)
    if found and found[1] == "Socket closed":
        return "it hung up at once; it may need TLS"
    return found[1] if found else message
