"""Ids of contents and deposits: 16 hex digits, a serial number and then a random half.

The serial keeps postings small. The random half keeps an id unique even if a failover winds the
serials back, so whatever was cached under it stays true.
"""

import secrets

_RANDOM_BITS = 32


def new_id(serial: int) -> str:
    return id_of(serial << _RANDOM_BITS | secrets.randbits(_RANDOM_BITS))


def serial_of(identifier: str) -> int:
    return point_of(identifier) >> _RANDOM_BITS


def point_of(identifier: str) -> int:
    """Give the id as the number that Qdrant knows a point by."""
    return int(identifier, 16)


def id_of(point: int) -> str:
    return f"{point:016x}"
