"""The exact nearest point on a set of triangles."""

from typing import TypeAlias

import numpy as np
from numba import njit
from scipy.spatial import KDTree

from shapeseek.arrays import Floats

Point: TypeAlias = tuple[float, float, float]

_LEAF = 8
_BRANCH = 16


class NearestPoints:
    """Holds (F, 3, 3) triangles in two levels of bounding boxes."""

    def __init__(self, triangles: Floats) -> None:
        # The order of a k-d tree keeps neighbours together. The last triangle fills the last box.
        order = KDTree(triangles.mean(axis=1), leafsize=_LEAF).indices
        order = np.pad(order, (0, -len(order) % (_LEAF * _BRANCH)), mode="edge")
        self._triangles = triangles[order]
        self._leaves = _boxes(self._triangles, _LEAF)
        self._branches = _boxes(self._leaves, _BRANCH)

    def to(self, points: Floats) -> Floats:
        """Return the (N, 3) points of the triangles that are nearest to (N, 3) `points`."""
        return _nearest(np.ascontiguousarray(points), self._triangles, self._leaves, self._branches)

    def distances(self, points: Floats) -> Floats:
        """Return the (N,) distances of (N, 3) `points` from the triangles."""
        return np.linalg.norm(self.to(points) - points, axis=1)


def _boxes(corners: Floats, size: int) -> Floats:
    groups = corners.reshape(len(corners) // size, -1, 3)
    return np.stack([groups.min(axis=1), groups.max(axis=1)], axis=1)


@njit(cache=True, nogil=True)
def _nearest(points: Floats, triangles: Floats, leaves: Floats, branches: Floats) -> Floats:
    nearest = np.empty_like(points)
    best = 0  # the last point's triangle is a good first guess for the next
    for index in range(len(points)):
        point = _point(points[index])
        found = _on_triangle(point, triangles[best])
        bound = _squared(_minus(found, point))
        for branch in range(len(branches)):
            if _squared_gap(point, branches[branch]) >= bound:
                continue
            for leaf in range(branch * _BRANCH, (branch + 1) * _BRANCH):
                if _squared_gap(point, leaves[leaf]) >= bound:
                    continue
                for face in range(leaf * _LEAF, (leaf + 1) * _LEAF):
                    candidate = _on_triangle(point, triangles[face])
                    squared = _squared(_minus(candidate, point))
                    if squared < bound:
                        best, found, bound = face, candidate, squared
        nearest[index] = found
    return nearest


@njit(cache=True, nogil=True)
def _squared_gap(point: Point, box: Floats) -> float:
    total = 0.0
    for axis in range(3):
        total += max(box[0, axis] - point[axis], point[axis] - box[1, axis], 0.0) ** 2
    return total


@njit(cache=True, nogil=True)
def _on_triangle(point: Point, triangle: Floats) -> Point:
    a, b, c = _point(triangle[0]), _point(triangle[1]), _point(triangle[2])
    ab, ac, ap = _minus(b, a), _minus(c, a), _minus(point, a)
    u = _squared(ac) * _dot(ab, ap) - _dot(ab, ac) * _dot(ac, ap)
    v = _squared(ab) * _dot(ac, ap) - _dot(ab, ac) * _dot(ab, ap)
    determinant = _squared(ab) * _squared(ac) - _dot(ab, ac) ** 2
    if u >= 0 and v >= 0 and u + v < determinant:
        return _along(_along(a, ab, u / determinant), ac, v / determinant)
    nearest = _on_edge(point, a, b)
    for other in (_on_edge(point, b, c), _on_edge(point, c, a)):
        if _squared(_minus(other, point)) < _squared(_minus(nearest, point)):
            nearest = other
    return nearest


@njit(cache=True, nogil=True)
def _on_edge(point: Point, start: Point, end: Point) -> Point:
    edge = _minus(end, start)
    share = _dot(_minus(point, start), edge) / max(_squared(edge), 1e-300)
    return _along(start, edge, min(max(share, 0.0), 1.0))


# Tuples stay in registers, where small arrays would each be allocated.
@njit(cache=True, nogil=True)
def _point(row: Floats) -> Point:
    return row[0], row[1], row[2]


@njit(cache=True, nogil=True)
def _along(start: Point, step: Point, share: float) -> Point:
    return start[0] + share * step[0], start[1] + share * step[1], start[2] + share * step[2]


@njit(cache=True, nogil=True)
def _minus(a: Point, b: Point) -> Point:
    return _along(a, b, -1.0)


@njit(cache=True, nogil=True)
def _dot(a: Point, b: Point) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@njit(cache=True, nogil=True)
def _squared(a: Point) -> float:
    return _dot(a, a)
