"""Ids of contents and deposits: 16 hex digits, a serial number and then a random half.

The serial keeps postings small. The random half keeps an id unique even if a failover winds the
serials back, so whatever was cached under it stays true.
"""

import re
import secrets
from collections.abc import Sequence

import numpy as np

from shapeseek.arrays import Integers

_RANDOM_BITS = 32
_ID = re.compile("[0-9a-f]{16}")


def new_id(serial: int) -> str:
    return id_of(serial << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS))


def serial_of(identifier: str) -> int:
    return point_of(identifier) >> _RANDOM_BITS


def point_of(identifier: str) -> int:
    """Give the id as the number that Qdrant knows a point by."""
    return int(identifier, 16)


def id_of(point: int) -> str:
    return f"{point:016x}"


def points_of(identifiers: Sequence[str]) -> Integers:
    """Convert many at once, with 0 for a string that is no id."""
    digits = "".join([each if _ID.fullmatch(each) else "0" * 16 for each in identifiers])
    return np.frombuffer(bytes.fromhex(digits), ">u8").astype(np.uint64)


def serials_of(points: Integers) -> Integers:
    return (points >> _RANDOM_BITS).astype(np.int64)


def ids_of(points: Integers) -> list[str]:
    return points.astype(">u8").tobytes().hex(" ", 8).split()
