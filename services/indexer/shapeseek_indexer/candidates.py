"""The first stage of a search, and the features that the second stage needs."""

import heapq
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from shapeseek.arrays import Floats
from shapeseek.errors import ConflictError, InvalidInputError
from shapeseek.v1.features_pb2 import Channel, Words
from shapeseek.v1.indexer_pb2 import (
    Candidates,
    FindCandidatesRequest,
    FindCandidatesResponse,
    GetFeaturesResponse,
    GetNodesResponse,
    Probe,
)
from shapeseek.v1.library_pb2 import Filter
from shapeseek.wire import pack_vectors, unpack_vectors
from shapeseek_indexer import postings
from shapeseek_indexer.deposits import damage_error
from shapeseek_indexer.entries import Entries
from shapeseek_indexer.filters import predicate
from shapeseek_indexer.generations import check_vocabulary
from shapeseek_indexer.library import Library
from shapeseek_indexer.packing import CHANNELS, KEYED_CHANNELS, unpack_keys

Scored: TypeAlias = list[tuple[str, float]]

# Asked for beyond the limit, so that a few dead contents and ties cost no second search.
_SPARE = 16
# A filter that passes fewer than one content in this many is handed to the vector store.
_NARROW = 4


@dataclass(frozen=True)
class _Search:
    """One call. `entries` is read without the lock, and only by looking up single keys."""

    library: Library
    space: str
    entries: Entries
    conditions: Filter
    allowed: Collection[str]
    limit: int


def find(library: Library, request: FindCandidatesRequest) -> FindCandidatesResponse:
    with library.view() as state:
        check_vocabulary(state, request.vocabulary or state.generation().vocabulary)
        entries, space = state.entries, state.header.space
        is_filtered = request.filter.ListFields()
        allowed = (
            entries.select(request.filter).contents if is_filtered else entries.names_by_content
        )
    search = _Search(library, space, entries, request.filter, allowed, request.limit)
    lists = [_answer(search, probe) if request.limit else [] for probe in request.probes]
    with library.view(refresh=False) as state:
        if state.header.space != space:
            raise ConflictError("the library was rebuilt during the search; try again")
    answers = [
        Candidates(contents=[each[0] for each in scored], scores=[each[1] for each in scored])
        for scored in lists
    ]
    return FindCandidatesResponse(lists=answers, contents=len(entries.names_by_content))


def get_features(
    library: Library, contents: Sequence[str], channels: Sequence["Channel.ValueType"]
) -> GetFeaturesResponse:
    with library.view() as state:
        encodings = {each: state.encodings_by_content.get(each) for each in contents}
    spaces = {content: deposit.space for content, deposit in encodings.items() if deposit}
    names = [name for channel, name in CHANNELS.items() if channel in channels or not channels]
    response = GetFeaturesResponse()
    for space in set(spaces.values()):
        wanted = [content for content in spaces if spaces[content] == space]
        for name in names:
            for content, data in library.stores.features.get(space, wanted, name).items():
                getattr(response.features[content], name).MergeFromString(data)
    for content in spaces:
        response.features.get_or_create(content)  # it is not gone, though it lacks these channels
    return response


def get_nodes(
    library: Library, contents: Sequence[str], channel: "Channel.ValueType"
) -> GetNodesResponse:
    if (name := CHANNELS.get(channel)) not in ("contour", "semantic"):
        raise InvalidInputError("only the contour and the semantic channel have nodes")
    features = get_features(library, contents, [channel]).features
    views = {each: getattr(features[each], name) for each in contents if each in features}
    nodes = {content: each.node for content, each in views.items() if each.HasField("node")}
    rows = [unpack_vectors(node) for node in nodes.values()]
    return GetNodesResponse(contents=nodes, nodes=pack_vectors(np.vstack(rows)) if rows else None)


def _answer(search: _Search, probe: Probe) -> Scored:
    kind = probe.WhichOneof("query")
    if kind == "text":
        return _by_text(search, probe.text)
    if kind == "words":
        return _by_words(search, probe.words)
    if kind == "keys" and CHANNELS.get(probe.channel) in KEYED_CHANNELS:
        keys = unpack_keys(probe.keys)
        queries = keys[:, None] if probe.any_key else keys[None]
        hits = [hit for each in queries for hit in _by_keys(search, CHANNELS[probe.channel], each)]
        return _in_order(list(dict(_in_order(hits)[::-1]).items()))[: search.limit]
    raise InvalidInputError("a probe needs text, words, or keys with the channel they belong to")


def _by_text(search: _Search, text: str) -> Scored:
    with search.library.view(refresh=False):
        matches = search.entries.matching(text)
    passes = predicate(search.conditions)
    matches.sort(key=lambda match: match[1])  # so that a content keeps its best entry's share
    shares = {entry.content: share for entry, share in matches if passes(entry)}
    return _in_order(list(shares.items()))[: search.limit]


def _by_keys(search: _Search, channel: str, query: Floats) -> Scored:
    size = search.entries.dimensions.get(channel)
    if not (size and search.allowed):
        return []
    if query.shape[1] != size:
        raise InvalidInputError(f"{channel} keys have {size} numbers here, not {query.shape[1]}")
    one_in = len(search.entries.names_by_content) / max(len(search.allowed), 1)
    only = search.allowed if one_in > _NARROW else None

    def fetch(count: int) -> Scored:
        hits = search.library.stores.vectors.search(search.space, channel, query, count, only)
        if not (hits or only) and search.entries.contents_by_channel[channel]:
            raise damage_error(f"its {channel} vectors")
        return hits

    return _best_allowed(search, fetch, search.limit if only else round(search.limit * one_in))


def _by_words(search: _Search, words: Words) -> Scored:
    scores = postings.score(search.library.stores.postings, search.space, postings.terms_of(words))
    voted = np.flatnonzero(scores > 0)

    def fetch(count: int) -> Scored:
        best = (
            voted[np.argpartition(-scores[voted], count)[:count]] if count < len(voted) else voted
        )
        best = best[np.argsort(-scores[best])]
        contents = [search.entries.content_by_serial.get(serial, "") for serial in best.tolist()]
        return list(zip(contents, scores[best].tolist(), strict=True))

    scored = _best_allowed(search, fetch, search.limit)
    if len(scored) < search.limit:
        with search.library.view(refresh=False):
            rest = search.entries.contents_by_channel.get("words", set()).difference(dict(scored))
        allowed = (content for content in rest if content in search.allowed)
        scored += [(each, 0.0) for each in heapq.nsmallest(search.limit - len(scored), allowed)]
    return scored


def _best_allowed(search: _Search, fetch: Callable[[int], Scored], count: int) -> Scored:
    """Fetch ever more of a ranking until the cut falls among allowed contents and not in a tie.

    That makes the list the same whichever way a store breaks ties, and whatever is dead in it.
    """
    count += _SPARE
    while True:
        hits = fetch(count)
        best = _in_order([hit for hit in hits if hit[0] in search.allowed])[: search.limit]
        if len(hits) < count or (len(best) == search.limit and best[-1][1] > hits[-1][1]):
            return best
        count *= 4


def _in_order(scored: Scored) -> Scored:
    return sorted(scored, key=lambda hit: (-hit[1], hit[0]))
