"""Scores contents by how well their views fit a query (sketch paper, section 2.1).

The paper keeps each model's best 20% of views and hands them all to EMR. Here they are averaged
into one score, the better views weighing more, because EMR's nodes are models.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from shapeseek.arrays import Booleans, Floats, Integers
from shapeseek_indexer.pieces import in_pieces
from shapeseek_indexer.tiles import (
    BLOCK,
    HEIGHT,
    Blocks,
    Levels,
    best_by_query,
    query_levels,
    raise_by_stored,
)

_SHARPNESS = 12.0  # A view weighs exp(sharpness × similarity).
# Contents lie anywhere in memory, so blocks are asked for this many numbers of a row ahead.
_AHEAD = 512
# About half a millisecond of work, which is worth waking another thread for.
_PRODUCTS_A_PIECE = 30_000_000
_HALVINGS = 24
_LOWEST = np.finfo(np.float32).min


class Query(NamedTuple):
    """Rows (R, D) to compare with those of a content, which are its views or its keys.

    Attributes:
        rows: No longer than the stored ones. If they are shorter, the rest is not read.
        keep: If set, the query's rows are variants of one picture. The best of them counts for each
            view, and this best share of the views is averaged, or at least the best one. If None,
            each of the query's rows finds its own best view, and those are averaged.
    """

    rows: Floats
    keep: float | None


class Spans(NamedTuple):
    """Where the rows of N contents start and end, both (N,)."""

    starts: Integers
    ends: Integers

    def at(self, places: Integers | Booleans | slice) -> Spans:
        return Spans(self.starts[places], self.ends[places])


def align(query: Query, stored: Blocks, spans: Spans) -> Floats:
    """Score (N,) contents, each of which has at least one row."""
    if not len(spans.starts):
        return np.zeros(0, np.float32)
    levels, worth = query_levels(query.rows, stored)
    products = levels.values.size * int(spans.ends.sum() - spans.starts.sum())
    return in_pieces(
        lambda piece: _align(query, levels, worth, stored, spans.at(piece)),
        len(spans.starts),
        pieces=products // _PRODUCTS_A_PIECE,
    )


def _align(query: Query, levels: Levels, worth: float, stored: Blocks, spans: Spans) -> Floats:
    blocks, starts, ends = _blocks_of(*spans)
    if query.keep is None and len(query.rows) > 1:
        return worth * _match_rows(stored, levels, blocks, starts, ends, len(query.rows))
    best = _best_of_views(stored, levels, blocks).ravel()
    return worth * _pool_views(
        best, starts, ends, float(query.keep or 0), np.float32(_SHARPNESS * worth)
    )


@njit(cache=True, nogil=True)
def _blocks_of(starts: Integers, ends: Integers) -> tuple[Integers, Integers, Integers]:
    """Give the blocks that spans touch, and the spans as if only those blocks were stored."""
    blocks = np.empty(((ends - starts) // BLOCK + 2).sum(), np.int64)
    shifted, count = np.empty_like(starts), 0
    for content, start in enumerate(starts):
        first = start // BLOCK
        count -= count > 0 and blocks[count - 1] == first  # neighbours may share one
        shifted[content] = count * BLOCK + start % BLOCK
        for block in range(first, (ends[content] - 1) // BLOCK + 1):
            blocks[count] = block
            count += 1
    return blocks[:count], shifted, shifted + ends - starts


@njit(cache=True, nogil=True)
def _best_of_views(stored: Blocks, levels: Levels, blocks: Integers) -> Floats:
    """Give (blocks, 16): each stored row's best product with a row of the query."""
    best, ahead = np.empty((len(blocks), BLOCK), np.float32), 1 + _AHEAD // levels.values.shape[1]
    for place, block in enumerate(blocks):
        later = blocks[min(place + ahead, len(blocks) - 1)]
        for lane in range(BLOCK):
            best[place, lane] = _LOWEST
        for row in range(0, len(levels.values), HEIGHT):
            raise_by_stored(stored, levels, (block, row, later), best, place)
    return best


@njit(cache=True, nogil=True)
def _match_rows(
    stored: Blocks, levels: Levels, blocks: Integers, starts: Integers, ends: Integers, rows: int
) -> Floats:
    scores, best = np.empty(len(starts), np.float32), np.empty(len(levels.values), np.float32)
    ahead = 1 + _AHEAD // levels.values.shape[1]
    for content, start in enumerate(starts):
        best[:] = _LOWEST
        for place in range(start // BLOCK, (ends[content] - 1) // BLOCK + 1):
            later, first = blocks[min(place + ahead, len(blocks) - 1)], place * BLOCK
            for row in range(0, len(levels.values), HEIGHT):
                corner = blocks[place], row, later
                found = best_by_query(stored, levels, corner, start - first, ends[content] - first)
                for step in range(HEIGHT):
                    best[row + step] = max(best[row + step], found[step])
        scores[content] = best[:rows].mean()
    return scores


@njit(cache=True, nogil=True, fastmath=True)
def _pool_views(
    products: Floats, starts: Integers, ends: Integers, keep: float, sharpness: np.float32
) -> Floats:
    scores = np.empty(len(starts), np.float32)
    chosen = np.empty((ends - starts).max() + 1, np.float32)
    for content in range(len(starts)):
        start, end = np.uint64(starts[content]), np.uint64(ends[content])
        top = products[start]
        for view in range(start, end):
            top = max(top, products[view])
        scores[content] = top
        kept = int(keep * (ends[content] - starts[content]) + 0.5)
        if kept > 1:
            scores[content] = _weighted_mean(products[start:end], top, kept, sharpness, chosen)
    return scores


@njit(cache=True, fastmath=True)
def _weighted_mean(
    values: Floats, top: np.float32, kept: int, sharpness: np.float32, chosen: Floats
) -> float:
    """Average the `kept` best values. `chosen` is room for them."""
    # Bisection finds the cut without the mispredicted branches of a partial sort.
    low = cut = top
    for view in range(len(values)):
        low = min(low, values[view])
    for _ in range(_HALVINGS):
        middle, above = np.float32(0.5) * (low + cut), np.int32(0)
        for view in range(len(values)):
            above = np.int32(above + (values[view] > middle))
        low, cut = (middle, cut) if above > kept else (low, middle)
        if above == kept:
            break
    count = np.uint64(0)
    for view in range(len(values)):
        chosen[count] = values[view]
        count += np.uint64(values[view] > cut)
    weights = (kept - np.int64(count)) * np.exp(sharpness * (cut - top))  # those that tie
    total = weights * cut
    for place in range(count):
        weight = np.exp(sharpness * (chosen[place] - top))
        weights, total = weights + weight, total + weight * chosen[place]
    return total / weights
