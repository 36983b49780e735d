"""Line drawings: silhouettes, occluding contours and creases.

Lines are found between neighbouring pixels (Saito and Takahashi 1990), not along the mesh's
edges. So they need no connectivity or winding, and parts that cut through each other get a line.
"""

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers, Pixels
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
    for camera, drawing in zip(cameras, drawings, strict=True):
        seen, nearness = rasterise(project(mesh, camera, size), mesh.faces, size)
        turned = normals @ camera.T.astype(np.float32)
        _ink_boundaries(seen, nearness, turned, flat_enough, _DEPTH_STEP * size, drawing)
    return drawings


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _ink_boundaries(
    seen: Integers, nearness: Floats, normals: Floats, flat_enough: float, step: float, ink: Pixels
) -> None:
    """Ink each pixel that a line parts from its neighbour to the right or below."""
    for row in range(len(seen) - 1):
        for column in range(len(seen) - 1):
            here = seen[row, column]
            for axis in range(2):
                there = seen[row + axis, column + 1 - axis]
                if here == there:
                    continue
                rise = nearness[row + axis, column + 1 - axis] - nearness[row, column]
                if BACKGROUND in (here, there) or _are_apart(
                    normals, here, there, axis, rise, flat_enough, step
                ):
                    ink[row, column] = 255


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _are_apart(
    normals: Floats, one: int, other: int, axis: int, rise: float, flat_enough: float, step: float
) -> bool:
    # Whatever its winding, the side of a face that is seen points at the viewer.
    sign = np.copysign(np.float32(1), normals[one, 2])
    other_sign = np.copysign(np.float32(1), normals[other, 2])
    cosine = np.float32(0)
    for i in range(3):
        cosine += normals[one, i] * normals[other, i]
    if cosine * sign * other_sign < flat_enough:
        return True
    # On an unbroken surface the rise lies between the slopes of the two faces.
    rise = rise if axis else -rise
    slope = sign * normals[one, axis] / max(abs(normals[one, 2]), _GRAZING)
    other_slope = other_sign * normals[other, axis] / max(abs(normals[other, 2]), _GRAZING)
    return rise > max(slope, other_slope) + step or rise < min(slope, other_slope) - step
