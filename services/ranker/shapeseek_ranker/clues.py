"""Turns a search request into clues: the features of each thing that the user gave."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from shapeseek.arrays import Floats
from shapeseek.errors import InvalidInputError, NotFoundError
from shapeseek.features import Features
from shapeseek.limits import MAX_RESULTS, check_limit
from shapeseek.presets import CHANNELS_OF_QUERY, Channel, Preset, QueryKind
from shapeseek.rpc.chunks import split
from shapeseek.v1 import (
    encoder_pb2,
    encoder_pb2_grpc,
    features_pb2,
    indexer_pb2,
    indexer_pb2_grpc,
    ranker_pb2,
)
from shapeseek.wire import CHANNEL_NUMBERS, unpack_features

_MAX_TEXT_CHARACTERS = 2_000
_MAX_MARKS = 200


@dataclass(frozen=True)
class Clue:
    """One input of a query. A model of the library counts as a mesh, even if it is a view set."""

    kind: QueryKind
    features: Features

    @property
    def channels(self) -> tuple[Channel, ...]:
        """The channels that it has, the one that knows most about kinds of object first."""
        return tuple(each for each in CHANNELS_OF_QUERY[self.kind] if getattr(self.features, each))

    def vector(self, channel: Channel) -> Floats | None:
        """The whole clue as one vector of the contour or the semantic channel, if it has that."""
        if views := getattr(self.features, channel):
            return views.vectors[0] if views.node is None else views.node
        return None


def check_request(request: ranker_pb2.SearchRequest) -> None:
    shapes = [request.HasField("sketch"), request.photos, request.HasField("mesh"), request.like]
    if sum(map(bool, shapes)) > 1:
        raise InvalidInputError("give only one of a sketch, photos, a mesh and a model's name")
    if not (any(shapes) or request.text.strip()):
        raise InvalidInputError("give a sketch, photos, a mesh, a model's name or text")
    if not -1 <= request.lean <= 1:
        raise InvalidInputError(f"lean must lie between -1 and 1, not {request.lean:g}")
    if both := set(request.good) & set(request.bad):
        raise InvalidInputError(f"{min(both)} is marked both good and bad")
    check_limit("the search", request.top, MAX_RESULTS, "results")
    check_limit("the text", len(request.text), _MAX_TEXT_CHARACTERS, "characters")
    check_limit("the feedback", len(request.good) + len(request.bad), _MAX_MARKS, "marks")


class ClueSource:
    """Gets clues in one vocabulary, from the encoder or from the library."""

    def __init__(
        self,
        encoder: encoder_pb2_grpc.EncoderServiceStub,
        indexer: indexer_pb2_grpc.IndexerServiceStub,
        vocabulary: str,
        preset: Preset,
    ) -> None:
        self._encoder = encoder
        self._indexer = indexer
        self.vocabulary = vocabulary
        self.preset = preset

    def of_request(
        self, request: ranker_pb2.SearchRequest, channels: Sequence[Channel] = ()
    ) -> list[Clue]:
        """Give the request's clues, with a sketch, photos and text in `channels` or else in all."""
        clues = []
        if request.like:
            clues += self.of_contents([self.content_of(request.like)])
        if request.HasField("mesh"):
            clues.append(self._of_mesh(request))
        if request.HasField("sketch") or request.photos or request.text.strip():
            clues += self._of_images_and_text(request, channels)
        return clues

    def content_of(self, name: str) -> str:
        return self._indexer.GetEntry(indexer_pb2.GetEntryRequest(name=name)).entry.content

    def of_contents(self, contents: Iterable[str]) -> list[Clue]:
        request = indexer_pb2.GetFeaturesRequest(contents=contents)
        stored = self._indexer.GetFeatures(request).features if request.contents else {}
        if any(content not in stored for content in request.contents):
            raise NotFoundError("a model that the search names has just been removed")
        return [_clue("mesh", stored[content]) for content in request.contents]

    def _of_mesh(self, search: ranker_pb2.SearchRequest) -> Clue:
        request = encoder_pb2.EncodeModelRequest(
            vocabulary=self.vocabulary, model=search.mesh, as_query=True
        )
        chunks = split(request.SerializeToString())
        response = self._encoder.EncodeModelChunks(
            encoder_pb2.EncodeModelChunksRequest(chunk=chunk) for chunk in chunks
        )
        return _clue("mesh", response.result.parts[0].features)

    def _of_images_and_text(
        self, search: ranker_pb2.SearchRequest, channels: Sequence[Channel]
    ) -> list[Clue]:
        response = self._encoder.EncodeQuery(
            encoder_pb2.EncodeQueryRequest(
                vocabulary=self.vocabulary,
                sketch=search.sketch if search.HasField("sketch") else None,
                photos=search.photos,
                text=search.text,
                channels=[CHANNEL_NUMBERS[channel] for channel in channels],
            )
        )
        clues = [
            _clue("sketch", response.sketch),
            _clue("photo", response.photos),
            _clue("text", response.text),
        ]
        return [clue for clue in clues if clue.channels]


def _clue(kind: QueryKind, features: features_pb2.Features) -> Clue:
    return Clue(kind, unpack_features(features))
