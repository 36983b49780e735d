"""Bring a drawing to one position, size and stroke width."""

import cv2
import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Pixels
from shapeseek.errors import InvalidInputError
from shapeseek_encoder.rendering.raster import FRAME_FILL

_INK_LEVEL = 0.3  # Of the darkest ink.
_WIDEST_PEN = 0.08  # Of the frame. Anything wider is a filled area, and stays one.


def normalise_strokes(ink: Floats, *, size: int, width: int) -> Floats:
    """Redraw ink (H, W) as (size, size), framed like a rendered view, with strokes `width` wide."""
    darkest = ink.max()
    if not darkest > 0:
        raise InvalidInputError("the sketch is blank")
    strokes = _fit_to_frame((ink > _INK_LEVEL * darkest).view(np.uint8), size)
    _thin(strokes, round(min(_pen_width(strokes), _WIDEST_PEN * size) / 2))
    if width == 1:
        return strokes.astype(np.float32)
    # A disc of even width has no centre pixel, so the edge is feathered instead.
    distances = np.hypot(*np.ogrid[-width : width + 1, -width : width + 1])
    nib = np.clip((width + 1) / 2 - distances, 0, 1).astype(np.float32)
    return _stamp(strokes, nib)[width:-width, width:-width]


@njit(cache=True, nogil=True, fastmath=True)
def _stamp(strokes: Pixels, nib: Floats) -> Floats:
    """Press a square nib on each pixel of the strokes. The result has a margin of its radius."""
    side = len(nib)
    ink = np.zeros((len(strokes) + side - 1, len(strokes) + side - 1), np.float32)
    for row in range(len(strokes)):
        for column in range(len(strokes)):
            if strokes[row, column]:
                for y in range(side):
                    for x in range(side):
                        ink[row + y, column + x] = max(ink[row + y, column + x], nib[y, x])
    return ink


def _fit_to_frame(strokes: Pixels, size: int) -> Pixels:
    left, top, across, down = cv2.boundingRect(strokes)
    scale = FRAME_FILL * size / max(across, down)
    columns, rows = max(round(across * scale), 1), max(round(down * scale), 1)
    coverage = cv2.resize(
        strokes[top : top + down, left : left + across].astype(np.float32),
        (columns, rows),
        interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_LINEAR,
    )
    framed = np.zeros((size, size), np.uint8)
    top, left = (size - rows) // 2, (size - columns) // 2
    # A line of one pixel covers only `scale` of a new pixel, and must survive.
    framed[top : top + rows, left : left + columns] = coverage >= 0.45 * min(scale, 1)
    return framed


def _pen_width(strokes: Pixels) -> float:
    """The usual stroke width in pixels, from how far the strokes' ridges are from the paper."""
    depth = cv2.distanceTransform(strokes, cv2.DIST_L2, 3)
    ridges = (depth >= cv2.dilate(depth, np.ones((3, 3), np.uint8))) & (depth > 0)
    return 2 * float(np.median(depth[ridges])) if ridges.any() else 0


@njit(cache=True, nogil=True)
def _thin(strokes: Pixels, layers: int) -> None:
    """Peel layers off each side of the strokes in place, never breaking one (Guo and Hall 1989)."""
    for turn in range(2 * layers):
        before = strokes.copy()
        for row in range(1, len(strokes) - 1):
            for column in range(1, len(strokes) - 1):
                if before[row, column] and _can_peel(before, row, column, turn % 2 == 0):
                    strokes[row, column] = 0


@njit(cache=True, nogil=True, inline="always")
def _can_peel(strokes: Pixels, row: int, column: int, from_west: bool) -> bool:
    nw, n, ne = strokes[row - 1, column - 1 : column + 2]
    w, _, e = strokes[row, column - 1 : column + 2]
    sw, s, se = strokes[row + 1, column - 1 : column + 2]
    branches = (n < (ne | e)) + (e < (se | s)) + (s < (sw | w)) + (w < (nw | n))
    neighbours = min(
        (nw | n) + (ne | e) + (se | s) + (sw | w), (n | ne) + (e | se) + (s | sw) + (w | nw)
    )
    sheltered = (s | sw | (1 ^ nw)) & w if from_west else (n | ne | (1 ^ se)) & e
    return branches == 1 and 2 <= neighbours <= 3 and not sheltered
