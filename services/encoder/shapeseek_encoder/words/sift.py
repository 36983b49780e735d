"""SIFT with domain-size pooling: equation 1 of the views paper (Dong and Soatto's DSP-SIFT).

The raw histograms of several domain sizes are added, and only the sum is normalised.

Departure: gradients are not gathered again for each keypoint and size. They are binned and summed
over a cell's width once for each half-octave of cell sizes, so a cell's histogram is one look-up.
A turned descriptor turns its cells' centres and its bins, but not the cells' outlines.
"""

from collections.abc import Iterator

import cv2
import numba
import numpy as np
from cv2.typing import MatLike

from shapeseek.arrays import Booleans, Floats, unit_rows

CELLS = 4
BINS = 8
DIMENSIONS = CELLS * CELLS * BINS

_LEVELS_PER_OCTAVE = 2
_FINEST_LEVEL = 2  # cells of two pixels
_CELL_PIXELS = 4  # a level shrinks the image until a cell is this wide
_MARGIN = 2  # blocks around the image, for the cells that hang over its edge
_CLIP = 0.2  # Lowe's limit on one bin, against changes of lighting
_BLANK = 1e-3  # a weaker histogram is noise from rounding or compression


def describe(image: Floats, frames: Floats, *, sizes: Floats) -> Floats:
    """Describe the image around each frame.

    Args:
        image: (H, W) float32 brightness, 0 to 1, with even sides.
        frames: (N, 4) x, y, width of a cell in pixels, and angle in radians from x towards y.
        sizes: The domain sizes to pool, as multiples of a frame's own. `[1]` is plain SIFT.

    Returns:
        (N, 128) unit rows ordered by cell row, cell column and bin. A blank domain gives zeros.
    """
    widths = frames[:, 2, None] * sizes
    levels = np.maximum(np.rint(_LEVELS_PER_OCTAVE * np.log2(widths)), _FINEST_LEVEL)
    pooled = np.zeros((len(frames), CELLS, CELLS, BINS), np.float32)
    for level, histograms in _pyramid(image, int(levels.max(initial=0))):
        _add_cells(pooled, histograms, image.shape, frames, widths, levels == level)
    _turn_bins(pooled, frames[:, 3].copy())
    raw = pooled.reshape(-1, DIMENSIONS)
    raw[raw.max(axis=1) < _BLANK] = 0
    return unit_rows(np.minimum(unit_rows(raw), _CLIP))


def mirror(descriptors: Floats) -> Floats:
    """The (N, 128) descriptors of the same domains reflected in their frames' x axes."""
    cells = descriptors.reshape(-1, CELLS, CELLS, BINS)
    return cells[:, ::-1, :, -np.arange(BINS)].reshape(-1, DIMENSIONS)


def _pyramid(image: Floats, last_level: int) -> Iterator[tuple[int, Floats]]:
    """Each level, with (h, w, 8): the histogram of a cell of its width around each block."""
    shrunk: MatLike = image
    blocks = _bin_image(shrunk)
    for level in range(_FINEST_LEVEL, last_level + 1):
        cell = 2 ** (level / _LEVELS_PER_OCTAVE)
        if cell > _CELL_PIXELS:
            height, width = (
                2 * max(1, round(side * _CELL_PIXELS / cell / 2)) for side in image.shape
            )
            shrunk = cv2.resize(shrunk, (width, height))
            blocks = _bin_image(shrunk)
        yield level, _spread(blocks, np.float32(1 - 2 / min(cell, _CELL_PIXELS)))


