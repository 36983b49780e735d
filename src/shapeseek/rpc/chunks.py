"""Large messages as streams of pieces."""

from collections.abc import Iterable, Iterator

from shapeseek.errors import InvalidInputError
from shapeseek.limits import MEBIBYTE

CHUNK_BYTES = MEBIBYTE
# The largest single message that a server accepts. Anything larger goes in pieces.
MAX_MESSAGE_BYTES = 64 * MEBIBYTE


def split(data: bytes) -> Iterator[bytes]:
    """Cut `data` into pieces that each fit a message."""
    for start in range(0, len(data), CHUNK_BYTES):
        yield data[start : start + CHUNK_BYTES]


def join(chunks: Iterable[bytes], *, limit: int) -> bytes:
    """Put pieces together, and stop reading as soon as they pass `limit` bytes."""
    pieces, total = [], 0
    for chunk in chunks:
        total += len(chunk)
        if total > limit:
            raise InvalidInputError(f"the upload is larger than the limit of {limit:,} bytes")
        pieces.append(chunk)
    return b"".join(pieces)
