"""The exact nearest point on a set of triangles."""

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers
from shapeseek_encoder.points import Point, along, dot, minus, row_of, squared

_DEEPEST = 64


class NearestPoints:
    """Holds (F, 3, 3) triangles in a binary tree of bounding boxes, with one in each leaf.

    Node n has the children 2n and 2n + 1. Some leaves repeat a triangle, to fill the last level.
    """

    def __init__(self, triangles: Floats) -> None:
        leaves = 1 << (len(triangles) - 1).bit_length()
        filled = np.arange(leaves) * len(triangles) // leaves
        self._triangles = triangles[_split_at_medians(triangles.mean(axis=1), filled)]
        self._boxes = _nested_boxes(self._triangles)

    def to(self, points: Floats) -> Floats:
        """Return the (N, 3) points of the triangles that are nearest to (N, 3) `points`."""
        return _nearest(np.ascontiguousarray(points), self._triangles, self._boxes)

    def distances(self, points: Floats) -> Floats:
        """Return the (N,) distances of (N, 3) `points` from the triangles."""
        return np.linalg.norm(self.to(points) - points, axis=1)


@njit(cache=True, nogil=True)
def _split_at_medians(centres: Floats, order: Integers) -> Integers:
    """Sort indices so that each half, quarter and so on is cut across its longest side."""
    size = len(order)
    while size > 2:
        for start in range(0, len(order), size):
            part = order[start : start + size]
            axis, longest = 0, 0.0
            for candidate in range(3):
                low, high = np.inf, -np.inf
                for index in part:
                    low = min(low, centres[index, candidate])
                    high = max(high, centres[index, candidate])
                if high - low > longest:
                    axis, longest = candidate, high - low
            part[:] = part[np.argpartition(centres[:, axis][part], size // 2)]
        size //= 2
    return order


@njit(cache=True, nogil=True)
def _nested_boxes(triangles: Floats) -> Floats:
    """The low and high corners (2F, 2, 3) of each node. The root is node 1."""
    leaves = len(triangles)
    boxes = np.zeros((2 * leaves, 2, 3))
    for node in range(2 * leaves - 1, 0, -1):
        for axis in range(3):
            if node >= leaves:
                a, b, c = triangles[node - leaves, :, axis]
                low, high = min(a, b, c), max(a, b, c)
            else:
                low = min(boxes[2 * node, 0, axis], boxes[2 * node + 1, 0, axis])
                high = max(boxes[2 * node, 1, axis], boxes[2 * node + 1, 1, axis])
            boxes[node, 0, axis], boxes[node, 1, axis] = low, high
    return boxes


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _nearest(points: Floats, triangles: Floats, boxes: Floats) -> Floats:
    """Go down the nearer child first, and skip any box that is further than the best so far."""
    nearest = np.empty_like(points)
    pending, gaps = np.empty(_DEEPEST, np.int64), np.empty(_DEEPEST)
    best = 0  # the last point's triangle is a good first guess for the next
    for index in range(len(points)):
        point = row_of(points, index)
        found = _on_triangle(point, _corners(triangles, best))
        bound = squared(minus(found, point))
        pending[0], gaps[0], count = 1, 0.0, 1
        while count:
            count -= 1
            node, gap = pending[count], gaps[count]
            while gap < bound and node < len(triangles):
                left = _squared_gap(point, boxes, 2 * node)
                right = _squared_gap(point, boxes, 2 * node + 1)
                node, gap = 2 * node + (right < left), min(left, right)
                pending[count], gaps[count] = node ^ 1, max(left, right)
                count += gaps[count] < bound
            if gap < bound:
                candidate = _on_triangle(point, _corners(triangles, node - len(triangles)))
                distance = squared(minus(candidate, point))
                if distance < bound:
                    best, found, bound = node - len(triangles), candidate, distance
        nearest[index] = found
    return nearest


@njit(cache=True, nogil=True, fastmath=True, inline="always")
def _squared_gap(point: Point, boxes: Floats, node: int) -> float:
    x = max(boxes[node, 0, 0] - point[0], point[0] - boxes[node, 1, 0], 0.0)
    y = max(boxes[node, 0, 1] - point[1], point[1] - boxes[node, 1, 1], 0.0)
    z = max(boxes[node, 0, 2] - point[2], point[2] - boxes[node, 1, 2], 0.0)
    return x * x + y * y + z * z


@njit(cache=True, nogil=True, inline="always")
def _corners(triangles: Floats, face: int) -> tuple[Point, Point, Point]:
    corners = triangles[face]
    return row_of(corners, 0), row_of(corners, 1), row_of(corners, 2)


@njit(cache=True, nogil=True)
def _on_triangle(point: Point, triangle: tuple[Point, Point, Point]) -> Point:
    a, b, c = triangle
    ab, ac, ap = minus(b, a), minus(c, a), minus(point, a)
    u = squared(ac) * dot(ab, ap) - dot(ab, ac) * dot(ac, ap)
    v = squared(ab) * dot(ac, ap) - dot(ab, ac) * dot(ab, ap)
    determinant = squared(ab) * squared(ac) - dot(ab, ac) ** 2
    if u >= 0 and v >= 0 and u + v < determinant:
        return along(along(a, ab, u / determinant), ac, v / determinant)
    nearest = _on_edge(point, a, b)
    for other in (_on_edge(point, b, c), _on_edge(point, c, a)):
        if squared(minus(other, point)) < squared(minus(nearest, point)):
            nearest = other
    return nearest


@njit(cache=True, nogil=True)
def _on_edge(point: Point, start: Point, end: Point) -> Point:
    edge = minus(end, start)
    share = dot(minus(point, start), edge) / max(squared(edge), 1e-300)
    return along(start, edge, min(max(share, 0.0), 1.0))