def _bin_image(image: MatLike) -> Floats:
    across, down = cv2.Sobel(image, -1, 1, 0, ksize=1), cv2.Sobel(image, -1, 0, 1, ksize=1)
    return _bin_gradients(*cv2.cartToPolar(across, down))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _bin_gradients(strengths: MatLike, angles: MatLike) -> Floats:
    """Share each gradient between two bins of its block of 2 × 2 pixels."""
    height, width = strengths.shape[0] // 2, strengths.shape[1] // 2
    blocks = np.zeros((height + 2 * _MARGIN, width + 2 * _MARGIN, BINS), np.float32)
    for y in range(2 * height):
        row = blocks[y // 2 + _MARGIN, _MARGIN:]
        for x in range(2 * width):
            if strengths[y, x] > 0:
                position = angles[y, x] * np.float32(BINS / (2 * np.pi))
                lower = int(position)
                share = strengths[y, x] * (position - np.float32(lower))
                row[x // 2, lower % BINS] += strengths[y, x] - share
                row[x // 2, (lower + 1) % BINS] += share
    return blocks


@numba.njit(cache=True, nogil=True, fastmath=True)
def _spread(blocks: Floats, side: np.float32) -> Floats:
    """Average each block with its neighbours under SIFT's tent, which is `side` high at them."""
    rows = blocks.reshape(len(blocks), -1)
    spread = np.zeros_like(rows)
    column = np.empty(rows.shape[1], np.float32)
    scale = np.float32(1 / (2 + 4 * side) ** 2)
    for y in range(1, len(rows) - 1):
        for i in range(len(column)):
            column[i] = rows[y, i] + side * (rows[y - 1, i] + rows[y + 1, i])
        for i in range(len(column) - 2 * BINS):
            spread[y, i + BINS] = scale * (
                column[i + BINS] + side * (column[i] + column[i + 2 * BINS])
            )
    return spread.reshape(blocks.shape)


@numba.njit(cache=True, nogil=True, fastmath=True)
def _add_cells(
    pooled: Floats,
    histograms: Floats,
    image_shape: tuple[int, ...],
    frames: Floats,
    widths: Floats,
    chosen: Booleans,
) -> None:
    """Add the 16 cells of each chosen (frame, size) to `pooled`, under SIFT's Gaussian window."""
    zoom_y = (histograms.shape[0] - 2 * _MARGIN) / image_shape[0]
    zoom_x = (histograms.shape[1] - 2 * _MARGIN) / image_shape[1]
    offsets = np.arange(CELLS) - (CELLS - 1) / 2
    window = np.exp(-2 * (offsets / CELLS) ** 2)
    for frame, size in zip(*np.nonzero(chosen)):  # noqa: B905 (numba's zip has no `strict`)
        cos = np.cos(frames[frame, 3]) * widths[frame, size]
        sin = np.sin(frames[frame, 3]) * widths[frame, size]
        for row in range(CELLS):
            for column in range(CELLS):
                x = frames[frame, 0] + offsets[column] * cos - offsets[row] * sin
                y = frames[frame, 1] + offsets[column] * sin + offsets[row] * cos
                _add_bilinear(
                    pooled[frame, row, column],
                    histograms,
                    (x + 0.5) * zoom_x - 0.5 + _MARGIN,
                    (y + 0.5) * zoom_y - 0.5 + _MARGIN,
                    window[row] * window[column],
                )


@numba.njit(cache=True, nogil=True, fastmath=True, inline="always")
def _add_bilinear(total: Floats, histograms: Floats, x: float, y: float, weight: float) -> None:
    if 0 <= x < histograms.shape[1] - 1 and 0 <= y < histograms.shape[0] - 1:
        left, top = int(x), int(y)
        across, down, scale = np.float32(x - left), np.float32(y - top), np.float32(weight)
        for b in range(BINS):
            upper = histograms[top, left, b]
            upper += across * (histograms[top, left + 1, b] - upper)
            lower = histograms[top + 1, left, b]
            lower += across * (histograms[top + 1, left + 1, b] - lower)
            total[b] += scale * (upper + down * (lower - upper))


@numba.njit(cache=True, nogil=True, fastmath=True)
def _turn_bins(pooled: Floats, angles: Floats) -> None:
    """Count each frame's bins from its own angle."""
    cell = np.empty(BINS, np.float32)
    for frame in range(len(pooled)):
        position = angles[frame] * (BINS / (2 * np.pi)) % BINS
        shift = int(position)
        share = np.float32(position - shift)
        for row in range(CELLS):
            for column in range(CELLS):
                for b in range(BINS):
                    cell[b] = pooled[frame, row, column, (b + shift) % BINS]
                for b in range(BINS):
                    turned = cell[b] + share * (cell[(b + 1) % BINS] - cell[b])
                    pooled[frame, row, column, b] = max(turned, 0)
