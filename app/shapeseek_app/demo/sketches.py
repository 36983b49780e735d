"""Drawings of a few kinds of model that look freehand."""

import io

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image, ImageDraw

from shapeseek_app.demo.solids import Points, circle, curve


def _oval(x: float, y: float, width: float, height: float) -> Points:
    return circle(24)[[*range(24), 0]] * (width, height) + (x, y)


def _cog(teeth: int) -> Points:
    radii = np.tile([30, 30, 40, 40], teeth)[:, None]
    return (circle(4 * teeth) * radii + 50)[[*range(4 * teeth), 0]]


# On a page of 100 × 100, with y downwards.
_DRAWINGS: dict[str, list[ArrayLike]] = {
    "chair": [
        [(30, 52), (30, 10), (56, 7), (56, 48)],
        [(30, 19), (56, 16)],
        [(30, 30), (56, 27)],
        [(30, 52), (56, 48), (72, 56), (45, 61), (30, 52)],
        [(30, 52), (30, 84), (33, 84), (33, 55)],
        [(44, 61), (44, 94), (47, 94), (47, 61)],
        [(69, 57), (69, 88), (72, 88), (72, 56)],
        [(55, 60), (55, 79), (58, 79), (58, 59)],
    ],
    "table": [
        [(8, 40), (28, 27), (92, 29), (76, 43), (8, 40)],
        [(8, 40), (8, 44), (76, 47), (92, 33), (92, 29)],
        [(12, 44), (12, 76), (16, 76), (16, 45)],
        [(70, 47), (70, 79), (74, 79), (74, 47)],
        [(85, 39), (85, 65), (89, 65), (89, 36)],
        [(29, 45), (29, 63), (33, 63), (33, 45)],
    ],
    "mug": [
        _oval(42, 24, 25, 8),
        [(17, 24), (19, 76)],
        curve([(19, 76), (24, 85), (60, 85), (65, 76)]),
        [(65, 76), (67, 24)],
        curve([(67, 35), (90, 32), (89, 70), (66, 72)]),
        curve([(67, 41), (83, 39), (82, 64), (66, 66)]),
    ],
    "lamp": [
        [(38, 10), (62, 10), (76, 44), (24, 44), (38, 10)],
        [(48, 44), (48, 85)],
        [(52, 44), (52, 85)],
        [(34, 85), (66, 85), (66, 90), (34, 90), (34, 85)],
    ],
    "gear": [_cog(12), _oval(50, 50, 10, 10)],
}
SKETCH_KINDS = tuple(_DRAWINGS)


def strokes(kind: str, seed: int = 0) -> list[Points]:
    """The drawing as (N, 2) pen positions for each stroke: x right and y down, from 0 to 1."""
    rng = np.random.default_rng(seed)
    return [_wobble(np.asarray(line, dtype=np.float64), rng) / 100 for line in _DRAWINGS[kind]]


def sketch(kind: str, seed: int = 0, *, size: int = 512) -> bytes:
    """The drawing as a PNG file, black on white."""
    page = Image.new("L", (size, size), "white")
    pen = ImageDraw.Draw(page)
    for stroke in strokes(kind, seed):
        pen.line((stroke * size).ravel().tolist(), fill="black", width=size // 128, joint="curve")
    file = io.BytesIO()
    page.save(file, "PNG")
    return file.getvalue()


def _wobble(corners: Points, rng: np.random.Generator) -> Points:
    """Follow a polyline in short steps, drifting slowly to either side as a hand does."""
    reached = np.append(0, np.linalg.norm(np.diff(corners, axis=0), axis=1).cumsum())
    steps = np.union1d(reached, np.arange(0, reached[-1], 5))
    path = np.column_stack([np.interp(steps, reached, axis) for axis in corners.T])
    drift = np.sin(steps[:, None] / rng.uniform(5, 10, 2) + rng.uniform(0, 2 * np.pi, 2))
    return path + 0.6 * drift
