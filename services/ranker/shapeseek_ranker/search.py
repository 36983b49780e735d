"""Answers a search: clues, candidates, ranking, hits."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace

from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.errors import ConflictError
from shapeseek.parameters.words import Merging
from shapeseek.telemetry import stage
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2_grpc, library_pb2, ranker_pb2
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.candidates import FirstStage, find_candidates
from shapeseek_ranker.classes import Classes
from shapeseek_ranker.clues import Clue, ClueSource, check_request
from shapeseek_ranker.hits import add_views, contents_needed, make_hits
from shapeseek_ranker.models import ModelSource
from shapeseek_ranker.ranking import Question, rank
from shapeseek_ranker.settings import SETTINGS, Reranking, Settings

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
    """`at_once` limits how many searches are past their encoding. The others wait."""

    def __init__(
        self,
        encoder: encoder_pb2_grpc.EncoderServiceStub,
        indexer: indexer_pb2_grpc.IndexerServiceStub,
        *,
        at_once: int | None,
    ) -> None:
        self._turns = threading.Semaphore(at_once) if at_once else nullcontext()
        self._encoder = encoder
        self._indexer = indexer
        self._vocabularies = Artifacts(indexer, Vocabulary.from_artifact)
        self._classes = Artifacts(indexer, Classes.from_artifact)
        self._models = ModelSource(indexer)

    def search(
        self, request: ranker_pb2.SearchRequest, *, contours_only: bool = False
    ) -> list[ranker_pb2.Hit]:
        check_request(request)
        try:
            return self._search(request, contours_only)
        except ConflictError:  # the library was rebuilt just now
            return self._search(request, contours_only)

    def stream(
        self, request: ranker_pb2.SearchRequest
    ) -> Iterator[ranker_pb2.StreamSearchResponse]:
        """Answer a lone sketch by its contours first, where the final answer takes longer."""
        preset = self.clue_source(current_generation(self._indexer)).preset
        if preset.semantic and request.HasField("sketch") and not request.text.strip():
            yield ranker_pb2.StreamSearchResponse(hits=self.search(request, contours_only=True))
        yield ranker_pb2.StreamSearchResponse(hits=self.search(request), final=True)

    def clue_source(self, generation: library_pb2.Generation) -> ClueSource:
        preset = self._vocabularies[generation.vocabulary].preset
        return ClueSource(self._encoder, self._indexer, generation.vocabulary, preset)

    def _search(
        self, request: ranker_pb2.SearchRequest, contours_only: bool
    ) -> list[ranker_pb2.Hit]:
        generation = current_generation(self._indexer)
        source = self.clue_source(generation)
        settings = SETTINGS["classic" if contours_only else source.preset.name]
        if request.reranking in _RERANKINGS:
            settings = replace(settings, reranking=_RERANKINGS[request.reranking])
        clues = source.of_request(request, ["contour"] if contours_only else [])
        with self._turns:
            return self._answer(request, clues, source, generation, settings)

    def _answer(
        self,
        request: ranker_pb2.SearchRequest,
        clues: Sequence[Clue],
        source: ClueSource,
        generation: library_pb2.Generation,
        settings: Settings,
    ) -> list[ranker_pb2.Hit]:
        vocabulary = self._vocabularies[generation.vocabulary]
        good, bad = ([source.content_of(n) for n in names] for names in (request.good, request.bad))
        belief = self._classes[generation.classes].believe(clues) if generation.classes else None
        with stage("ranker.first_stage"):
            first = find_candidates(
                self._indexer,
                generation.vocabulary,
                clues,
                leads=[*source.of_contents(good[:3]), *([belief.lead()] if belief else [])],
                text=request.text.strip(),
                only=request.filter,
                limit=max(contents_needed(request), settings.candidates),
                lean=request.lean,
                settings=settings,
            )
        question = Question(
            clues=clues,
            lean=request.lean,
            merging=_MERGINGS.get(request.merging, "bayes"),
            contour_fits=first.contour_fits,
            name_scores=first.name_scores,
            marks=dict.fromkeys(good, 1.0) | dict.fromkeys(bad, -1.0),
            belief=belief,
        )
        return self._second_stage(request, question, first, vocabulary, settings)

    def _second_stage(
        self,
        request: ranker_pb2.SearchRequest,
        question: Question,
        first: FirstStage,
        vocabulary: Vocabulary,
        settings: Settings,
    ) -> list[ranker_pb2.Hit]:
        if not first.contents:
            return []
        head = dict.fromkeys([*first.contents[: settings.candidates], *question.marks])
        tail = [each for each in first.contents[settings.candidates :] if each not in head]
        voters = settings.voters(first.library_size)
        with stage("ranker.fetch"):
            candidates = self._models.candidates(
                list(head), question.channels, vocabulary, voters=voters
            )
        with stage("ranker.rank"):
            ranking = rank(question, candidates, vocabulary, settings)
        with stage("ranker.hits"):
            hits = make_hits(self._indexer, request, ranking, tail)
            add_views(hits, question.clues, self._models.views)
        return hits
