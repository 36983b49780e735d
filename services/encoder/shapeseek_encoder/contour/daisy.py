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
    """Equation 1: the positive part of the gradient along each direction, (S/cell, bins, S/cell).

    A line has two opposite gradients. Unless `signed`, the bins share half a turn instead of a
    whole one, and so tell twice as many line directions apart.
    """
    padded = cv2.copyMakeBorder(ink, _REACH, _REACH, _REACH, _REACH, cv2.BORDER_REFLECT_101)
    return _bin_gradients(np.asarray(padded, np.float32), *_directions(bins), signed, cell)


def variant_maps(maps: Floats, *, signed: bool, turns: int, mirror: bool) -> Floats:
    """The maps (V, C, bins, C) of a drawing's variants, which only rearrange its own.

    Each of `turns` quarter turns anticlockwise, from none, is followed by that of the mirror image.
    """
    return maps.take(_variant_places(maps.shape, signed, turns, mirror))


@cache
def _variant_places(shape: tuple[int, ...], signed: bool, turns: int, mirror: bool) -> Integers:
    bins = shape[1]
    quarter, rest = divmod(bins, 4 if signed else 2)
    if rest and (turns > 1 or mirror):
        raise ValueError(f"a quarter turn is not a whole number of {bins} bins")
    own = np.arange(np.prod(shape)).reshape(shape)
    upright = [own, own[:, (2 * quarter - np.arange(bins)) % bins, ::-1]] if mirror else [own]
    return np.array(
        [
            np.roll(np.rot90(variant, turn, axes=(0, 2)), -turn * quarter, axis=1)
            for turn in range(turns)
            for variant in upright
        ]
    )


def sample_daisy(maps: Floats, along: range, *, radius: float, rings: int, points: int) -> Floats:
    """Equations 2 to 5, before normalising: a column of ((QT + 1) × bins, G) for each grid point.

    Args:
        maps: (C, bins, C) orientation maps by row, bin and column, zero beyond the frame.
        along: The rows of the grid, which are also its columns, in cells.
        radius: R, of the outer ring, in cells.
        rings: Q.
        points: T, the histograms on each ring.
    """
    cells, bins, _ = maps.shape
    blurs_down, blurs_across, starts = _layout(cells, along, radius, rings, points)
    top, bottom, left, right = _box_of_marks(maps)  # blank margins would only add zeros
    marked = maps[top:bottom, :, left:right].reshape(bottom - top, -1)
    by_rows = blurs_down[:, top:bottom] @ marked
    smoothed = by_rows.reshape(rings, -1, right - left) @ blurs_across[:, left:right]
    return _gather(smoothed.reshape(len(by_rows), bins, -1), starts, len(along))


def _gaussian(distances: Floats, sigma: float) -> Floats:
    weights = np.exp(-0.5 * (distances / sigma) ** 2) / (sigma * np.sqrt(2 * np.pi))
    return np.where(np.abs(distances) <= 4 * sigma + 0.5, weights, 0).astype(np.float32)


# A Gaussian and its derivative, just wide enough to see a staircase of pixels as a slanted line.
_REACH = 3
_BELL = _gaussian(np.arange(-_REACH, _REACH + 1.0), 1.2)
_SLOPE = _BELL * np.arange(-_REACH, _REACH + 1, dtype=np.float32)


@cache
def _directions(bins: int) -> tuple[Floats, Floats]:
    angles = 2 * np.pi * np.arange(bins, dtype=np.float32) / bins
    return np.cos(angles), np.sin(angles)


