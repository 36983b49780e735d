"""Dense DAISY descriptors (Tola et al. 2010; equations 1 to 5 of the sketch paper).

Departures: orientation maps are summed over small cells before they are smoothed, which is where
the speed comes from, and a descriptor is normalised as a whole, because most of a drawing is paper
and normalising each histogram would turn its faint tails into strong ones.
"""

from functools import cache

import cv2
import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers


def orientation_maps(ink: Floats, *, bins: int, signed: bool, cell: int) -> Floats:
    """Equation 1: the positive part of the gradient along each direction, (S/cell, S/cell, bins).

    A line has two opposite gradients. Unless `signed`, the bins share half a turn instead of a
    whole one, and so tell twice as many line directions apart.
    """
    across = np.asarray(cv2.sepFilter2D(ink, cv2.CV_32F, _SLOPE, _BELL), np.float32)
    down = np.asarray(cv2.sepFilter2D(ink, cv2.CV_32F, _BELL, _SLOPE), np.float32)
    angles = 2 * np.pi * np.arange(bins, dtype=np.float32) / bins
    return _bin_gradients(across, down, np.cos(angles), np.sin(angles), signed, cell)


def sample_daisy(
    maps: Floats, centres: Integers, *, radius: float, rings: int, points: int
) -> Floats:
    """Equations 2 to 5, before normalising: (N, (rings × points + 1) × bins).

    Args:
        maps: (C, C, bins) orientation maps, taken to be zero beyond the frame.
        centres: (N, 2) row and column of each descriptor, in cells.
        radius: R, of the outer ring, in cells.
        rings: Q.
        points: T, the histograms on each ring.
    """
    cells, _, bins = maps.shape
    blurs, offsets = _layout(cells, radius, rings, points)
    side = blurs.shape[1]
    by_rows = (blurs.reshape(-1, cells) @ maps.reshape(cells, -1)).reshape(rings, side, cells, bins)
    by_columns = np.ascontiguousarray(by_rows.swapaxes(1, 2)).reshape(rings, cells, -1)
    smoothed = (blurs @ by_columns).reshape(rings, side, side, bins)
    return _gather(smoothed, centres + (side - cells) // 2, offsets)


def _gaussian(distances: Floats, sigma: float) -> Floats:
    weights = np.exp(-0.5 * (distances / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    return np.where(np.abs(distances) <= 4 * sigma + 0.5, weights, 0).astype(np.float32)


# A Gaussian and its derivative, just wide enough to see a staircase of pixels as a slanted line.
_BELL = _gaussian(np.arange(-3.0, 4.0), 1.2)
_SLOPE = _BELL * np.arange(-3, 4, dtype=np.float32)


@cache
def _layout(cells: int, radius: float, rings: int, points: int) -> tuple[Floats, Integers]:
    """Each ring's blur (Q, C + 2R, C), and each histogram's ring, row and column (QT + 1, 3)."""
    margin = round(radius)
    distances = np.arange(-margin, cells + margin)[:, None] - np.arange(cells, dtype=float)
    radii = radius * np.arange(1, rings + 1) / rings
    angles = 2 * np.pi * np.arange(points) / points
    offsets = [(0, 0, 0)] + [
        (ring, round(reach * np.sin(angle)), round(reach * np.cos(angle)))
        for ring, reach in enumerate(radii)
        for angle in angles
    ]
    return np.array([_gaussian(distances, reach / 2) for reach in radii]), np.array(offsets)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bin_gradients(
    across: Floats, down: Floats, cosines: Floats, sines: Floats, signed: bool, cell: int
) -> Floats:
    cells = len(across) // cell
    maps = np.zeros((cells, cells, len(cosines)), np.float32)
    x, y = np.empty(cells * cell, np.float32), np.empty(cells * cell, np.float32)
    sums = np.empty((len(cosines), cells * cell), np.float32)
    for row in range(cells):
        sums[:] = 0
        for line in range(row * cell, (row + 1) * cell):
            for i in range(len(x)):
                u, v = across[line, i], down[line, i]
                length = np.sqrt(u * u + v * v) + np.float32(1e-9)
                x[i] = u if signed else (u * u - v * v) / length
                y[i] = v if signed else (u + u) * v / length
            for direction in range(len(cosines)):
                cosine, sine = cosines[direction], sines[direction]
                for i in range(len(x)):
                    sums[direction, i] += max(x[i] * cosine + y[i] * sine, np.float32(0))
        for column in range(cells):
            for direction in range(len(cosines)):
                for i in range(cell):
                    maps[row, column, direction] += sums[direction, np.uint32(column * cell + i)]
    return maps


@njit(cache=True, nogil=True)
def _gather(smoothed: Floats, centres: Integers, offsets: Integers) -> Floats:
    """Read the histograms around each centre from maps indexed by ring, column and row."""
    bins = smoothed.shape[3]
    descriptors = np.empty((len(centres), len(offsets), bins), np.float32)
    for i in range(len(centres)):
        for j in range(len(offsets)):
            ring = np.uint32(offsets[j, 0])
            row = np.uint32(centres[i, 0] + offsets[j, 1])
            column = np.uint32(centres[i, 1] + offsets[j, 2])
            for k in range(bins):
                descriptors[i, j, k] = smoothed[ring, column, row, k]
    return descriptors.reshape(len(centres), len(offsets) * bins)
