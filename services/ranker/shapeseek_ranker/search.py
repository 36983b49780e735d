"""Answers a search: clues, candidates, ranking, hits."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.errors import ConflictError
from shapeseek.parameters.words import Merging
from shapeseek.presets import Channel
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2, indexer_pb2_grpc, ranker_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.candidates import find_candidates
from shapeseek_ranker.clues import ClueSource, check_request
from shapeseek_ranker.models import ModelCache
from shapeseek_ranker.ranking import Question, Ranking, rank
from shapeseek_ranker.settings import SETTINGS, Reranking

DEFAULT_TOP = 10
# Models beyond the candidates have no score of their own, so each gets this much less than the last.
_TAIL_STEP = 0.001

_RERANKINGS: dict[int, Reranking] = {
    ranker_pb2.RERANKING_EMR: "emr",
    ranker_pb2.RERANKING_MANIFOLD: "manifold",
    ranker_pb2.RERANKING_NONE: "none",
}
_MERGINGS: dict[int, Merging] = {
    ranker_pb2.MERGING_SUM: "sum",
    ranker_pb2.MERGING_FIRST: "first",
    ranker_pb2.MERGING_SECOND: "second",
}


class Searcher:
    def __init__(
        self,
        encoder: encoder_pb2_grpc.EncoderServiceStub,
        indexer: indexer_pb2_grpc.IndexerServiceStub,
    ) -> None:
        self._encoder = encoder
        self._indexer = indexer
        self._vocabularies = Artifacts(indexer, Vocabulary.from_artifact)
        self._models = ModelCache(indexer)

    def search(
        self, request: ranker_pb2.SearchRequest, channels: Sequence[Channel] = ()
    ) -> list[ranker_pb2.Hit]:
        check_request(request)
        try:
            return self._search(request, channels)
        except ConflictError:  # the library was rebuilt just now
            return self._search(request, channels)

    def _search(
        self, request: ranker_pb2.SearchRequest, channels: Sequence[Channel]
    ) -> list[ranker_pb2.Hit]:
        generation = current_generation(self._indexer)
        vocabulary = self._vocabularies[generation.vocabulary]
        settings = SETTINGS[vocabulary.preset.name]
        settings = replace(
            settings, reranking=_RERANKINGS.get(request.reranking, settings.reranking)
        )
        source = ClueSource(self._encoder, self._indexer, generation.vocabulary, vocabulary.preset)
        clues = source.of_request(request, channels)
        top = request.top or DEFAULT_TOP
        first = find_candidates(
            self._indexer,
            generation.vocabulary,
            clues,
            text=request.text.strip(),
            only=request.filter,
            limit=max(top + 1, settings.candidates),
        )
        needed = {*settings.graph, *(channel for clue in clues for channel in clue.channels)}
        candidates = self._models.fetch(
            first.contents[: settings.candidates], tuple(sorted(needed)), vocabulary
        )
        if not candidates:
            return []
        question = Question(
            clues=clues,
            lean=request.lean,
            merging=_MERGINGS.get(request.merging, "bayes"),
            name_scores=first.name_scores,
        )
        ranking = rank(question, candidates, vocabulary, settings)
        return self._hits(request, ranking, list(candidates), first.contents[settings.candidates :])

    def _hits(
        self,
        request: ranker_pb2.SearchRequest,
        ranking: Ranking,
        ranked: list[str],
        tail: list[str],
    ) -> list[ranker_pb2.Hit]:
        top = request.top or DEFAULT_TOP
        scores = np.append(
            ranking.scores, ranking.scores.min() - _TAIL_STEP * np.arange(1, len(tail) + 1)
        )
        contents = ranked + tail
        rows = {
            contents[row]: row for row in np.argsort(-scores, kind="stable")[: top + 1].tolist()
        }
        entries = self._indexer.ResolveContents(
            indexer_pb2.ResolveContentsRequest(contents=rows, filter=request.filter)
        ).entries
        hits = []
        for entry in [entry for entry in entries if entry.name != request.like][:top]:
            row = rows[entry.content]
            hit = ranker_pb2.Hit(entry=entry, score=scores[row])
            if row < len(ranked):
                hit.evidence.update({name: term[row] for name, term in ranking.terms.items()})
                if view := ranking.matched_view(row):
                    hit.view.CopyFrom(view)
            hits.append(hit)
        return hits
