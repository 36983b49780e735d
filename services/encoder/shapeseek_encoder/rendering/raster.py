"""A z-buffer that records which face each pixel sees. Lines and shading both start from it."""

from typing import Any

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers, unit_rows
from shapeseek_encoder.subjects import Mesh

FRAME_FILL = 0.9
"""The share of the frame that the longer side of every picture takes, sketches included."""

BACKGROUND = -1
_FAR = np.float32(-1e9)
# In pixels. A sliver's outline shows only where it is clearly in front, or nothing else is.
_SLIVER_SETBACK = np.float32(2)


def face_normals(mesh: Mesh) -> Floats:
    """Unit normals (F, 3), each of either sign."""
    a, b, c = mesh.vertices[mesh.faces.T].astype(np.float64)
    return unit_rows(np.cross(b - a, c - a)).astype(np.float32)


def project(mesh: Mesh, camera: Floats, size: int) -> Floats:
    """Column, row and nearness (3, V) of each vertex, in pixels. The view fills the frame."""
    points = camera @ mesh.vertices.T
    low, high = points.min(axis=1, keepdims=True), points.max(axis=1, keepdims=True)
    extent = max((high - low)[:2].max(), 1e-4 * (high - low).max())
    scale = FRAME_FILL * (size - 1) / extent
    points -= (low + high) / 2
    points *= np.array([[scale], [-scale], [scale]], points.dtype)
    points[:2] += (size - 1) / 2
    return points.astype(np.float32, copy=False)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def rasterise(points: Floats, faces: Integers, size: int) -> tuple[Integers, Floats]:
    """The face (S, S) seen at each pixel centre, or BACKGROUND, and its nearness (S, S).

    A face too thin to cover pixel centres is drawn as a line, so wires and edge-on plates show.
    """
    seen = np.full((size, size), BACKGROUND, np.int32)
    nearness = np.full((size, size), _FAR, np.float32)
    for face in range(len(faces)):
        i, j, k = np.uint32(faces[face, 0]), np.uint32(faces[face, 1]), np.uint32(faces[face, 2])
        a = (points[0, i], points[1, i], points[2, i])
        b = (points[0, j], points[1, j], points[2, j])
        c = (points[0, k], points[1, k], points[2, k])
        width = max(a[0], b[0], c[0]) - min(a[0], b[0], c[0])
        top, bottom = min(a[1], b[1], c[1]), max(a[1], b[1], c[1])
        length = max(width, bottom - top)
        twice_area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if abs(twice_area) > 1e-4 and np.ceil(top) <= bottom:
            _fill(seen, nearness, face, a, b, c, twice_area)
        if length > 1.5 and abs(twice_area) < 0.35 * length:
            _trace_longest_edge(seen, nearness, face, a, b, c)
    return seen, nearness


_Point = tuple[float, float, float]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _fill(
    seen: Integers, nearness: Floats, face: int, a: _Point, b: _Point, c: _Point, twice_area: float
) -> None:
    across = ((b[2] - a[2]) * (c[1] - a[1]) - (c[2] - a[2]) * (b[1] - a[1])) / twice_area
    down = ((c[2] - a[2]) * (b[0] - a[0]) - (b[2] - a[2]) * (c[0] - a[0])) / twice_area
    a, b = (b, a) if b[1] < a[1] else (a, b)
    b, c = (c, b) if c[1] < b[1] else (b, c)
    a, b = (b, a) if b[1] < a[1] else (a, b)
    tiny: Any = np.float32(1e-6)  # A Python float would turn the slopes into doubles.
    long_slope = (c[0] - a[0]) / max(c[1] - a[1], tiny)
    upper_slope = (b[0] - a[0]) / max(b[1] - a[1], tiny)
    lower_slope = (c[0] - b[0]) / max(c[1] - b[1], tiny)
    overlap = np.float32(1e-3)  # Rounding must not open a crack between neighbours.
    for row in range(np.uint32(np.ceil(a[1])), np.uint32(c[1]) + np.uint32(1)):
        y = np.float32(row)
        one = a[0] + long_slope * (y - a[1])
        other = a[0] + upper_slope * (y - a[1]) if y < b[1] else b[0] + lower_slope * (y - b[1])
        first, last = np.ceil(min(one, other) - overlap), max(one, other) + overlap
        start = a[2] + down * (y - a[1])
        for column in range(np.uint32(first), np.uint32(last) + np.uint32(1)):
            z = start + across * (np.float32(column) - a[0])
            # No branch: which face is nearer cannot be predicted.
            seen[row, column] = face if z > nearness[row, column] else seen[row, column]
            nearness[row, column] = max(z, nearness[row, column])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _trace_longest_edge(
    seen: Integers, nearness: Floats, face: int, a: _Point, b: _Point, c: _Point
) -> None:
    ab, bc, ca = _span(a, b), _span(b, c), _span(c, a)
    longest = max(ab, bc, ca)
    start, end = (a, b) if ab == longest else (b, c) if bc == longest else (c, a)
    steps = int(longest) + 1
    half = np.float32(0.5)
    for step in range(steps + 1):
        along = np.float32(step) / np.float32(steps)
        column = np.uint32(start[0] + along * (end[0] - start[0]) + half)
        row = np.uint32(start[1] + along * (end[1] - start[1]) + half)
        z = start[2] + along * (end[2] - start[2]) - _SLIVER_SETBACK
        if z > nearness[row, column]:
            nearness[row, column] = z
            seen[row, column] = face


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _span(a: _Point, b: _Point) -> float:
    return max(abs(a[0] - b[0]), abs(a[1] - b[1]))
