"""The first stage of a search."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeAlias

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
from shapeseek_indexer.deposits import damage_error
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.filters import predicate
from shapeseek_indexer.generations import check_vocabulary
from shapeseek_indexer.library import Library
from shapeseek_indexer.packing import CHANNELS, KEYED_CHANNELS, unpack_keys
from shapeseek_indexer.serials import best_places
from shapeseek_indexer.shortlisting import shortlist
from shapeseek_indexer.state import State
from shapeseek_indexer.views import VIEWED_CHANNELS, Views, check_size, view_query

Scored: TypeAlias = list[tuple[str, float]]

# Up to this many contents, the vector store scores them all.
EXACT_UP_TO = 2_048
# Of more, it scores this many. The number is fixed, so that a shorter list is a prefix.
SHORTLIST = 640
# At least this many contents have their views aligned for a list.
LEAST_ALIGNED = 512
# Asked for beyond the limit, so that a few dead contents and ties cost no second search.
_SPARE = 16
# Contents that are fewer than one in this many are named to the vector store.
_NARROW = 3


@dataclass(frozen=True)
class _Search:
    """One call. Outside the library's lock, only single keys of `entries` are looked up."""

    library: Library
    views: Views
    space: str
    entries: Entries
    conditions: Filter
    serials: int
    # The contents that the vector store may hold, with those that are removed but not yet erased.
    stored: int
    limit: int

    @classmethod
    def of(cls, views: Views, state: State, conditions: Filter, limit: int) -> Self:
        space, serials = state.header.space, state.header.next_serial
        stored = len(state.spaces_by_content)
        return cls(views.library, views, space, state.entries, conditions, serials, stored, limit)

    def allowed(self, channel: str) -> Integers:
        """Give the serials that have the channel and pass the filter. This needs the lock."""
        mask = self.entries.serials_by_channel[channel].mask(self.serials)
        if self.conditions.ListFields():
            mask = mask & self.entries.select(self.conditions).serials.mask(self.serials)
        return np.flatnonzero(mask)

    def contents(self, serials: Integers) -> list[str]:
        """Give the content of each serial, or "" for one that has just been removed."""
        content_by_serial = self.entries.content_by_serial
        return [content_by_serial.get(serial, "") for serial in serials.tolist()]


def find(views: Views, request: FindCandidatesRequest) -> FindCandidatesResponse:
    predicate(request.filter)  # refuses a malformed one, whatever the probes are
    with views.library.view() as state:
        check_vocabulary(state, request.vocabulary or state.generation().vocabulary)
        search = _Search.of(views, state, request.filter, request.limit)
    lists = [_answer(search, probe) if request.limit else [] for probe in request.probes]
    with views.library.view(refresh=False) as state:
        if state.header.space != search.space:
            raise ConflictError("the library was rebuilt during the search; try again")
    answers = [
        Candidates(contents=[each[0] for each in scored], scores=[each[1] for each in scored])
        for scored in lists
    ]
    return FindCandidatesResponse(lists=answers, contents=len(search.entries.names_by_content))


def warm_up(views: Views) -> None:
    """Load the outlines that searches read and the loops that read them, and start on the views."""
    with views.library.view() as state:
        search = _Search.of(views, state, Filter(), 1)
        sizes = {name: state.entries.dimensions.get(name) for name in VIEWED_CHANNELS}
    for channel, size in sizes.items():
        if size:
            rows = np.eye(1, size, dtype=np.float32)
            _by_keys(search, channel, Query(rows, 0))
            for keep in (0, None):
                _by_views(search, channel, Query(rows, 0), Query(rows, keep), depth=0)


def aligned_for(depth: int, contents: int) -> int:
    """The more contents there are, the more of them their keys cannot tell apart."""
    return max(LEAST_ALIGNED, round(depth * (1 + math.sqrt(contents) / 35)))


def _answer(search: _Search, probe: Probe) -> Scored:
    kind = probe.WhichOneof("query")
    if kind == "text":
        return _by_text(search, probe.text)
    if kind == "words":
        return _by_words(search, probe.words)
    if kind != "keys" or (channel := CHANNELS.get(probe.channel, "")) not in KEYED_CHANNELS:
        raise InvalidInputError(
            "a probe needs text, words, or keys with the channel they belong to"
        )
    keys = Query(unpack_keys(probe.keys), 0 if probe.any_key else None)
    if probe.HasField("views"):
        return _by_views(search, channel, keys, view_query(channel, probe.views), probe.depth)
    return _by_keys(search, channel, keys)


