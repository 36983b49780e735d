"""Errors that users can act on. Each crosses gRPC as the status code it names."""

from typing import ClassVar


class ShapeseekError(Exception):
    """Base of every error that Shapeseek raises on purpose. The message is one line."""

    status: ClassVar[str] = "INTERNAL"


class InvalidInputError(ShapeseekError):
    """A file or an argument cannot be used as it is, or is past a limit."""

    status = "INVALID_ARGUMENT"


class NotFoundError(ShapeseekError):
    """The library has no such model, folder or file."""

    status = "NOT_FOUND"


class LibraryStateError(ShapeseekError):
    """The library cannot do this as it stands: it needs another preset, weights or release."""

    status = "FAILED_PRECONDITION"


class ConflictError(ShapeseekError):
    """The library changed during the call. Repeating the call is safe."""

    status = "ABORTED"


class UnavailableError(ShapeseekError):
    """A service or a store cannot be reached or written to."""

    status = "UNAVAILABLE"


class OverloadedError(ShapeseekError):
    """Too many calls are waiting already."""

    status = "RESOURCE_EXHAUSTED"


class DeadlineError(ShapeseekError):
    """The call ran out of time."""

    status = "DEADLINE_EXCEEDED"


class UnauthenticatedError(ShapeseekError):
    """The token is missing or wrong."""

    status = "UNAUTHENTICATED"


class ForbiddenError(ShapeseekError):
    """The token does not allow this."""

    status = "PERMISSION_DENIED"
