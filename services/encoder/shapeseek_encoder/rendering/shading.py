"""Shaded pictures: two-sided, smooth except at creases, lit from around the camera."""

from typing import Any

import cv2
import numpy as np
from cv2.typing import MatLike
from numba import njit

from shapeseek.arrays import Floats, Integers, Pixels, unit_rows
from shapeseek_encoder.points import along, dot, row_of, squared
from shapeseek_encoder.rendering.raster import BACKGROUND, face_normals, project, rasterise
from shapeseek_encoder.subjects import Mesh

CLAY = (196, 200, 208)
"""The colour of a mesh that has none of its own."""

_CLEAR_WHITE = np.array([255, 255, 255, 0], np.uint8).view(np.uint32)[0]
_SAMPLES = 2  # Along each side of a pixel.
_SMOOTH_COSINE = np.cos(np.radians(35))
_MOST_NEIGHBOURS = 64  # Bounds the work at the hub of a fan of triangles.
_AMBIENT = 0.3
# Key, fill and head light: direction in the camera's frame times strength.
_LIGHTS = (
    unit_rows(np.array([[-0.45, 0.7, 0.55], [0.8, 0.1, 0.45], [0, 0, 1]]))
    * np.array([[0.58], [0.17], [0.27]])
).astype(np.float32)
_SHADOW_REACH = 0.04  # Of the frame.
_SHADOW_STRENGTH = 0.3


def shade(mesh: Mesh, cameras: Floats, *, size: int) -> Pixels:
    """Render (N, S, S, 4) RGBA for cameras (N, 3, 3). Alpha is straight, over clear white."""
    normals = _corner_normals(face_normals(mesh), mesh.faces, *_faces_by_vertex(mesh))
    colours = mesh.colours
    if colours is None:
        colours = np.full((len(mesh.faces), 3), CLAY, np.uint8)
    pictures = (
        np.full((len(cameras), size, size), _CLEAR_WHITE).view(np.uint8).reshape(-1, size, size, 4)
    )
    for camera, picture in zip(cameras.astype(np.float32), pictures, strict=True):
        points = project(mesh, camera, size * _SAMPLES)
        seen, nearness = rasterise(points, mesh.faces, size * _SAMPLES)
        brightness = _light_corners(normals, _LIGHTS @ camera, camera[2])
        _paint(seen, points, mesh.faces, brightness, _openness(seen, nearness), colours, picture)
    return pictures


def _faces_by_vertex(mesh: Mesh) -> tuple[Integers, Integers]:
    """Faces (3F,) grouped by vertex, and where each vertex's group starts (V + 1,)."""
    corners = mesh.faces.ravel()
    counts = np.bincount(corners, minlength=len(mesh.vertices))
    return np.argsort(corners) // 3, np.concatenate([[0], np.cumsum(counts)])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _corner_normals(normals: Floats, faces: Integers, around: Integers, starts: Integers) -> Floats:
    """Unit (4, 3, F): the mean normal at each corner, short of any crease, then the face's own."""
    corners = np.empty((4, 3, len(faces)), np.float32)
    for face in range(len(faces)):
        own = row_of(normals, face)
        corners[3, :, face] = own
        for corner in range(3):
            total = own
            first, last = starts[faces[face, corner]], starts[faces[face, corner] + 1]
            for place in range(first, min(last, first + _MOST_NEIGHBOURS)):
                other = row_of(normals, around[place])
                cosine = dot(own, other)
                is_smooth = (around[place] != face) & (abs(cosine) > _SMOOTH_COSINE)
                total = along(total, other, np.copysign(np.float32(is_smooth), cosine))
            for axis in range(3):
                corners[corner, axis, face] = total[axis] / np.sqrt(squared(total) + 1e-12)
    return corners