def _by_text(search: _Search, text: str) -> Scored:
    with search.library.view(refresh=False):
        matches = search.entries.matching(text)
    passes = predicate(search.conditions)
    matches.sort(key=lambda match: match[1])  # so that a content keeps its best entry's share
    shares = {row.content: share for row, share in matches if passes(row)}
    return _in_order(list(shares.items()))[: search.limit]


def _by_words(search: _Search, words: Words) -> Scored:
    terms, store = postings.terms_of(words), search.library.stores.postings
    with search.library.view(refresh=False):
        serials = search.allowed("words")
    with stage("indexer.words"):
        scores = postings.score(store, search.space, terms, search.serials)[serials]
    best = best_places(scores, search.limit)
    scored = zip(search.contents(serials[best]), scores[best].tolist(), strict=True)
    return _in_order([hit for hit in scored if hit[0]])


def _by_keys(search: _Search, channel: str, keys: Query) -> Scored:
    serials, places = _shortlist(
        search, channel, keys, lambda n: n if n <= EXACT_UP_TO else SHORTLIST
    )
    scored = _exactly(search, channel, keys, serials[places], search.limit)
    return scored + _rest(search, channel, keys, serials, places, len(scored))


def _by_views(search: _Search, channel: str, keys: Query, query: Query, depth: int) -> Scored:
    check_size(search.entries, channel, keys)
    serials, places = _shortlist(search, channel, query, partial(aligned_for, depth))
    scores = search.views.align(channel, query, serials[places], space=search.space)
    best = np.argsort(-scores, kind="stable")[: search.limit]
    best = best[~np.isnan(scores[best])]
    if not len(best) and any(search.contents(serials[places])):
        raise damage_error(f"its {channel} views")
    hits = zip(search.contents(serials[places[best]]), scores[best].tolist(), strict=True)
    scored = [hit for hit in hits if hit[0]]
    return scored + _rest(search, channel, keys, serials, places, len(scored))


def _shortlist(
    search: _Search, channel: str, query: Query, size: Callable[[int], int]
) -> tuple[Integers, Integers]:
    """Give the allowed serials, and the places of the most promising, `size` of their number."""
    check_size(search.entries, channel, query)
    with search.library.view(refresh=False):
        serials = search.allowed(channel)
        if (count := size(len(serials))) >= len(serials):
            return serials, np.arange(len(serials))
        coarse = search.entries.coarse_keys(channel, serials)
    with stage("indexer.shortlist"):
        return serials, shortlist(*coarse, query, count, by_heads=channel == "contour")


def _rest(
    search: _Search, channel: str, keys: Query, serials: Integers, places: Integers, found: int
) -> Scored:
    """Go on with a list that is longer than its shortlist."""
    if search.limit <= len(places):
        return []
    return _exactly(search, channel, keys, np.delete(serials, places), search.limit - found)


def _exactly(search: _Search, channel: str, keys: Query, serials: Integers, limit: int) -> Scored:
    """Give the best of some contents by the vector store's score.

    This fetches ever more until the cut falls among those contents and not in a tie. That makes
    the list the same whichever way the store breaks ties, and whatever else it holds.
    """
    allowed = set(search.contents(serials)) - {""}
    if not allowed:
        return []
    query = np.expand_dims(keys.rows, 0 if keys.keep is None else 1)
    one_in = max(1, search.stored / len(allowed))
    only = allowed if one_in > _NARROW else None
    count = (limit if only else round(limit * one_in)) + _SPARE
    while True:
        with stage("indexer.keys"):
            hits = search.library.stores.vectors.search(search.space, channel, query, count, only)
        if not hits and any(each in search.entries.names_by_content for each in allowed):
            raise damage_error(f"its {channel} vectors")
        best = _in_order([hit for hit in hits if hit[0] in allowed])[:limit]
        if len(hits) < count or (len(best) == limit and best[-1][1] > hits[-1][1]):
            return best
        count *= 4


def _in_order(scored: Scored) -> Scored:
    return sorted(scored, key=lambda hit: (-hit[1], hit[0]))
