"""Turns whatever a library's reader raises into an error that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager

from shapeseek.errors import InvalidInputError, ShapeseekError

_LONGEST_REASON = 200


@contextmanager
def reading_as(name: str, kind: str) -> Iterator[None]:
    """Report any failure inside the block as `name` not being a readable `kind`."""
    try:
        yield
    except ShapeseekError:
        raise
    except RecursionError:
        raise InvalidInputError(f"{name} contains itself, or is nested too deeply") from None
    except Exception as error:  # on damaged input, readers raise errors of every type
        reason = " ".join(str(error).split())[:_LONGEST_REASON] or type(error).__name__
        raise InvalidInputError(f"{name} is not a readable {kind}: {reason}") from error
