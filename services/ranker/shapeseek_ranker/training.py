"""Reads labelled examples, learns classes from them, and hands those to the indexer."""

import unicodedata
from collections.abc import Iterable, Iterator

from shapeseek.errors import InvalidInputError
from shapeseek.presets import Channel
from shapeseek.v1 import indexer_pb2, indexer_pb2_grpc, ranker_pb2
from shapeseek_ranker.classes import drawing
from shapeseek_ranker.clues import ClueSource
from shapeseek_ranker.learning import Example, learn


def train(
    requests: Iterable[ranker_pb2.TrainRequest],
    source: ClueSource,
    indexer: indexer_pb2_grpc.IndexerServiceStub,
) -> Iterator[ranker_pb2.TrainResponse]:
    """Nothing is stored before the last example is in, so a run that breaks off changes nothing."""
    channel = source.preset.channels_for("sketch")[0]
    examples = []
    for request in requests:
        examples.append(_example(request, source, channel))
        yield ranker_pb2.TrainResponse(examples=len(examples))
    classes = learn(examples, channel)
    indexer.SetClasses(
        indexer_pb2.SetClassesRequest(vocabulary=source.vocabulary, artifact=classes.to_artifact())
    )
    yield ranker_pb2.TrainResponse(examples=len(examples), classes=classes.names.tolist())


def _example(request: ranker_pb2.TrainRequest, source: ClueSource, channel: Channel) -> Example:
    name = request.name or request.sketch.name or "an example"
    label = unicodedata.normalize("NFC", request.label.strip())
    if not label:
        raise InvalidInputError(f"{name} has no label")
    if request.HasField("sketch"):
        content = ""
        (clue,) = source.of_request(ranker_pb2.SearchRequest(sketch=request.sketch))
    else:
        content = source.content_of(request.name)
        (clue,) = source.of_contents([content])
    vector = clue.vector(channel)
    if vector is None:
        raise InvalidInputError(f"{name} is a view set, and only the preset full can learn those")
    return Example(label, vector, content, drawing(clue))
