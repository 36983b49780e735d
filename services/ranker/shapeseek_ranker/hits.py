"""Turns a ranking of contents into hits, which are named entries."""

from collections.abc import Sequence

import numpy as np

from shapeseek.v1 import indexer_pb2, indexer_pb2_grpc, ranker_pb2
from shapeseek_ranker.ranking import Ranking

_DEFAULT_TOP = 10
# A model beyond the candidates has no score of its own, and gets this much less than the last.
_TAIL_STEP = 0.001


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
    contents = [*ranking.candidates, *tail]
    scores = ranking.scores
    scores = np.append(scores, scores.min() - _TAIL_STEP * np.arange(1, len(tail) + 1))
    rows = {contents[row]: row for row in np.argsort(-scores, kind="stable")[:needed].tolist()}
    resolve = indexer_pb2.ResolveContentsRequest(contents=rows, filter=request.filter)
    entries = [e for e in indexer.ResolveContents(resolve).entries if e.name != request.like]
    hits = []
    for entry in entries[: request.top or _DEFAULT_TOP]:
        row = rows[entry.content]
        hit = ranker_pb2.Hit(entry=entry, score=scores[row])
        if entry.content in ranking.candidates:
            hit.evidence.update({name: term[row] for name, term in ranking.terms.items()})
            if view := ranking.matched_view(entry.content, row):
                hit.view.CopyFrom(view)
        hits.append(hit)
    return hits
