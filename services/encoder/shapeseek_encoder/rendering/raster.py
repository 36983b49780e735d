"""A z-buffer that records which face each pixel sees. Lines and shading both start from it."""

from typing import Any

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers, unit_rows
from shapeseek_encoder.points import Point, along, minus
from shapeseek_encoder.rendering.spans import LANES, draw_block
from shapeseek_encoder.subjects import Mesh

FRAME_FILL = 0.9
"""The share of the frame that the longer side of every picture takes, sketches included."""

BACKGROUND = -1
_FAR = np.float32(-1e9)
# In pixels. A sliver's outline shows only where it is clearly in front, or nothing else is.
_SLIVER_SETBACK: Any = np.float32(2)
_LEAST_AREA: Any = np.float32(1e-4)
_OVERLAP = np.float32(1e-3)  # Rounding must not open a crack between neighbours.

type _Triangle = tuple[Point, Point, Point]


def face_normals(mesh: Mesh) -> Floats:
    """Unit normals (F, 3), each of either sign."""
    a, b, c = mesh.vertices[mesh.faces.T].astype(np.float64)
    return unit_rows(np.cross(b - a, c - a)).astype(np.float32)


def project(mesh: Mesh, camera: Floats, size: int) -> Floats:
    """Column, row and nearness (3, V) of each vertex, in pixels. The view fills the frame."""
    return _project(mesh.vertices.ravel(), np.ascontiguousarray(camera, np.float32), size)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _project(vertices: Floats, camera: Floats, size: int) -> Floats:
    points = np.empty((3, len(vertices) // 3), np.float32)
    for axis in range(3):
        x, y, z = camera[axis]
        for i in range(points.shape[1]):
            points[axis, i] = (
                x * vertices[3 * i] + y * vertices[3 * i + 1] + z * vertices[3 * i + 2]
            )
    (x, width), (y, height), (z, depth) = _extent(points[0]), _extent(points[1]), _extent(points[2])
    scale = np.float32(FRAME_FILL * (size - 1) / max(width, height, 1e-4 * depth))
    middle = np.float32((size - 1) / 2)
    for i in range(points.shape[1]):
        points[0, i] = (points[0, i] - x) * scale + middle
        points[1, i] = (y - points[1, i]) * scale + middle
        points[2, i] = (points[2, i] - z) * scale
    return points


@njit(cache=True, nogil=True, fastmath=True)
def _extent(values: Floats) -> tuple[float, float]:
    """The middle and the length of their range."""
    low = high = values[0]
    for i in range(len(values)):
        low = values[i] if values[i] < low else low
        high = values[i] if values[i] > high else high
    return (low + high) * np.float32(0.5), high - low


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def rasterise(points: Floats, faces: Integers, size: int) -> tuple[Integers, Floats]:
    """The face (S, S) seen at each pixel centre, or BACKGROUND, and its nearness (S, S).

    A face too thin to cover pixel centres is drawn as a line, so wires and edge-on plates show.
    """
    seen = _aligned(np.full(size * size + 2 * LANES, BACKGROUND, np.int32))
    nearness = _aligned(np.full(size * size + 2 * LANES, _FAR, np.float32))
    solid, slivers = _sort_faces(points, faces)
    for face in solid:
        _fill(seen, nearness, size, face, _from_top(points, faces, face))
    for face in slivers:
        _trace_longest_edge(seen, nearness, size, face, _corners(points, faces, face))
    return seen[: size * size].reshape(size, size), nearness[: size * size].reshape(size, size)


@njit(cache=True, nogil=True, inline="always")
def _aligned(buffer: Any) -> Any:
    """Start at a multiple of the block's size, so that none straddles two cache lines."""
    return buffer[-np.int64(buffer.ctypes.data // buffer.itemsize) % LANES :]


# Most faces take a pixel or two, and cost less than a mispredicted branch. So these have few.
@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _sort_faces(points: Floats, faces: Integers) -> tuple[Integers, Integers]:
    """List the faces that may cover a pixel centre, and those that are long and thin."""
    solid, slivers = np.empty(len(faces), np.uint32), np.empty(len(faces), np.uint32)
    solid_count = sliver_count = np.uint64(0)
    for face in range(len(faces)):
        a, b, c = _corners(points, faces, face)
        left, right = min(a[0], b[0], c[0]), max(a[0], b[0], c[0])
        top, bottom = min(a[1], b[1], c[1]), max(a[1], b[1], c[1])
        length, size = max(right - left, bottom - top), abs(_twice_area(a, b, c))
        spans_a_centre = (np.ceil(top) <= bottom) & (np.ceil(left - _OVERLAP) <= right + _OVERLAP)
        solid[solid_count] = slivers[sliver_count] = face
        solid_count += np.uint64(spans_a_centre & (size > _LEAST_AREA))
        sliver_count += np.uint64((length > 1.5) & (size < 0.35 * length))
    return solid[:solid_count], slivers[:sliver_count]


@njit(cache=True, nogil=True, inline="always")
def _corners(points: Floats, faces: Integers, face: Any) -> _Triangle:
    i, j, k = faces[face, 0], faces[face, 1], faces[face, 2]
    return _vertex(points, i), _vertex(points, j), _vertex(points, k)


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _from_top(points: Floats, faces: Integers, face: Any) -> _Triangle:
    i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
    ij, ik, jk = (
        points[1, j] < points[1, i],
        points[1, k] < points[1, i],
        points[1, k] < points[1, j],
    )
    top = i * np.uint32(~ij & ~ik) + j * np.uint32(ij & ~jk) + k * np.uint32(ik & jk)
    bottom = i * np.uint32(ij & ik) + j * np.uint32(~ij & jk) + k * np.uint32(~ik & ~jk)
    return _vertex(points, top), _vertex(points, i + j + k - top - bottom), _vertex(points, bottom)


@njit(cache=True, nogil=True, inline="always")
def _vertex(points: Floats, index: Any) -> Point:
    at = np.uint32(index)
    return points[0, at], points[1, at], points[2, at]


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _twice_area(a: Point, b: Point, c: Point) -> float:
    return (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _fill(seen: Integers, nearness: Floats, size: int, face: Any, from_top: _Triangle) -> None:
    a, b, c = from_top
    twice_area = _twice_area(a, b, c)
    twice_area = twice_area if twice_area else _LEAST_AREA  # in this order it may round to zero
    across = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / twice_area
    down = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / twice_area
    zero: Any = np.float32(0)  # A Python float would turn the rest into doubles.
    tiny: Any = np.float32(1e-6)
    long_slope = (c[0] - a[0]) / max(c[1] - a[1], tiny)
    upper_slope = (b[0] - a[0]) / max(b[1] - a[1], tiny)
    lower_slope = (c[0] - b[0]) / max(c[1] - b[1], tiny)
    for row in range(np.int32(np.ceil(a[1])), np.int32(c[1]) + 1):
        y = np.float32(row)
        one = a[0] + long_slope * (y - a[1])
        other = b[0] + upper_slope * min(y - b[1], zero) + lower_slope * max(y - b[1], zero)
        first = np.int32(np.ceil(min(one, other) - _OVERLAP))
        last = np.int32(max(one, other) + _OVERLAP)
        plane = (a[2] + down * (y - a[1]), across, a[0])
        at = (row * size + first) & -LANES
        while True:
            draw_block(seen, nearness, at, (np.int32(at - row * size), first, last), plane, face)
            at += LANES
            if at > row * size + last:
                break


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _trace_longest_edge(
    seen: Integers, nearness: Floats, size: int, face: Any, corners: _Triangle
) -> None:
    a, b, c = corners
    ab, bc, ca = _span(a, b), _span(b, c), _span(c, a)
    longest = max(ab, bc, ca)
    start, end = (a, b) if ab == longest else (b, c) if bc == longest else (c, a)
    steps = int(longest) + 1
    half = np.float32(0.5)
    for step in range(steps + 1):
        share: Any = np.float32(step) / np.float32(steps)
        x, y, z = along(start, minus(end, start), share)
        at = np.uint64(np.int32(y + half) * size + np.int32(x + half))
        z -= _SLIVER_SETBACK
        seen[at] += (face - seen[at]) * (z > nearness[at])
        nearness[at] = max(z, nearness[at])


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _span(a: Point, b: Point) -> float:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))
