"""Shaded pictures: two-sided, smooth except at creases, lit from around the camera."""

import cv2
import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers, Pixels, unit_rows
from shapeseek_encoder.rendering.raster import BACKGROUND, face_normals, project, rasterise
from shapeseek_encoder.subjects import Mesh

CLAY = (196, 200, 208)
"""The colour of a mesh that has none of its own."""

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
    pictures = np.empty((len(cameras), size, size, 4), np.uint8)
    for camera, picture in zip(cameras, pictures, strict=True):
        points = project(mesh, camera, size * _SAMPLES)
        seen, nearness = rasterise(points, mesh.faces, size * _SAMPLES)
        brightness = _light_corners(normals, camera.astype(np.float32))
        _paint(seen, points, mesh.faces, brightness, _openness(seen, nearness), colours, picture)
    return pictures


def _faces_by_vertex(mesh: Mesh) -> tuple[Integers, Integers]:
    """Faces (3F,) grouped by vertex, and where each vertex's group starts (V + 1,)."""
    corners = mesh.faces.ravel()
    counts = np.bincount(corners, minlength=len(mesh.vertices))
    return np.argsort(corners) // 3, np.concatenate([[0], np.cumsum(counts)])


@njit(cache=True, nogil=True, fastmath=True)
def _corner_normals(normals: Floats, faces: Integers, around: Integers, starts: Integers) -> Floats:
    """(F, 4, 3): the mean normal at each corner, short of any crease, then the face's own."""
    corners = np.zeros((len(faces), 4, 3), np.float32)
    for face in range(len(faces)):
        x, y, z = normals[face]
        for corner in range(4):
            corners[face, corner] = normals[face]
        for corner in range(3):
            first, last = starts[faces[face, corner]], starts[faces[face, corner] + 1]
            for other in around[first : min(last, first + _MOST_NEIGHBOURS)]:
                cosine = x * normals[other, 0] + y * normals[other, 1] + z * normals[other, 2]
                if other != face and abs(cosine) > _SMOOTH_COSINE:
                    for axis in range(3):
                        corners[face, corner, axis] += np.sign(cosine) * normals[other, axis]
    return corners


@njit(cache=True, nogil=True, fastmath=True)
def _light_corners(normals: Floats, camera: Floats) -> Floats:
    """Lambert brightness (F, 3) of each corner, on the side of its face that the camera sees."""
    lights = np.zeros_like(_LIGHTS)
    for axis in range(3):
        lights += np.outer(_LIGHTS[:, axis], camera[axis])
    brightness = np.full((len(normals), 3), _AMBIENT, np.float32)
    for face in range(len(normals)):
        x, y, z = normals[face, 3]
        side = 1 if x * camera[2, 0] + y * camera[2, 1] + z * camera[2, 2] >= 0 else -1
        for corner in range(3):
            x, y, z = normals[face, corner]
            scale = side / np.sqrt(x * x + y * y + z * z + 1e-12)
            for i in range(len(lights)):
                facing = x * lights[i, 0] + y * lights[i, 1] + z * lights[i, 2]
                brightness[face, corner] += max(scale * facing, 0)
    return brightness


def _openness(seen: Integers, nearness: Floats) -> Floats:
    """Darken (S, S) what lies behind its surroundings (Luft et al. 2006), to part the layers."""
    covered = (seen[::_SAMPLES, ::_SAMPLES] != BACKGROUND).astype(np.float32)
    nearness = nearness[::_SAMPLES, ::_SAMPLES] * covered
    window = (2 * round(_SHADOW_REACH * len(covered)) + 1,) * 2
    around = cv2.blur(nearness, window) / np.maximum(cv2.blur(covered, window), 1e-3)
    behind = (around - nearness) * covered / (2 * _SHADOW_REACH * len(seen))
    return 1 - _SHADOW_STRENGTH * np.clip(behind, 0, 1)


@njit(cache=True, nogil=True, fastmath=True)
def _paint(
    seen: Integers,
    points: Floats,
    faces: Integers,
    brightness: Floats,
    openness: Floats,
    colours: Pixels,
    picture: Pixels,
) -> None:
    """Average each pixel's samples. Alpha is the share of them that see the mesh."""
    for row in range(len(picture)):
        for column in range(len(picture)):
            red = green = blue = covered = 0.0
            for y in range(row * _SAMPLES, (row + 1) * _SAMPLES):
                for x in range(column * _SAMPLES, (column + 1) * _SAMPLES):
                    face = seen[y, x]
                    if face != BACKGROUND:
                        light = _blend_corners(points, faces, brightness, face, x, y)
                        red += light * colours[face, 0]
                        green += light * colours[face, 1]
                        blue += light * colours[face, 2]
                        covered += 1
            for channel, total in enumerate((red, green, blue)):
                value = openness[row, column] * total / covered if covered else 255
                picture[row, column, channel] = min(value + 0.5, 255)
            picture[row, column, 3] = 255 * covered / _SAMPLES**2


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy", inline="always")
def _blend_corners(
    points: Floats, faces: Integers, values: Floats, face: int, x: int, y: int
) -> float:
    """Barycentric interpolation. Its weights are kept positive, for pixels beside a sliver."""
    total = weights = 0.0
    for corner in range(3):
        b, c = faces[face, (corner + 1) % 3], faces[face, (corner + 2) % 3]
        area = (points[0, b] - x) * (points[1, c] - y) - (points[1, b] - y) * (points[0, c] - x)
        total += (abs(area) + 1e-6) * values[face, corner]
        weights += abs(area) + 1e-6
    return total / weights
