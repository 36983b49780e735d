"""The first stage of a search."""

import math
from collections.abc import Callable
from functools import partial
from itertools import compress

import numpy as np

from shapeseek.arrays import Integers
from shapeseek.errors import ConflictError, InvalidInputError
from shapeseek.telemetry import stage
from shapeseek.v1.features_pb2 import Words
from shapeseek.v1.indexer_pb2 import (
    Candidates,
    FindCandidatesRequest,
    FindCandidatesResponse,
    Probe,
)
from shapeseek.v1.library_pb2 import Filter
from shapeseek_indexer import postings
from shapeseek_indexer.alignment import Query
from shapeseek_indexer.blending import Blend, node_products
from shapeseek_indexer.deposits import damage_error
from shapeseek_indexer.filters import predicate
from shapeseek_indexer.generations import check_vocabulary
from shapeseek_indexer.packing import CHANNELS, KEYED_CHANNELS, unpack_keys
from shapeseek_indexer.scope import Scope
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.shortlisting import shortlist
from shapeseek_indexer.views import VIEWED_CHANNELS, Views, check_size, view_query

type Scored = list[tuple[str, float]]

# Up to this many contents, the vector store scores them all.
EXACT_UP_TO = 2_048
# Of more, it scores this many. The number is fixed, so that a shorter list is a prefix.
SHORTLIST = 640
# At least this many contents have their views aligned for a list.
LEAST_ALIGNED = 512
# Beyond that, so many for each place that matters, times the root of the number of contents.
_ALIGNED_FOR_SKETCH = 1 / 25
_ALIGNED_FOR_OTHERS = 1 / 125
# This bounds what a search reads from the store where views do not fit in memory.
_MOST_ALIGNED = 8_192
# Asked for beyond the limit, so that a few dead contents and ties cost no second search.
_SPARE = 16
# Contents that are fewer than one in this many are named to the vector store.
_NARROW = 3


def find(views: Views, request: FindCandidatesRequest) -> FindCandidatesResponse:
    predicate(request.filter)  # refuses a malformed one, whatever the probes are
    with views.library.view() as state:
        check_vocabulary(state, request.vocabulary or state.generation().vocabulary)
        scope = Scope.of(views, state, request.filter, request.limit)
    lists = [_answer(scope, each) if request.limit else Candidates() for each in request.probes]
    with views.library.view(refresh=False) as state:
        if state.header.space != scope.space:
            raise ConflictError("the library was rebuilt during the search; try again")
    return FindCandidatesResponse(lists=lists, contents=len(scope.entries.names_by_content))


def warm_up(views: Views) -> None:
    """Load the outlines that searches read and the loops that read them, and start on the views."""
    with views.library.view() as state:
        scope = Scope.of(views, state, Filter(), 1)
        sizes = {name: state.entries.dimensions.get(name) for name in VIEWED_CHANNELS}
    for channel, size in sizes.items():
        if size:
            rows = np.eye(1, size, dtype=np.float32)
            _by_keys(scope, channel, Query(rows, 0))
            for keep in (0, None):
                _by_views(scope, channel, Query(rows, 0), Query(rows, keep), depth=0)


def aligned_for(channel: str, query: Query, depth: int, contents: int) -> int:
    """The more contents there are, the more of them their keys cannot tell apart.

    That is worst for a sketch's contours, which fit one view, where a key stands for ten.
    """
    is_sketch = channel == "contour" and query.keep is not None
    each = math.sqrt(contents) * (_ALIGNED_FOR_SKETCH if is_sketch else _ALIGNED_FOR_OTHERS)
    return max(LEAST_ALIGNED, depth, min(round(depth * each), _MOST_ALIGNED))


def _answer(scope: Scope, probe: Probe) -> Candidates:
    kind = probe.WhichOneof("query")
    if kind == "text":
        return _listed(_by_text(scope, probe.text))
    if kind == "words":
        return _listed(_by_words(scope, probe.words))
    if kind != "keys" or (channel := CHANNELS.get(probe.channel, "")) not in KEYED_CHANNELS:
        raise InvalidInputError(
            "a probe needs text, words, or keys with the channel they belong to"
        )
    keys = Query(unpack_keys(probe.keys), 0 if probe.any_key else None)
    if not probe.HasField("views"):
        return _listed(_by_keys(scope, channel, keys))
    blend = Blend.from_message(scope, probe.blend) if probe.HasField("blend") else None
    return _by_views(scope, channel, keys, view_query(channel, probe.views), probe.depth, blend)


def _by_text(scope: Scope, text: str) -> Scored:
    with scope.library.view(refresh=False):
        matches = scope.entries.matching(text)
    passes = predicate(scope.conditions)
    matches.sort(key=lambda match: match[1])  # so that a content keeps its best entry's share
    shares = {row.content: share for row, share in matches if passes(row)}
    return _in_order(list(shares.items()))[: scope.limit]


