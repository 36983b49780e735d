"""Large messages as streams of pieces."""

import io
from collections.abc import Iterable, Iterator
from typing import Any

from google.protobuf.message import DecodeError, Message

from shapeseek.errors import InvalidInputError
from shapeseek.limits import MAX_MODEL_BYTES, MEBIBYTE

CHUNK_BYTES = MEBIBYTE
# The largest single message that a server accepts. Anything larger goes in pieces.
MAX_MESSAGE_BYTES = 64 * MEBIBYTE
# The largest model, with room for the names and tags that come with it.
_MAX_JOINED_BYTES = MAX_MODEL_BYTES + 16 * MEBIBYTE


def split(data: bytes) -> Iterator[bytes]:
    """Cut `data` into pieces that each fit a message."""
    for start in range(0, len(data), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES]


def join(chunks: Iterable[bytes], *, limit: int) -> bytes:
    """Put pieces together, and stop reading as soon as they pass `limit` bytes."""
    whole = io.BytesIO()  # grows in place, where a list of pieces would be a second copy
    for chunk in chunks:
        if whole.tell() + len(chunk) > limit:
            raise InvalidInputError(f"the upload is larger than the limit of {limit:,} bytes")
        whole.write(chunk)
    return whole.getvalue()


def join_message[Joined: Message](requests: Iterable[Any], message_type: type[Joined]) -> Joined:
    """Parse the message that the `chunk` fields of a stream of requests add up to."""
    data = join((request.chunk for request in requests), limit=_MAX_JOINED_BYTES)
    try:
        return message_type.FromString(data)
    except DecodeError:
        raise InvalidInputError(f"the pieces do not make one {message_type.__name__}") from None
