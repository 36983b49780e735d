"""How much of a sketch search's top 10 is what it would be with every model a candidate.

    python -m benchmarks.agreement SKETCHES_CSV FOLDER

The reference skips the first stage, and aligns the views of every model with the sketch. EMR is a
dense graph, which cannot hold them all, so there are two comparisons: with EMR off on both sides,
and with EMR over the reference's best, as many as a search has candidates. Like a search's, they
include the few whose contours fit best, since any of those may be a direct hit.
"""

import argparse
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import grpc
import numpy as np

from benchmarks.scale import sample_sketches
from benchmarks.synthetic import opened
from deploy.load.servers import one_process
from shapeseek.arrays import Floats
from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.rpc.channels import open_channel
from shapeseek.v1 import ranker_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.library_pb2 import File
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub
from shapeseek.vocabulary import Vocabulary
from shapeseek_ranker.candidates import contour_share, interleave
from shapeseek_ranker.clues import ClueSource
from shapeseek_ranker.evidence import gather
from shapeseek_ranker.fusion import fuse
from shapeseek_ranker.models import ModelSource
from shapeseek_ranker.ranking import Question, rank
from shapeseek_ranker.settings import SETTINGS, Reranking

_TOP = 10
_RERANKINGS: dict[Reranking, ranker_pb2.Reranking.ValueType] = {
    "none": ranker_pb2.RERANKING_NONE,
    "emr": ranker_pb2.RERANKING_EMR,
}


def agreement(
    channel: grpc.Channel, contents: Sequence[str], sketches: Sequence[bytes]
) -> dict[Reranking, float]:
    """Give the share of a server's top 10 that is the reference's over `contents`."""
    indexer, ranker = IndexerServiceStub(channel), RankerServiceStub(channel)
    digest = current_generation(indexer).vocabulary
    vocabulary = Artifacts(indexer, Vocabulary.from_artifact)[digest]
    preset, settings = vocabulary.preset, SETTINGS[vocabulary.preset.name]
    source = ClueSource(EncoderServiceStub(channel), indexer, digest, preset)
    candidates_of = partial(
        ModelSource(indexer).candidates,
        channels=sorted(preset.channels_for("sketch")),
        vocabulary=vocabulary,
        voters=0,
    )
    everything, shared = candidates_of(contents), dict.fromkeys(_RERANKINGS, 0)
    for sketch in sketches:
        request = ranker_pb2.SearchRequest(sketch=File(data=sketch), top=_TOP)
        (clue,) = source.of_request(request)
        evidence = gather(
            clue, everything, vocabulary, contour_fits={}, keep=settings.keep, merging="bayes"
        )
        fused = sum(fuse(evidence, settings, lean=0).values())
        lists = [
            _best(contents, each, settings.candidates)
            for each in (fused, evidence[-1].similarities)
        ]
        best = candidates_of(interleave(lists, [1, contour_share(0)])[: settings.candidates])
        for name, reranking in _RERANKINGS.items():
            request.reranking, chosen = reranking, replace(settings, reranking=name)
            scores = rank(Question(clues=[clue]), best, vocabulary, chosen).scores
            found = {hit.entry.content for hit in ranker.Search(request).hits}
            shared[name] += len(found.intersection(_best(best.contents, scores, _TOP)))
    return {name: count / _TOP / len(sketches) for name, count in shared.items()}


def _best(contents: Sequence[str], scores: Floats, count: int) -> list[str]:
    return [contents[row] for row in np.argsort(-scores)[:count]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sketches", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--queries", type=int, default=100)
    options = parser.parse_args()
    with opened(options.folder) as place, one_process(place.serve_options()) as target:
        with target.connect() as library:
            contents = list(dict.fromkeys(entry.content for entry in library.entries()))
            title = f"`{library.info().preset}`, {len(contents):,} models"
        with open_channel(target.address) as channel:
            shares = agreement(
                channel, contents, sample_sketches(options.sketches, options.queries)
            )
    for name, share in shares.items():
        print(f"{title}, re-ranking {name}: {share:.1%} of the top {_TOP} agree")


if __name__ == "__main__":
    main()
