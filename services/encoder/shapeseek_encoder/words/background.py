"""Guess where the object is in a photo without a mask, by GrabCut (Rother et al. 2004)."""

import cv2
import numpy as np

from shapeseek.arrays import Booleans, Pixels

_WORKING_SIZE = 96
_BORDER = 2
_ITERATIONS = 3
_LEAST_OBJECT = 0.005  # of the photo


def guess_mask(pixels: Pixels) -> Booleans | None:
    """(H, W): true on what differs from the photo's border. None if nothing stands out."""
    height, width = pixels.shape[:2]
    zoom = _WORKING_SIZE / max(height, width)
    shape = [max(4 * _BORDER, round(side * zoom)) for side in (height, width)]
    # Averaging would blend new colours along the outline, and GrabCut would keep them.
    small = cv2.resize(pixels, shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    labels = np.full(shape, cv2.GC_BGD, np.uint8)
    labels[_BORDER:-_BORDER, _BORDER:-_BORDER] = cv2.GC_PR_FGD
    object_colours, border_colours = np.zeros((2, 1, 65))  # GrabCut fills these mixtures in.
    cv2.setRNGSeed(0)  # GrabCut starts from a random clustering.
    cv2.grabCut(
        small,
        labels,
        (0, 0, 0, 0),
        border_colours,
        object_colours,
        _ITERATIONS,
        cv2.GC_INIT_WITH_MASK,
    )
    found = labels == cv2.GC_PR_FGD
    if found.mean() < _LEAST_OBJECT:
        return None
    return cv2.resize(found * np.uint8(255), (width, height)) > 127