@cache
def _layout(
    cells: int, along: range, radius: float, rings: int, points: int
) -> tuple[Floats, Floats, Integers]:
    """Each ring's blur, as matrices that give only the L lines that some histogram lies on.

    The lines are ordered so that those of one histogram, over the whole grid, are consecutive.

    Returns:
        The blurs down (QL, C) and across (Q, C, L), and each histogram's first row and column.
    """
    radii = radius * np.arange(1, rings + 1) / rings
    angles = 2 * np.pi * np.arange(points) / points
    offsets = [(0, 0, 0)] + [
        (ring, round(reach * np.sin(angle)), round(reach * np.cos(angle)))
        for ring, reach in enumerate(radii)
        for angle in angles
    ]
    needed: list[set[int]] = [set() for _ in radii]
    for ring, *shifts in offsets:
        needed[ring] |= {centre + shift for centre in along for shift in shifts}
    lines = [sorted(each, key=lambda line: (line % along.step, line)) for each in needed]
    blurs = np.zeros((rings, max(map(len, lines)), cells), np.float32)
    for blur, places, reach in zip(blurs, lines, radii, strict=True):
        blur[: len(places)] = _gaussian(np.subtract.outer(places, range(cells)), reach / 2)
    starts = [
        (ring * blurs.shape[1] + first(along.start + down), first(along.start + across))
        for ring, down, across in offsets
        for first in [lines[ring].index]
    ]
    return blurs.reshape(-1, cells), blurs.swapaxes(1, 2).copy(), np.array(starts, np.uint32)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _bin_gradients(
    padded: Floats, cosines: Floats, sines: Floats, signed: bool, cell: int
) -> Floats:
    """Work down a line of pixels at a time, so that nothing leaves the first-level cache."""
    cells = (len(padded) - 2 * _REACH) // cell
    maps = np.zeros((cells, len(cosines), cells), np.float32)
    x, y = np.empty(cells * cell, np.float32), np.empty(cells * cell, np.float32)
    scratch = np.empty((2, padded.shape[1]), np.float32)
    sums = np.zeros((len(cosines), cells * cell), np.float32)
    for row in range(cells):
        for line in range(row * cell, (row + 1) * cell):
            _gradients(padded[line : line + len(_BELL)], scratch[0], scratch[1], x, y)
            if not signed:
                _double_angles(x, y)
            for direction in range(len(cosines)):
                cosine, sine = cosines[direction], sines[direction]
                for i in range(len(x)):
                    sums[direction, i] += max(x[i] * cosine + y[i] * sine, np.float32(0))
        for direction in range(len(cosines)):
            for i in range(cell):
                for column in range(cells):
                    maps[row, direction, column] += sums[direction, np.uint32(column * cell + i)]
        sums.fill(0)
    return maps


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _gradients(lines: Floats, level: Floats, rise: Floats, across: Floats, down: Floats) -> None:
    """Filter the middle one of `lines` down, into `level` and `rise`, and then across."""
    for i in range(len(level)):
        bell = slope = np.float32(0)
        for tap in range(2 * _REACH + 1):
            bell += _BELL[tap] * lines[tap, i]
            slope += _SLOPE[tap] * lines[tap, i]
        level[i], rise[i] = bell, slope
    for i in range(len(across)):
        bell = slope = np.float32(0)
        for tap in range(2 * _REACH + 1):
            slope += _SLOPE[tap] * level[i + tap]
            bell += _BELL[tap] * rise[i + tap]
        across[i], down[i] = slope, bell


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _double_angles(x: Floats, y: Floats) -> None:
    for i in range(len(x)):
        u, v = x[i], y[i]
        scale = np.float32(1) / np.sqrt(u * u + v * v + np.float32(1e-18))
        x[i], y[i] = (u * u - v * v) * scale, (u + u) * v * scale


@njit(cache=True, nogil=True)
def _box_of_marks(maps: Floats) -> tuple[int, int, int, int]:
    """The rows and columns, as two half-open ranges, outside which (C, bins, C) is zero."""
    top, bottom = 0, len(maps)
    while bottom - top > 1 and not maps[top].any():
        top += 1
    while bottom - top > 1 and not maps[bottom - 1].any():
        bottom -= 1
    left, right = 0, len(maps)
    while right - left > 1 and not maps[top:bottom, :, left].any():
        left += 1
    while right - left > 1 and not maps[top:bottom, :, right - 1].any():
        right -= 1
    return top, bottom, left, right


@njit(cache=True, nogil=True)
def _gather(smoothed: Floats, starts: Integers, side: int) -> Floats:
    """Copy a square of `side` from each start, for each bin of maps (rows, bins, columns)."""
    bins = smoothed.shape[1]
    descriptors = np.empty((len(starts), bins, side, side), np.float32)
    for histogram in range(len(starts)):
        top, left = starts[histogram, 0], starts[histogram, 1]
        for k in range(bins):
            for row in range(side):
                for column in range(side):
                    descriptors[histogram, k, row, column] = smoothed[top + row, k, left + column]
    return descriptors.reshape(-1, side * side)
