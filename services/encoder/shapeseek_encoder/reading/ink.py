"""Finds the strokes in a sketch, whatever the pen, the paper and the light."""

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import Image

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading.images import decode_image, over
from shapeseek_encoder.reading.paper import (
    SMALLEST_SIDE,
    against_uneven_paper,
    border,
    strongest_channel,
)

# Contrasts are in grey levels, of 255.
_FLAT_PAPER_TOLERANCE = 2
_FAINTEST_STROKE = 12


def read_ink(name: str, data: bytes) -> Floats:
    """Return (H, W) float32, with 0 for paper and 1 for the drawing's firm strokes."""
    pixels = _opaque(decode_image(name, data))
    if min(pixels.shape[:2]) < SMALLEST_SIDE:
        raise InvalidInputError(f"{name} is too small to be a sketch")
    paper = _flat_paper(pixels)
    contrast = against_uneven_paper(pixels) if paper is None else _against(pixels, paper)
    firm = _firm_contrast(contrast)
    if firm is None:
        raise InvalidInputError(f"{name} is blank: it has no strokes to search by")
    _, strokes = cv2.threshold(contrast, 0.1 * firm, 0, cv2.THRESH_TOZERO)
    _, capped = cv2.threshold(strokes, firm, 0, cv2.THRESH_TRUNC)
    return np.divide(capped, firm, dtype=np.float32)


def _opaque(image: Image.Image) -> MatLike:
    """Return (H, W) or (H, W, 3). A clear canvas is white, unless its strokes are white too."""
    if image.mode == "RGBA" and _is_opaque(pixels := np.asarray(image)):
        return cv2.cvtColor(pixels, cv2.COLOR_RGBA2RGB)
    pixels = np.asarray(over(image, "white"))
    if image.mode == "RGBA" and pixels.min() > 200:
        on_black = np.asarray(over(image, "black"))
        if np.ptp(on_black) > np.ptp(pixels) and np.mean(on_black > 127) < 0.5:
            return on_black
    return pixels


def _is_opaque(rgba: MatLike) -> bool:
    return cv2.extractChannel(rgba, 3).min() == 255


def _flat_paper(pixels: MatLike) -> MatLike | None:
    """Return the paper of a drawing made on a screen, which is one colour. A photo has none."""
    sample = pixels[::8, ::8].reshape(-1, *pixels.shape[2:])
    paper = np.sort(sample, axis=0, kind="stable")[len(sample) // 2]

    def share_of_paper(part: MatLike) -> float:
        return float(np.mean(np.abs(part.astype(np.int16) - paper) <= _FLAT_PAPER_TOLERANCE))

    # A shadow comes in from the side, so with a clear border a dense drawing is not taken for one.
    least_share = 0.5 if share_of_paper(border(pixels)) > 0.9 else 0.8
    return paper if share_of_paper(sample) > least_share else None


def _against(pixels: MatLike, paper: MatLike) -> MatLike:
    scalar = np.resize(paper, 4).astype(np.float64)  # OpenCV's form of one colour
    return strongest_channel(cv2.absdiff(pixels, scalar))


def _firm_contrast(contrast: MatLike) -> int | None:
    """Return the contrast that the firmest fifth of the ink reaches, or None if there is none."""
    marks = np.asarray(contrast[contrast >= _FAINTEST_STROKE], np.uint8)
    counts = np.bincount(marks, minlength=256)[_FAINTEST_STROKE:].cumsum()
    if counts[-1] == 0:
        return None
    return _FAINTEST_STROKE + int(np.searchsorted(counts, 0.8 * counts[-1]))