def _by_words(scope: Scope, words: Words) -> Scored:
    terms, store = postings.terms_of(words), scope.library.stores.postings
    with scope.library.view(refresh=False):
        serials = scope.allowed("words")
    with stage("indexer.words"):
        scores = postings.score(store, scope.space, terms, scope.serials)[serials]
    best = best_places(scores, scope.limit)
    scored = zip(scope.entries.ids.at(serials[best]), scores[best].tolist(), strict=True)
    return _in_order([hit for hit in scored if hit[0]])


def _by_keys(scope: Scope, channel: str, keys: Query) -> Scored:
    serials, places = _shortlist(
        scope, channel, keys, lambda n: n if n <= EXACT_UP_TO else SHORTLIST
    )
    scored = _exactly(scope, channel, keys, serials[places], scope.limit)
    return scored + _rest(scope, channel, keys, serials, places, len(scored))


def _by_views(
    scope: Scope, channel: str, keys: Query, query: Query, depth: int, blend: Blend | None = None
) -> Candidates:
    check_size(scope.entries, channel, keys)
    size = partial(aligned_for, channel, query, depth)
    serials, places = _shortlist(scope, channel, query, size, blend)
    chosen = serials[places]
    scores = scope.views.align(channel, query, chosen, space=scope.space)
    if np.isnan(scores).all() and any(scope.entries.ids.at(chosen)):
        raise damage_error(f"its {channel} views")
    if blend:
        added = blend.fits(chosen)
        scores = blend.scores(scores, node_products(scope, channel, chosen, keys.rows[0]), added)
    best = np.argsort(-scores, kind="stable")[: scope.limit]
    contents = scope.entries.ids.at(chosen[best])
    is_shown = np.fromiter(map(bool, contents), bool) & ~np.isnan(scores[best])
    best = best[is_shown]
    answer = Candidates(
        contents=compress(contents, is_shown.tolist()),
        scores=scores[best].tolist(),
        blended_fits=added[best].tolist() if blend else (),
    )
    answer.MergeFrom(_listed(_rest(scope, channel, keys, serials, places, len(best))))
    return answer


def _shortlist(
    scope: Scope, channel: str, query: Query, size: Callable[[int], int], blend: Blend | None = None
) -> tuple[Integers, Integers]:
    """Give the allowed serials, and the places of the most promising, `size` of their number."""
    check_size(scope.entries, channel, query)
    with scope.library.view(refresh=False):
        serials = scope.allowed(channel)
        if (count := size(len(serials))) >= len(serials):
            return serials, np.arange(len(serials))
        coarse = partial(scope.entries.coarse_keys, channel, serials)
        keys, heads = coarse(), coarse(heads=True) if channel == "contour" else None
    addend = (lambda places: blend.rough_addend(serials[places])) if blend else None
    with stage("indexer.shortlist"):
        return serials, shortlist(keys, query, count, heads=heads, addend=addend)


def _rest(
    scope: Scope, channel: str, keys: Query, serials: Integers, places: Integers, found: int
) -> Scored:
    """Go on with a list that is longer than its shortlist."""
    if scope.limit <= len(places):
        return []
    return _exactly(scope, channel, keys, np.delete(serials, places), scope.limit - found)


def _exactly(scope: Scope, channel: str, keys: Query, serials: Integers, limit: int) -> Scored:
    """Give the best of some contents by the vector store's score.

    This fetches ever more until the cut falls among those contents and not in a tie. That makes
    the list the same whichever way the store breaks ties, and whatever else it holds.
    """
    allowed = set(scope.entries.ids.at(serials)) - {""}
    if not allowed:
        return []
    query = np.expand_dims(keys.rows, 0 if keys.keep is None else 1)
    one_in = max(1, scope.stored / len(allowed))
    only = allowed if one_in > _NARROW else None
    count = (limit if only else round(limit * one_in)) + _SPARE
    while True:
        with stage("indexer.keys"):
            hits = scope.library.stores.vectors.search(scope.space, channel, query, count, only)
        if not hits and any(each in scope.entries.names_by_content for each in allowed):
            raise damage_error(f"its {channel} vectors")
        best = _in_order([hit for hit in hits if hit[0] in allowed])[:limit]
        if len(hits) < count or (len(best) == limit and best[-1][1] > hits[-1][1]):
            return best
        count *= 4


def _in_order(scored: Scored) -> Scored:
    return sorted(scored, key=lambda hit: (-hit[1], hit[0]))


def _listed(scored: Scored) -> Candidates:
    return Candidates(contents=[hit[0] for hit in scored], scores=[hit[1] for hit in scored])
