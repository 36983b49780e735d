"""Bring views, sketches and photos to what SigLIP takes: RGB squares of 224 pixels."""

from collections.abc import Sequence

import cv2
import numpy as np

from shapeseek.arrays import Floats, Integers, Pixels, unit_rows
from shapeseek_encoder.distinct import key_views
from shapeseek_encoder.rendering.raster import FRAME_FILL
from shapeseek_encoder.rendering.shading import shade
from shapeseek_encoder.semantic.sizes import PICTURE_SIZE
from shapeseek_encoder.strokes import normalise_strokes
from shapeseek_encoder.subjects import Mesh, Photo

_WHITE = 255
_THUMBNAIL = (16, 16)


def view_picture(mesh: Mesh, camera: Floats) -> Pixels:
    """A prepared mesh in its own colours, on white."""
    rgba = shade(mesh, camera[None], size=PICTURE_SIZE)[0].astype(np.float32)
    cover = rgba[..., 3:] / 255
    return (rgba[..., :3] * cover + _WHITE * (1 - cover)).astype(np.uint8)


def sketch_picture(ink: Floats, *, stroke_width: int) -> Pixels:
    """Black strokes on white. They are redrawn at twice the size, so that they come out smooth."""
    strokes = normalise_strokes(ink, size=2 * PICTURE_SIZE, width=2 * stroke_width)
    paper = 1 - cv2.resize(strokes, (PICTURE_SIZE, PICTURE_SIZE), interpolation=cv2.INTER_AREA)
    return np.dstack([np.rint(_WHITE * paper).astype(np.uint8)] * 3)


def photo_picture(photo: Photo) -> Pixels:
    """The object alone, framed like a view, if the photo has a mask. Else all of the photo."""
    if photo.mask is None or not photo.mask.any():
        return _on_white_square(photo.pixels, fill=1)
    left, top, width, height = cv2.boundingRect(photo.mask.astype(np.uint8))
    box = np.s_[top : top + height, left : left + width]
    cut_out = np.where(photo.mask[box][..., None], photo.pixels[box], np.uint8(_WHITE))
    return _on_white_square(cut_out, fill=FRAME_FILL)


def _on_white_square(pixels: Pixels, *, fill: float) -> Pixels:
    zoom = fill * PICTURE_SIZE / max(pixels.shape[:2])
    height, width = (max(round(side * zoom), 1) for side in pixels.shape[:2])
    top, left = (PICTURE_SIZE - height) // 2, (PICTURE_SIZE - width) // 2
    square = np.full((PICTURE_SIZE, PICTURE_SIZE, 3), _WHITE, np.uint8)
    square[top : top + height, left : left + width] = cv2.resize(
        pixels, (width, height), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    )
    return square


def typical_pictures(pictures: Sequence[Pixels], *, count: int) -> Integers:
    """Indices of at most `count` pictures that stand for the rest, the most typical first."""
    small = [cv2.resize(picture, _THUMBNAIL, interpolation=cv2.INTER_AREA) for picture in pictures]
    darkness = 256 - np.array(small, np.float32).reshape(len(small), -1)
    return key_views(unit_rows(darkness), count=count)
