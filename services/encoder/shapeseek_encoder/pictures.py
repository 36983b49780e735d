"""The pictures that users see: thumbnails, and the view that matched."""

import io

import numpy as np
from PIL import Image, ImageOps

from shapeseek.arrays import Floats
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.lines import draw_lines
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.subjects import Mesh, Photo

THUMBNAIL_SIZE = 256
_CREASE_ANGLE = 40


def thumbnail_camera(pose: Floats) -> Floats:
    """Give the three-quarter view of a mesh that `pose` stands upright. Both are (3, 3)."""
    return camera(30, 20) @ pose


def mesh_thumbnail(mesh: Mesh, view: Floats) -> bytes:
    return _encoded(_shaded(mesh, view, THUMBNAIL_SIZE), "WEBP", method=2)


def photo_thumbnail(photo: Photo) -> bytes:
    image = Image.fromarray(photo.pixels)
    if photo.mask is not None:
        image.putalpha(Image.fromarray(photo.mask))
        image = image.crop(image.getbbox())
    return _encoded(ImageOps.contain(image, (THUMBNAIL_SIZE, THUMBNAIL_SIZE)), "WEBP", method=2)


def view_picture(mesh: Mesh, view: Floats, *, size: int, lines: bool) -> bytes:
    """Draw a prepared mesh from a (3, 3) camera, as a PNG."""
    if not lines:
        return _encoded(_shaded(mesh, view, size), "PNG")
    ink = draw_lines(mesh, view[None], size=size, crease_angle=_CREASE_ANGLE)[0]
    return _encoded(Image.fromarray(np.invert(ink)), "PNG")


def _shaded(mesh: Mesh, view: Floats, size: int) -> Image.Image:
    return Image.fromarray(shade(mesh, view[None], size=size)[0])


def _encoded(image: Image.Image, file_format: str, **options: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, file_format, **options)
    return buffer.getvalue()
