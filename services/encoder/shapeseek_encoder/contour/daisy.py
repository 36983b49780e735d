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

type Layout = tuple[Floats, Floats, Integers, int]
"""The blurs down (C, QL) and across (Q, C, L), each histogram's first row and column, and the
number of grid points along a side.
"""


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


@cache
def daisy_layout(cells: int, along: range, *, radius: float, rings: int, points: int) -> Layout:
    """Each ring's blur, as matrices that give only the L lines that some histogram lies on.

    The lines are ordered so that those of one histogram, over the whole grid, are consecutive.

    Args:
        cells: C, the side of the orientation maps.
        along: The rows of the grid, which are also its columns, in cells.
        radius: R, of the outer ring, in cells.
        rings: Q.
        points: T, the histograms on each ring.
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
    down, across = blurs.reshape(-1, cells).T.copy(), blurs.swapaxes(1, 2).copy()
    return down, across, np.array(starts, np.uint32), len(along)


@njit(cache=True, nogil=True)
def sample_daisy(maps: Floats, layout: Layout) -> Floats:
    """Equations 2 to 5, before normalising: a column of ((QT + 1) × bins, G) for each grid point.

    The orientation maps (C, bins, C) count as zero beyond the frame.
    """
    blurs_down, blurs_across, starts, side = layout
    rings, _, lines = blurs_across.shape
    top, bottom, left, right = _box_of_marks(maps)  # blank margins would only add zeros
    by_rows = blurs_down[top:bottom].T @ _columns(maps[top:bottom], left, right)
    by_rings = by_rows.reshape(rings, -1, right - left)
    smoothed = np.empty((rings, by_rings.shape[1], lines), np.float32)
    for ring in range(rings):
        np.dot(by_rings[ring], blurs_across[ring][left:right], smoothed[ring])
    return _gather(smoothed.reshape(len(by_rows), -1, lines), starts, side)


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
def _columns(maps: Floats, left: int, right: int) -> Floats:
    """`maps[:, :, left:right]` with its last two axes joined. numba's own copy is slower."""
    rows = maps.reshape(-1, maps.shape[2])
    columns = np.empty((len(rows), right - left), np.float32)
    for row in range(len(rows)):
        for column in range(right - left):
            columns[row, column] = rows[row, np.uint32(left + column)]
    return columns.reshape(len(maps), -1)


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
