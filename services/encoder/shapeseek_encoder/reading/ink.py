"""Finds the strokes in a sketch, whatever the pen, the paper and the light."""

import cv2
import numpy as np
from cv2.typing import MatLike
from PIL import Image

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError
from shapeseek_encoder.reading.images import decode_image, over

# Contrasts are in grey levels, of 255.
_FLAT_PAPER_TOLERANCE = 2
_FAINTEST_STROKE = 12
_DIM = 64  # darker parts of a photo are mostly noise, and are not brightened further
_PHOTO_SIDE = 1200
_SMALLEST_SIDE = 8


def read_ink(name: str, data: bytes) -> Floats:
    """Return (H, W) float32, with 0 for paper and 1 for the drawing's firm strokes."""
    pixels = _opaque(decode_image(name, data))
    if min(pixels.shape[:2]) < _SMALLEST_SIDE:
        raise InvalidInputError(f"{name} is too small to be a sketch")
    paper = _flat_paper(pixels)
    contrast = _against_uneven_paper(pixels) if paper is None else _against(pixels, paper)
    firm = _firm_contrast(contrast)
    if firm is None:
        raise InvalidInputError(f"{name} is blank: it has no strokes to search by")
    levels = np.arange(256, dtype=np.float32)
    ink_of_level = np.where(levels > 0.1 * firm, np.minimum(levels / firm, 1), 0)
    return np.asarray(cv2.LUT(contrast, ink_of_level), np.float32)


def _opaque(image: Image.Image) -> MatLike:
    """Return (H, W) or (H, W, 3). A clear canvas is white, unless its strokes are white too."""
    pixels = np.asarray(over(image, "white"))
    if image.mode == "RGBA" and pixels.min() > 200:
        on_black = np.asarray(over(image, "black"))
        if np.ptp(on_black) > np.ptp(pixels) and np.mean(on_black > 127) < 0.5:
            return on_black
    return pixels


def _flat_paper(pixels: MatLike) -> MatLike | None:
    """Return the paper of a drawing made on a screen, which is one colour. A photo has none."""
    sample = pixels[::8, ::8].reshape(-1, *pixels.shape[2:])
    paper = np.sort(sample, axis=0, kind="stable")[len(sample) // 2]

    def share_of_paper(part: MatLike) -> float:
        return float(np.mean(np.abs(part.astype(np.int16) - paper) <= _FLAT_PAPER_TOLERANCE))

    # A shadow comes in from the side, so with a clear border a dense drawing is not taken for one.
    border = np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])
    least_share = 0.5 if share_of_paper(border) > 0.9 else 0.8
    return paper if share_of_paper(sample) > least_share else None


def _against(pixels: MatLike, paper: MatLike) -> MatLike:
    scalar = np.resize(paper, 4).astype(np.float64)  # OpenCV's form of one colour
    return _strongest_channel(cv2.absdiff(pixels, scalar))


def _strongest_channel(contrast: MatLike) -> MatLike:
    """Yellow on white is faint in grey, but strong in blue."""
    if contrast.ndim == 2:
        return contrast
    red, green, blue = cv2.split(contrast)
    return np.maximum(np.maximum(red, green), blue)


def _against_uneven_paper(pixels: MatLike) -> MatLike:
    """Divide a photo by its paper, which is what is left when everything thin is closed over."""
    scale = _PHOTO_SIDE / max(pixels.shape[:2])
    if scale < 1:
        size = [max(_SMALLEST_SIDE, round(side * scale)) for side in pixels.shape[1::-1]]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(pixels, (0, 0), 0.7)
    if _is_light_on_dark(smooth):
        contrast = _shortfall(255 - _closed(255 - smooth), smooth)
        return _without_grain(contrast, contrast)
    paper = _closed(smooth)
    contrast = _shortfall(smooth, paper)
    # What is far darker than the paper's brightest part is the desk.
    brightness = _strongest_channel(paper)
    on_paper = brightness >= 0.35 * np.percentile(brightness[::4, ::4], 95)
    return _without_grain(contrast * on_paper, contrast[on_paper])


def _shortfall(darker: MatLike, lighter: MatLike) -> MatLike:
    """Return 255 × (1 − darker / lighter), which a shadow does not change."""
    return _strongest_channel(cv2.divide(lighter - darker, np.maximum(lighter, _DIM), scale=255))


def _is_light_on_dark(pixels: MatLike) -> bool:
    """Strokes are the rare extreme, so they skew the picture's differences from its median."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    window = max(grey.shape) // 10 * 2 + 3
    detail = grey.astype(np.float32) - cv2.medianBlur(grey, window)
    return bool((detail * detail * detail).sum() > 0)


def _closed(pixels: MatLike) -> MatLike:
    """Paint out dark marks up to a twentieth of the picture wide."""
    # Without the margin, a sliver of desk at the picture's edge would count as a stroke.
    margin = max(pixels.shape[:2]) // 40 * 2 + 2
    padded = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((margin + 1,) * 2, np.uint8))
    return closed[margin:-margin, margin:-margin]


def _without_grain(contrast: MatLike, sample: MatLike) -> MatLike:
    """Keep the marks that stand clear of the paper's grain somewhere, and are more than a speck."""
    lower, middle = np.percentile(sample[::7], [16, 50])
    grain = max(middle - lower, 1.0)
    _, marks = cv2.connectedComponents((contrast > middle + 4 * grain).astype(np.uint8))
    clear_pixels = np.bincount(marks[contrast > middle + 8 * grain], minlength=marks.max() + 1)
    is_stroke = clear_pixels >= max(contrast.shape) // 100 + 1
    is_stroke[0] = False
    return np.where(is_stroke[marks], contrast - round(middle), 0)


def _firm_contrast(contrast: MatLike) -> int | None:
    """Return the contrast that the firmest fifth of the ink reaches, or None if there is none."""
    counts = (
        cv2.calcHist([contrast], [0], None, [256], [0, 256]).ravel()[_FAINTEST_STROKE:].cumsum()
    )
    if counts[-1] == 0:
        return None
    return _FAINTEST_STROKE + int(np.searchsorted(counts, 0.8 * counts[-1]))
