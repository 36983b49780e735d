"""Draws a model as a careful person might: from a new side, with other creases, unsteadily."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from shapeseek_encoder.geometry import prepare
from shapeseek_encoder.reading.meshes import read_models
from shapeseek_encoder.rendering.cameras import camera
from shapeseek_encoder.rendering.lines import draw_lines

SIZE = 256
CREASE_ANGLE = 35  # the index draws creases of 50 degrees
WARP_PIXELS = 4


def warped_drawing(path: Path, random: np.random.Generator) -> bytes:
    """Give a PNG from any azimuth and 0 to 30 degrees of elevation."""
    ((_, mesh),) = read_models(path.name, path.read_bytes(), {})
    view = camera(random.uniform(0, 360), random.uniform(0, 30))
    ink = draw_lines(prepare(mesh), view[None], size=SIZE, crease_angle=CREASE_ANGLE)[0]
    offsets = random.normal(0, WARP_PIXELS, (5, 5, 2)).astype(np.float32)
    field = cv2.resize(offsets, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)
    pixels = np.dstack(np.meshgrid(*[np.arange(SIZE, dtype=np.float32)] * 2))
    png = io.BytesIO()
    Image.fromarray(255 - cv2.remap(ink, pixels + field, None, cv2.INTER_LINEAR)).save(png, "PNG")
    return png.getvalue()
