"""Line drawings: silhouettes, occluding contours and creases.

Lines are found between neighbouring pixels (Saito and Takahashi 1990), not along the mesh's
edges. So they need no connectivity or winding, and parts that cut through each other get a line.
"""

from typing import Any

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers, Pixels
from shapeseek_encoder.points import Point, dot, row_of
from shapeseek_encoder.rendering.raster import BACKGROUND, face_normals, project, rasterise
from shapeseek_encoder.subjects import Mesh

_DEPTH_STEP = 0.02  # Of the frame: the least gap between two surfaces that makes a contour.
_GRAZING = np.float32(0.05)


def draw_lines(mesh: Mesh, cameras: Floats, *, size: int, crease_angle: float) -> Pixels:
    """Draw (N, S, S) pictures for cameras (N, 3, 3): 0 is paper and 255 a line one pixel wide.

    Surfaces that meet at more than `crease_angle` degrees make a crease.
    """
    normals = face_normals(mesh)
    flat_enough = np.cos(np.radians(crease_angle))
    drawings = np.zeros((len(cameras), size, size), np.uint8)
    for camera, drawing in zip(cameras.astype(np.float32), drawings, strict=True):
        seen, nearness = rasterise(project(mesh, camera, size), mesh.faces, size)
        _ink_boundaries(seen, nearness, normals, camera, flat_enough, drawing)
    return drawings


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _ink_boundaries(
    seen: Integers,
    nearness: Floats,
    normals: Floats,
    camera: Floats,
    flat_enough: float,
    ink: Pixels,
) -> None:
    """Ink each pixel that a line parts from its neighbour to the right or below.

    Where lines lie cannot be predicted, so nothing here branches on it.
    """
    faces, depths, marks = seen.ravel(), nearness.ravel(), ink.ravel()
    step: Any = np.float32(_DEPTH_STEP * len(seen))
    changes = np.empty(len(faces), np.uint32)
    # The last row and column are paper. The picture's rows run down, and the camera's axis up.
    for stride, back in (
        (np.uint32(1), row_of(-camera, 0)),
        (np.uint32(len(seen)), row_of(camera, 1)),
    ):
        count = np.uint64(0)
        for at in range(np.uint32(len(faces) - len(seen))):
            changes[count] = at
            count += np.uint64(faces[at] != faces[at + stride])
        for at in changes[:count]:
            here, there = faces[at], faces[at + stride]
            one, other = row_of(normals, max(here, 0)), row_of(normals, max(there, 0))
            rise = depths[at + stride] - depths[at]
            apart = _are_apart(one, other, row_of(camera, 2), back, rise, flat_enough, step)
            marks[at] |= 255 * (apart | (min(here, there) == BACKGROUND))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _are_apart(
    one: Point,
    other: Point,
    towards: Point,
    back: Point,
    rise: float,
    flat_enough: float,
    step: float,
) -> bool:
    """Take two faces' normals, and the `rise` in nearness over one pixel, against `back`."""
    # Whatever its winding, the side of a face that is seen points at the viewer.
    facing, other_facing = dot(one, towards), dot(other, towards)
    sign, other_sign = np.copysign(np.float32(1), facing), np.copysign(np.float32(1), other_facing)
    is_crease = dot(one, other) * sign * other_sign < flat_enough
    # On an unbroken surface the rise lies between the slopes of the two faces.
    slope = sign * dot(one, back) / max(abs(facing), _GRAZING)
    other_slope = other_sign * dot(other, back) / max(abs(other_facing), _GRAZING)
    is_gap = (rise > max(slope, other_slope) + step) | (rise < min(slope, other_slope) - step)
    return is_crease | is_gap
