"""Binary STL. It lists every corner anew, so a large scan is welded as it is read."""

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers

_HEADER_BYTES = 84
_TRIANGLE_BYTES = 50
# Records are aligned to two bytes only. In such words, a normal comes first, then three corners.
_POINT_WORDS = 6
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def is_binary_stl(data: bytes) -> bool:
    """The first word proves nothing: many binary files also start with "solid"."""
    return b"\0" in data[:4096] or _promise(data)[1] == len(data)


def read_binary_stl(data: bytes) -> tuple[Floats, Integers]:
    """Return distinct vertices (V, 3) and faces (F, 3). Padding at the end is allowed."""
    count, size = _promise(data)
    if len(data) < size or len(data[size:].rstrip(b"\0 ")) >= _TRIANGLE_BYTES - 2:
        held = max(0, len(data) - _HEADER_BYTES) // _TRIANGLE_BYTES
        raise ValueError(f"its header promises {count:,} triangles, but it holds {held:,}")
    records = np.frombuffer(memoryview(data)[_HEADER_BYTES:size], np.uint16)
    points, corners = _weld(records.reshape(count, _TRIANGLE_BYTES // 2))
    return points.view("<f4"), corners.reshape(count, 3)


def _promise(data: bytes) -> tuple[int, int]:
    """Return the triangles that the header promises, and the file size that they make."""
    count = int.from_bytes(data[_HEADER_BYTES - 4 : _HEADER_BYTES], "little")
    return count, _HEADER_BYTES + count * _TRIANGLE_BYTES


@njit(cache=True, nogil=True)
def _weld(records: Integers) -> tuple[Integers, Integers]:
    """Number the distinct corners in order of appearance, by a hash table with linear probing."""
    corners = np.empty(3 * len(records), np.int64)
    points = np.empty((len(corners), _POINT_WORDS), np.uint16)  # unwritten pages cost no memory
    slots = np.full(len(corners) * 5 // 4 + 1, -1, np.int32)
    count = 0
    for corner in range(len(corners)):
        code = np.uint64(0)
        for i in range(_POINT_WORDS):
            points[count, i] = records[corner // 3, (corner % 3 + 1) * _POINT_WORDS + i]
            code = (code + points[count, i]) * _MIXER
        slot = np.int64(code >> np.uint64(32)) * len(slots) >> 32
        while slots[slot] >= 0 and _differ(points, slots[slot], count):
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot] = count
            count += 1
        corners[corner] = slots[slot]
    return points[:count], corners


@njit(cache=True, nogil=True, inline="always")
def _differ(points: Integers, one: int, other: int) -> bool:
    bits = 0
    for i in range(_POINT_WORDS):
        bits |= points[one, i] ^ points[other, i]
    return bits != 0