@njit(cache=True, nogil=True, fastmath=True)
def _light_corners(normals: Floats, lights: Floats, towards: Floats) -> Floats:
    """Lambert brightness (3, F) of each corner, on the side of its face that the camera sees."""
    sides = np.empty(normals.shape[2], np.float32)
    x, y, z = towards
    for face in range(len(sides)):
        facing = x * normals[3, 0, face] + y * normals[3, 1, face] + z * normals[3, 2, face]
        sides[face] = 1 if facing >= 0 else -1
    brightness = np.full((3, len(sides)), _AMBIENT, np.float32)
    for corner in range(3):
        normal = normals[corner]
        for light in lights:
            x, y, z = light
            for face in range(len(sides)):
                facing = x * normal[0, face] + y * normal[1, face] + z * normal[2, face]
                brightness[corner, face] += max(sides[face] * facing, np.float32(0))
    return brightness


def _openness(seen: Integers, nearness: Floats) -> Floats:
    """Darken (S, S) what lies behind its surroundings (Luft et al. 2006), to part the layers."""
    layers = _depth_and_cover(seen, nearness)
    window = (2 * round(_SHADOW_REACH * len(layers)) + 1,) * 2
    return _shadows(layers, cv2.blur(layers, window), 2 * _SHADOW_REACH * len(seen))


@njit(cache=True, nogil=True, fastmath=True)
def _depth_and_cover(seen: Integers, nearness: Floats) -> Floats:
    """(S, S, 2): the nearness of each pixel's first sample and 1, or zeros on the background."""
    size = len(seen) // _SAMPLES
    layers = np.empty((size, size, 2), np.float32)
    for row in range(size):
        for column in range(size):
            covered = np.float32(seen[row * _SAMPLES, column * _SAMPLES] != BACKGROUND)
            layers[row, column, 0] = covered * nearness[row * _SAMPLES, column * _SAMPLES]
            layers[row, column, 1] = covered
    return layers


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _shadows(layers: Floats, blurred: MatLike, deepest: float) -> Floats:
    """How much light reaches each pixel (S, S). One that lies `deepest` behind gets the least."""
    openness = np.empty(layers.shape[:2], np.float32)
    own, near, light = layers.ravel(), blurred.ravel(), openness.ravel()
    for i in range(len(light)):
        around = near[2 * i] / max(near[2 * i + 1], np.float32(1e-3))
        behind = (around - own[2 * i]) * own[2 * i + 1] / np.float32(deepest)
        light[i] = 1 - _SHADOW_STRENGTH * min(max(behind, np.float32(0)), np.float32(1))
    return openness


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _paint(
    seen: Integers,
    points: Floats,
    faces: Integers,
    brightness: Floats,
    openness: Floats,
    colours: Pixels,
    picture: Pixels,
) -> None:
    """Average each pixel's samples, on a clear picture. Alpha is the share that see the mesh."""
    for row in range(len(picture)):
        for column in range(len(picture)):
            red = green = blue = covered = np.float32(0)
            for down in range(_SAMPLES):
                for across in range(_SAMPLES):
                    y, x = row * _SAMPLES + down, column * _SAMPLES + across
                    if seen[y, x] != BACKGROUND:
                        face = np.uint32(seen[y, x])
                        light = _blend_corners(points, faces, brightness, face, x, y)
                        red += light * np.float32(colours[face, 0])
                        green += light * np.float32(colours[face, 1])
                        blue += light * np.float32(colours[face, 2])
                        covered += np.float32(1)
            if covered:
                scale = openness[row, column] / covered
                for channel, total in enumerate((red, green, blue)):
                    picture[row, column, channel] = min(scale * total + 0.5, 255)
                picture[row, column, 3] = 255 * covered / _SAMPLES**2


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _blend_corners(
    points: Floats, faces: Integers, values: Floats, face: Any, column: int, row: int
) -> Any:
    """Barycentric interpolation. Its weights are kept positive, for pixels beside a sliver."""
    x, y = np.float32(column), np.float32(row)
    total = weights = np.float32(0)
    for corner in range(3):
        b, c = np.uint32(faces[face, (corner + 1) % 3]), np.uint32(faces[face, (corner + 2) % 3])
        area = (points[0, b] - x) * (points[1, c] - y) - (points[1, b] - y) * (points[0, c] - x)
        weight = abs(area) + np.float32(1e-6)
        total += weight * values[corner, face]
        weights += weight
    return total / weights
