"""Bring photos and meshes to one kind of picture: a grey object that fills a small black square."""

from dataclasses import dataclass

import cv2
import numpy as np
from cv2.typing import MatLike

from shapeseek.arrays import Floats, Pixels
from shapeseek.parameters.words import WordsParameters
from shapeseek_encoder.geometry import face_areas
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.subjects import Mesh, Photo
from shapeseek_encoder.words.background import guess_mask

_FILL = 0.875
_ELEVATION = 20
_RENDER_MARGIN = 1.25  # A render is cropped to its object, and should then still shrink.


@dataclass(frozen=True)
class Picture:
    """Both (S, S) float32, 0 to 1. `cover` is the share of each pixel that the object takes."""

    brightness: Floats
    cover: Floats


def photo_picture(photo: Photo, parameters: WordsParameters) -> Picture:
    """Remove the background by the photo's mask, or by a guess, or else take the whole photo."""
    grey = cv2.cvtColor(photo.pixels, cv2.COLOR_RGB2GRAY)
    mask = guess_mask(photo.pixels) if photo.mask is None else photo.mask
    if mask is not None:
        return _cut_out(grey, mask * np.uint8(255), parameters)
    # The photo's own border is no outline, so the surround gets the photo's mean brightness.
    cover = _fit(np.full_like(grey, 255), parameters.image_size)
    surround = np.float32(grey.mean() / 255) * (1 - cover)
    return Picture(_fit(grey, parameters.image_size) + surround, cover)


def mesh_pictures(mesh: Mesh, parameters: WordsParameters) -> list[Picture]:
    """Render a prepared mesh, without its colours, from around each of its principal axes."""
    axes = principal_axes(mesh).astype(np.float32)
    renders = shade(
        Mesh(mesh.vertices @ axes.T, mesh.faces),
        _cameras(parameters.azimuths),
        size=round(parameters.image_size * _RENDER_MARGIN),
    )
    return [
        _cut_out(cv2.cvtColor(render, cv2.COLOR_RGBA2GRAY), render[..., 3].copy(), parameters)
        for render in renders
    ]


def principal_axes(mesh: Mesh) -> Floats:
    """Rows (3, 3): the axes of the surface, shortest first, each pointing to its longer tail."""
    areas = face_areas(mesh.vertices, mesh.faces)
    shares = np.repeat(areas / (3 * areas.sum()), 3)
    # The midpoints of a triangle's edges have its second moments exactly.
    corners = mesh.vertices.take(mesh.faces, axis=0)
    points = (corners + np.roll(corners, 1, axis=1)).reshape(-1, 3) / 2
    points = points - shares @ points
    axes = np.linalg.eigh((points.T * shares) @ points).eigenvectors.T
    along = axes @ points.T
    return np.where((along * along * along @ shares)[:, None] < 0, -axes, axes)


def _cameras(azimuths: int) -> Floats:
    """(3 × azimuths, 3, 3): a ring around each axis, by turns above and below its equator."""
    ring = np.array(
        [camera((i + 0.5) * 360 / azimuths, _ELEVATION * (-1) ** i) for i in range(azimuths)]
    )
    return np.concatenate([np.roll(ring, axis, axis=2) for axis in range(3)])


def _cut_out(grey: MatLike, alpha: Pixels, parameters: WordsParameters) -> Picture:
    x, y, width, height = cv2.boundingRect(alpha)
    if width == 0:
        nothing = np.zeros((parameters.image_size,) * 2, np.float32)
        return Picture(nothing, nothing)
    box = np.s_[y : y + height, x : x + width]
    cover = _fit(alpha[box], parameters.image_size)
    brightness = _fit(cv2.multiply(grey[box], alpha[box], scale=1 / 255), parameters.image_size)
    return Picture(brightness + parameters.outline * (cover - brightness), cover)


def _fit(image: MatLike, size: int) -> Floats:
    """Scale the image into the middle of a black square. Even sides keep it exactly centred."""
    zoom = _FILL * size / max(image.shape)
    height, width = (2 * max(1, round(side * zoom / 2)) for side in image.shape)
    top, left = (size - height) // 2, (size - width) // 2
    square = np.zeros((size, size), np.float32)
    square[top : top + height, left : left + width] = cv2.resize(
        image, (width, height), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    )
    return square / 255
