"""Points for compiled code. Tuples stay in registers, where small arrays would be allocated."""

from typing import Any

from numba import njit

from shapeseek.arrays import Floats

type Point = tuple[float, float, float]


@njit(cache=True, nogil=True, inline="always")
def row_of(rows: Floats, index: Any) -> Point:
    return rows[index, 0], rows[index, 1], rows[index, 2]


@njit(cache=True, nogil=True, fastmath=True)
def along(start: Point, step: Point, share: float) -> Point:
    return start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]


@njit(cache=True, nogil=True)
def minus(a: Point, b: Point) -> Point:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@njit(cache=True, nogil=True, fastmath=True)
def dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True)
def squared(a: Point) -> float:
    return dot(a, a)
