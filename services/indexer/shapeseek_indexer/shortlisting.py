"""Picks the contents that may be the best, from their keys at four bits a number.

Contour vectors have their principal components first, so the heads of their keys rule out most
contents. The rest are scored by their whole keys.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from shapeseek.arrays import Floats, Integers
from shapeseek_indexer.alignment import Query, Spans, align
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.tiles import HEIGHT, Blocks

# The numbers in a key's head.
HEAD = 64
# A first pass hands on this many contents for each one that is wanted; the heads, at least so many.
_FINALISTS_EACH = 3
_LEAST_FINALISTS = 4096


class CoarseKeys(NamedTuple):
    """The keys of N contents, or their heads."""

    blocks: Blocks
    spans: Spans

    def scores(self, query: Query, places: Integers | slice = np.s_[:]) -> Floats:
        # A key stands for many views, so the best one is all that is kept.
        keep = None if query.keep is None else 0
        return align(Query(query.rows, keep), self.blocks, self.spans.at(places))


def shortlist(
    keys: CoarseKeys,
    query: Query,
    count: int,
    *,
    heads: CoarseKeys | None = None,
    addend: Callable[[Integers], Floats] | None = None,
) -> Integers:
    """Give the places, ascending, of the `count` contents that seem best for a query.

    `addend` gives what to add to the scores at some places. It is asked about the finalists only.
    """
    places: Integers = np.arange(len(keys.spans.starts))
    finalists = max(_LEAST_FINALISTS, _FINALISTS_EACH * count)
    if heads and len(places) > 1.25 * finalists:
        # A query's first rows are its most telling.
        first = query.rows[:HEIGHT]
        places = best_places(heads.scores(Query(first[:, :HEAD], query.keep)), finalists)
        scores = keys.scores(query if query.keep is None else Query(first, 0), places)
    else:
        scores = keys.scores(query)
    if addend:
        best = best_places(scores, _FINALISTS_EACH * count)
        places, scores = places[best], scores[best] + addend(places[best])
    return places[best_places(scores, count)]
