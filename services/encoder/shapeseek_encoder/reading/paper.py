"""Separates the strokes in a photo of a drawing from its paper, its shadows and the desk.

Pictures are uint8, (H, W) or (H, W, 3). Contrasts are (H, W), in grey levels.
"""

from functools import reduce

import cv2
import numpy as np
from cv2.typing import MatLike

from shapeseek.arrays import Booleans

SMALLEST_SIDE = 8
_PHOTO_SIDE = 1200
_GLANCE_SIDE = 320  # enough to tell chalk from pencil
_DIM = 64  # darker parts of a photo are mostly noise, and are not brightened further


def against_uneven_paper(pixels: MatLike) -> MatLike:
    """Divide a photo by its paper, which is what is left when everything thin is closed over."""
    scale = _PHOTO_SIDE / max(pixels.shape[:2])
    if scale < 1:
        size = [max(SMALLEST_SIDE, round(side * scale)) for side in pixels.shape[1::-1]]
        pixels = cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)
    smooth = cv2.GaussianBlur(pixels, (0, 0), 0.7)
    if _is_light_on_dark(smooth):
        contrast = _shortfall(255 - _closed(255 - smooth), smooth)
        return _without_grain(contrast, contrast)
    paper = _closed(smooth)
    contrast = _shortfall(smooth, paper)
    on_paper = _sheet(np.atleast_3d(paper)) & ~_rough_surround(strongest_channel(paper - smooth))
    return _without_grain(contrast * on_paper, contrast[on_paper] if on_paper.any() else contrast)


def strongest_channel(contrast: MatLike) -> MatLike:
    """Yellow on white is faint in grey, but strong in blue."""
    if contrast.ndim == 2:
        return contrast
    red, green, blue = cv2.split(contrast)
    return np.maximum(np.maximum(red, green), blue)


def border(pixels: MatLike) -> MatLike:
    return np.concatenate([pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]])


def _is_light_on_dark(pixels: MatLike) -> bool:
    """Strokes stand out from the median around them, and are thin, unlike a sheet's corners."""
    grey = pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    step = max(1, max(grey.shape) // _GLANCE_SIDE)
    grey = grey[::step, ::step].copy()  # not averaged, which would fade thin strokes
    median = cv2.medianBlur(grey, max(grey.shape) // 10 * 2 + 3)
    light = cv2.subtract(grey, np.maximum(median, 255 - _closed(255 - grey)))
    dark = cv2.subtract(np.minimum(median, _closed(grey)), grey)
    return cv2.norm(light) > cv2.norm(dark)


def _closed(pixels: MatLike) -> MatLike:
    """Paint out dark marks up to a twentieth of the picture wide."""
    # Without the margin, a sliver of desk at the picture's edge would count as a stroke.
    margin = max(pixels.shape[:2]) // 40 * 2 + 2
    padded = cv2.copyMakeBorder(pixels, margin, margin, margin, margin, cv2.BORDER_REPLICATE)
    closed = cv2.morphologyEx(padded, cv2.MORPH_CLOSE, np.ones((margin + 1,) * 2, np.uint8))
    return closed[margin:-margin, margin:-margin]


def _shortfall(darker: MatLike, lighter: MatLike) -> MatLike:
    """Return 255 × (1 − darker / lighter), which a shadow does not change."""
    divisor = np.maximum(lighter, np.full_like(lighter, _DIM))  # far faster than with a number
    return strongest_channel(cv2.divide(lighter - darker, divisor, scale=255))


def _sheet(paper: MatLike) -> Booleans:
    """Tell the sheet from the desk, which is far darker than its lightest part or another hue."""
    colours = paper[::8, ::8].reshape(-1, paper.shape[2])
    lightest = colours[np.argsort(colours.min(axis=1))[len(colours) * 19 // 20]]
    shares = [
        plane / np.float32(max(level, 1))
        for plane, level in zip(cv2.split(paper), lightest, strict=True)
    ]
    most, least = reduce(np.maximum, shares), reduce(np.minimum, shares)
    sheet = ((most > 0.35) & (least > 0.7 * most)).astype(np.uint8)
    return cv2.erode(sheet, np.ones((7, 7), np.uint8)) > 0


def _rough_surround(depth: MatLike) -> Booleans:
    """Find a desk by its texture: it is marked all over, and unlike hatching it meets the edge."""
    window = max(depth.shape) // 40 * 2 + 3
    usual = cv2.medianBlur(depth, window)
    is_rough = (usual > int(1.5 * np.percentile(usual[::8, ::8], 15) + 4)).view(np.uint8)
    joined = cv2.dilate(is_rough, np.ones((window, window), np.uint8))
    count, regions = cv2.connectedComponents(joined)
    meets_edge = np.isin(np.arange(count), border(regions))
    meets_edge[0] = False
    return meets_edge.take(np.asarray(regions, np.int32))


def _without_grain(contrast: MatLike, sample: MatLike) -> MatLike:
    """Keep the marks that stand clear of the paper's grain somewhere, and are more than a speck."""
    lower, middle = np.percentile(sample[::7], [16, 50])
    grain = max(middle - lower, 1.0)
    is_marked = contrast > int(middle + 4 * grain)
    count, marks = cv2.connectedComponents(is_marked.view(np.uint8))
    marks, levels = marks[is_marked], contrast[is_marked]
    clear_pixels = np.bincount(marks[levels > middle + 8 * grain], minlength=count)
    is_stroke = clear_pixels >= max(contrast.shape) // 100 + 1
    strokes = np.zeros_like(contrast)
    strokes[is_marked] = is_stroke[marks] * (levels - round(middle))
    return strokes
