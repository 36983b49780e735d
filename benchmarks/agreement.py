"""How much of a sketch search's top 10 is what it would be with every model a candidate.

    python -m benchmarks.agreement SKETCHES_CSV FOLDER

The reference skips the first stage, and aligns the views of every model with the sketch. EMR is a
dense graph, which cannot hold them all, so there are two comparisons: with EMR off on both sides,
and with EMR over the reference's best, as many as a search has candidates.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.scale import sample_sketches
from benchmarks.synthetic import opened
from deploy.load.servers import one_process
from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.rpc.channels import open_channel
from shapeseek.v1 import ranker_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.library_pb2 import File
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub
from shapeseek.vocabulary import Vocabulary
from shapeseek_indexer.batches import batches
from shapeseek_ranker.clues import Clue, ClueSource
from shapeseek_ranker.evidence import gather
from shapeseek_ranker.fusion import fuse
from shapeseek_ranker.models import Candidates, ModelSource
from shapeseek_ranker.ranking import Question, rank
from shapeseek_ranker.settings import SETTINGS, Reranking

_TOP = 10
_BATCH = 5_000
_RERANKINGS: dict[Reranking, "ranker_pb2.Reranking.ValueType"] = {
    "none": ranker_pb2.RERANKING_NONE,
    "emr": ranker_pb2.RERANKING_EMR,
}


class Reference:
    """The second stage over all the models of a library."""

    def __init__(self, models: ModelSource, vocabulary: Vocabulary, contents: list[str]) -> None:
        self._models, self._vocabulary, self._contents = models, vocabulary, contents
        self._settings = SETTINGS[vocabulary.preset.name]

    def best(self, clues: Sequence[Clue]) -> list[list[str]]:
        """Give, for each clue, the contents whose views fit it best."""
        pieces = [[] for _ in clues]
        for contents in batches(self._contents, _BATCH):
            candidates = self._aligned(contents, clues[0])
            for clue, found in zip(clues, pieces, strict=True):
                found.append(self._gather(clue, candidates))
        return [self._best_of(each) for each in pieces]

    def top(self, clue: Clue, contents: Sequence[str], reranking: Reranking) -> set[str]:
        settings = replace(self._settings, reranking=reranking)
        candidates = self._aligned(contents, clue)
        scores = rank(Question(clues=[clue]), candidates, self._vocabulary, settings).scores
        return {contents[row] for row in np.argsort(-scores)[:_TOP]}

    def _aligned(self, contents: Sequence[str], clue: Clue) -> Candidates:
        channels = Question(clues=[clue]).channels
        return self._models.candidates(contents, channels, self._vocabulary, aligned=len(contents))

    def _gather(self, clue: Clue, candidates: Candidates):
        keep = self._settings.keep
        return gather(clue, candidates, self._vocabulary, key_scores={}, keep=keep, merging="bayes")

    def _best_of(self, pieces) -> list[str]:
        evidence = [
            replace(channel[0], similarities=np.concatenate([e.similarities for e in channel]))
            for channel in zip(*pieces, strict=True)
        ]
        scores = sum(fuse(evidence, self._settings, lean=0).values())
        return [self._contents[row] for row in np.argsort(-scores)[: self._settings.candidates]]


def compare(address: str, contents: list[str], sketches: Sequence[bytes]) -> None:
    channel = open_channel(address)
    indexer, ranker = IndexerServiceStub(channel), RankerServiceStub(channel)
    digest = current_generation(indexer).vocabulary
    vocabulary = Artifacts(indexer, Vocabulary.from_artifact)[digest]
    source = ClueSource(EncoderServiceStub(channel), indexer, digest, vocabulary.preset)
    requests = [ranker_pb2.SearchRequest(sketch=File(data=each), top=_TOP) for each in sketches]
    clues = [source.of_request(request)[0] for request in requests]
    reference = Reference(ModelSource(indexer), vocabulary, contents)
    best = reference.best(clues)
    print(f"`{vocabulary.preset.name}`, {len(contents):,} models, {len(sketches)} sketches")
    for name, reranking in _RERANKINGS.items():
        shared = 0
        for request, clue, candidates in zip(requests, clues, best, strict=True):
            request.reranking = reranking
            found = {hit.entry.content for hit in ranker.Search(request).hits}
            shared += len(found & reference.top(clue, candidates, name))
        print(f"Re-ranking {name}: {shared / _TOP / len(sketches):.1%} of the top {_TOP} agree")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    with opened(options.folder) as place, one_process(place.serve_options()) as target:
        with target.connect() as library:
            contents = list(dict.fromkeys(entry.content for entry in library.entries()))
        compare(target.address, contents, sample_sketches(options.sketches, options.queries))


if __name__ == "__main__":
    main()
