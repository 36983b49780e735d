"""Copies of a drawing that differ from it as a person's would, to learn from without labels."""

import cv2
import numpy as np

from shapeseek.arrays import Floats
from shapeseek_encoder.strokes import normalise_strokes

_WOBBLE = 0.017  # Of the frame.
_STRETCH = 0.07
_GAP = np.ones((5, 5), np.uint8)


def wobble(ink: Floats, random: np.random.Generator) -> Floats:
    """Stretch, shear and smoothly bend a drawing (S, S), and frame it again."""
    size = len(ink)
    # The copy is drawn larger, so that close lines stay apart, and with room to grow.
    rows, columns = np.mgrid[-0.65 : 0.65 : 2j * size, -0.65 : 0.65 : 2j * size]
    sources = [
        across * columns
        + down * rows
        + cv2.resize(random.normal(0.5, _WOBBLE, (6, 6)), rows.shape, interpolation=cv2.INTER_CUBIC)
        for across, down in random.normal(np.eye(2), _STRETCH)
    ]
    x, y = (size * np.array(sources)).astype(np.float32)
    bent = np.asarray(cv2.remap(ink, x, y, cv2.INTER_LINEAR), np.float32)
    return normalise_strokes(bent, size=size, width=1)


def outline(ink: Floats) -> Floats:
    """A drawing (S, S) without the detail inside it. Small gaps in its outline are closed."""
    regions = cv2.dilate((ink > 0).view(np.uint8), _GAP)
    cv2.floodFill(regions, np.zeros(np.add(ink.shape, 2), np.uint8), (0, 0), 2)
    filled = cv2.erode((regions != 2).view(np.uint8), _GAP)
    inside = cv2.erode(filled, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3)))
    return (filled - inside).astype(np.float32)
