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
    pairs = np.pad(rows, [(0, len(rows) % 2), (0, 0)])
    by_row = _best_keys(keys.starts, keys.values, keys.scales, slots[places], pairs)
    scores = by_row[: len(rows)].reshape(*query.shape[:2], -1).sum(axis=1).max(axis=0)
    return places[best_places(scores, count)]


def _levels(rows: Floats) -> Integers:
    """Round rows to integers whose dot product with any key's levels fits in 16 bits."""
    longest_key = (_ZERO - 1) * np.sqrt(rows.shape[1])
    longest_row = max(np.linalg.norm(rows, axis=1).max(), 1e-12)
    return np.trunc(rows * (np.iinfo(np.int16).max / longest_key / longest_row)).astype(np.int16)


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
    """Give (rows, slots): each row's best dot product with a content's keys.

    The number of rows is even. They go two at a time, so that a key is unpacked half as often.
    """
    half = values.shape[1]
    low, high = rows[:, :half].copy(), rows[:, half:].copy()
    offsets = -_ZERO * rows.sum(axis=1)
    scores = np.empty((len(rows), len(slots)), np.float32)
    for place, slot in enumerate(slots):
        for row in range(0, len(rows), 2):
            best = best_next = np.float32(-np.inf)
            for key in range(np.uint64(starts[slot]), np.uint64(starts[slot + 1])):
                # The sums may wrap around on the way, but not in the end.
                total, total_next = np.int16(offsets[row]), np.int16(offsets[row + 1])
                for i in range(half):
                    first, second = np.int16(values[key, i] & 15), np.int16(values[key, i] >> 4)
                    total = np.int16(total + low[row, i] * first + high[row, i] * second)
                    total_next = np.int16(
                        total_next + low[row + 1, i] * first + high[row + 1, i] * second
                    )
                best = max(best, np.float32(total) * scales[key])
                best_next = max(best_next, np.float32(total_next) * scales[key])
            scores[row, place], scores[row + 1, place] = best, best_next
    return scores
