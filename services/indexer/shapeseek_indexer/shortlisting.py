"""Picks the contents that may be the best by MaxSim, from their keys at four bits a number.

The mean of each content's keys rules out most. The rest get MaxSim over the coarse keys.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from shapeseek.arrays import Floats, Integers
from shapeseek_indexer.serials import best_places

# A coarse number is stored as its level, from −7 to 7, plus this.
_ZERO = 8
_MEAN_LEVELS = 127
_QUERY_LEVELS = 4096
# The share of the contents that pass the first step, times the query's rows. The more rows a query
# has, the more the second step costs, and the more the mean tells.
_FINALIST_SHARE = 0.4
_LEAST_FINALISTS = 8192


class CoarseKeys(NamedTuple):
    """The keys of N contents, K in all, of 2H numbers each.

    Attributes:
        starts: (N + 1,). Content n has the keys from starts[n] to starts[n + 1].
        values: (K, H) uint8. A byte holds number i in its low half and number H + i in its high.
        scales: (K,), what a level is worth.
        means: (N, 2H) int8, the direction of the mean of each content's keys.
    """

    starts: Integers
    values: Integers
    scales: Floats
    means: Integers


def quantise(keys: Floats) -> tuple[Integers, Floats]:
    """Give the values (K, H) and the scales (K,) of keys (K, D)."""
    scales = np.maximum(np.abs(keys).max(axis=1), 1e-12) / (_ZERO - 1)
    levels = np.rint(np.pad(keys, [(0, 0), (0, keys.shape[1] % 2)]) / scales[:, None])
    low, high = np.hsplit((levels + _ZERO).astype(np.uint8), 2)
    return low | high << 4, scales


def shortlist(keys: CoarseKeys, slots: Integers, query: Floats, count: int) -> Integers:
    """Give the places in `slots` of the `count` contents that seem best for a query.

    `query` is (A, R, D): alternatives of R rows each, of which a content's best one counts.
    """
    query = np.pad(query, [(0, 0), (0, 0), (0, query.shape[2] % 2)])
    rows = _levels(np.concatenate(query))
    finalists = max(_LEAST_FINALISTS, round(len(slots) * _FINALIST_SHARE / max(len(rows), 2)))
    places: Integers = np.arange(len(slots))
    if len(slots) > finalists:
        places = best_places(_best_dots(keys.means, slots, _levels(query.sum(axis=1))), finalists)
    by_row = _best_keys(keys.starts, keys.values, keys.scales, slots[places], rows)
    scores = by_row.T.copy().reshape(*query.shape[:2], -1).sum(axis=1).max(axis=0)
    return places[best_places(scores, count)]


def _levels(rows: Floats) -> Integers:
    longest_row = max(np.linalg.norm(rows, axis=1).max(), 1e-12)
    return np.rint(rows * (_QUERY_LEVELS / longest_row)).astype(np.int16)


@njit(cache=True, nogil=True, fastmath=True)
def mean_keys(starts: Integers, values: Integers, scales: Floats) -> Integers:
    """Give the `means` of `CoarseKeys`."""
    half = values.shape[1]
    means = np.empty((len(starts) - 1, 2 * half), np.int8)
    low, high = np.empty(half, np.float32), np.empty(half, np.float32)
    for content in range(len(means)):
        low[:] = high[:] = 0
        for key in range(starts[content], starts[content + 1]):
            for i in range(half):
                low[i] += scales[key] * np.float32(np.int32(values[key, i] & 15) - _ZERO)
                high[i] += scales[key] * np.float32(np.int32(values[key, i] >> 4) - _ZERO)
        factor = _MEAN_LEVELS / max(np.sqrt((low * low + high * high).sum()), 1e-12)
        for i in range(half):
            means[content, i] = np.rint(low[i] * factor)
            means[content, half + i] = np.rint(high[i] * factor)
    return means


@njit(cache=True, nogil=True)
def _best_dots(means: Integers, slots: Integers, rows: Integers) -> Integers:
    dots = np.full(len(slots), np.iinfo(np.int32).min, np.int32)
    for place, slot in enumerate(slots):
        for row in range(len(rows)):
            total = np.int32(0)
            for i in range(rows.shape[1]):
                # numba widens to 64 bits, and the cast back lets LLVM multiply 16-bit pairs.
                total = np.int32(total + rows[row, i] * means[slot, i])
            dots[place] = max(dots[place], total)
    return dots


@njit(cache=True, nogil=True)
def _best_keys(
    starts: Integers, values: Integers, scales: Floats, slots: Integers, rows: Integers
) -> Floats:
    """Give (slots, rows): each row's best dot product with a content's keys."""
    half = values.shape[1]
    levels = np.empty(2 * half, np.int16)
    high = levels[half:]
    offsets = -_ZERO * rows.sum(axis=1)
    scores = np.full((len(slots), len(rows)), -np.inf, np.float32)
    for place, slot in enumerate(slots):
        for key in range(np.uint64(starts[slot]), np.uint64(starts[slot + 1])):
            for i in range(half):
                levels[i], high[i] = values[key, i] & 15, values[key, i] >> 4
            for row in range(len(rows)):
                total = np.int32(0)
                for i in range(2 * half):
                    total = np.int32(total + rows[row, i] * levels[i])
                score = np.float32(total + offsets[row]) * scales[key]
                scores[place, row] = max(scores[place, row], score)
    return scores
