"""Picks the contents that may be the best, from their keys at four bits a number.

Contour vectors have their principal components first, so the heads of their keys rule out most
contents. The rest are scored by their whole keys.
"""

import numpy as np

from shapeseek.arrays import Integers
from shapeseek_indexer.alignment import Query, Spans, align
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.tiles import HEIGHT, Blocks

# The numbers in a key's head.
_HEAD = 64
# The heads pass on this many contents for each one that is wanted, and at least so many.
_FINALISTS_EACH = 3
_LEAST_FINALISTS = 4096


def shortlist(keys: Blocks, spans: Spans, query: Query, count: int, *, by_heads: bool) -> Integers:
    """Give the places in `spans`, ascending, of the `count` contents that seem best for a query."""
    # A key stands for many views, so the best one is all that is kept.
    query = Query(query.rows, None if query.keep is None else 0)
    places: Integers = np.arange(len(spans.starts))
    finalists = max(_LEAST_FINALISTS, _FINALISTS_EACH * count)
    if by_heads and len(places) > 1.25 * finalists:
        # A query's first rows are its most telling.
        head = Query(query.rows[:HEIGHT, :_HEAD], query.keep)
        places = best_places(align(head, keys, spans), finalists)
    return places[best_places(align(query, keys, spans.at(places)), count)]
