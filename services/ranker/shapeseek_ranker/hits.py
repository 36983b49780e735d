"""Turns a ranking of contents into hits, which are named entries."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from shapeseek.presets import Channel
from shapeseek.v1 import indexer_pb2, indexer_pb2_grpc, library_pb2, ranker_pb2
from shapeseek_ranker.alignment import best_views
from shapeseek_ranker.clues import Clue
from shapeseek_ranker.models import Viewed
from shapeseek_ranker.ranking import Ranking

type FetchViews = Callable[[Sequence[str], Channel], Mapping[str, Viewed]]

_DEFAULT_TOP = 10
# A model beyond the candidates has no score of its own, and gets this much less than the last.
_TAIL_STEP = 0.001
# Contours come first: they have the most views.
_VIEWED_CHANNELS: tuple[Channel, ...] = ("contour", "semantic")


def contents_needed(request: ranker_pb2.SearchRequest) -> int:
    """More than the hits: `like` is left out, and a filter may leave out what was marked good."""
    return (request.top or _DEFAULT_TOP) + 1 + len(request.good)


def make_hits(
    indexer: indexer_pb2_grpc.IndexerServiceStub,
    request: ranker_pb2.SearchRequest,
    ranking: Ranking,
    tail: Sequence[str],
) -> list[ranker_pb2.Hit]:
    """Give the best hits. `tail` is the contents beyond the candidates, in first-stage order."""
    needed = contents_needed(request)
    contents = [*ranking.contents, *tail]
    scores = ranking.scores
    scores = np.append(scores, scores.min() - _TAIL_STEP * np.arange(1, len(tail) + 1))
    rows = {contents[row]: row for row in np.argsort(-scores, kind="stable")[:needed].tolist()}
    resolve = indexer_pb2.ResolveContentsRequest(contents=rows, filter=request.filter)
    entries = [e for e in indexer.ResolveContents(resolve).entries if e.name != request.like]
    hits = []
    for entry in entries[: request.top or _DEFAULT_TOP]:
        row = rows[entry.content]
        hit = ranker_pb2.Hit(entry=entry, score=scores[row])
        if row < len(ranking.contents):
            hit.evidence.update({name: term[row] for name, term in ranking.terms.items()})
        hits.append(hit)
    return hits


def add_views(hits: Sequence[ranker_pb2.Hit], clues: Sequence[Clue], fetch: FetchViews) -> None:
    """Give each hit that was a candidate the view that fits the query best."""
    hits = [hit for hit in hits if hit.evidence]
    for channel in _VIEWED_CHANNELS:
        query = next((getattr(c.features, channel) for c in clues if channel in c.channels), None)
        if query is None:
            continue
        models = fetch([hit.entry.content for hit in hits], channel)
        rows = best_views(query, [model.views for model in models.values()])
        views: dict[str, library_pb2.View | None] = {
            content: model.view(row)
            for (content, model), row in zip(models.items(), rows, strict=True)
        }
        for hit in hits:
            if view := views.get(hit.entry.content):
                hit.view.CopyFrom(view)
        hits = [hit for hit in hits if not hit.HasField("view")]
