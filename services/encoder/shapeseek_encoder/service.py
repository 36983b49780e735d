"""The encoder's gRPC servicer."""

from collections.abc import Iterator
from contextlib import suppress

import grpc

from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.errors import LibraryStateError
from shapeseek.rpc.chunks import join_message
from shapeseek.v1 import encoder_pb2 as messages
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2_grpc
from shapeseek.vocabulary import Vocabulary
from shapeseek_encoder import jobs
from shapeseek_encoder.allocator import keep_freed_memory
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.queries import QueryEncoder, practice_sketch
from shapeseek_encoder.vocabularies import make_vocabulary
from shapeseek_encoder.workers import Workers

_FITTING_SECONDS = 3600


class EncoderService(encoder_pb2_grpc.EncoderServiceServicer):
    """Bulk work and the files of searches have separate workers, so neither waits for the other."""

    def __init__(self, indexer: indexer_pb2_grpc.IndexerServiceStub) -> None:
        keep_freed_memory()
        self._indexer = indexer
        self._bulk = Workers()
        self._interactive = Workers(min(self._bulk.count, 2))
        self._queries = QueryEncoder(self._interactive)
        self._artifacts = Artifacts(indexer, bytes)
        self._channels = Artifacts(indexer, self._load_channels)

    def EncodeQuery(
        self, request: messages.EncodeQueryRequest, context: grpc.ServicerContext
    ) -> messages.EncodeQueryResponse:
        request.vocabulary = self._vocabulary(request.vocabulary)
        return self._queries.encode(request, self._channels[request.vocabulary])

    def EncodeModel(
        self, request: messages.EncodeModelRequest, context: grpc.ServicerContext
    ) -> messages.EncodeModelResponse:
        vocabulary = self._vocabulary(request.vocabulary)
        workers = self._interactive if request.as_query else self._bulk
        response = workers.run(jobs.encode_model, self._artifacts[vocabulary], request)
        response.vocabulary = vocabulary
        return response

    def EncodeModelChunks(
        self, requests: Iterator[messages.EncodeModelChunksRequest], context: grpc.ServicerContext
    ) -> messages.EncodeModelChunksResponse:
        request = join_message(requests, messages.EncodeModelRequest)
        return messages.EncodeModelChunksResponse(result=self.EncodeModel(request, context))

    def MakeVocabulary(
        self, requests: Iterator[messages.MakeVocabularyRequest], context: grpc.ServicerContext
    ) -> messages.MakeVocabularyResponse:
        recipe = join_message(requests, messages.VocabularyRecipe)
        return self._bulk.run(make_vocabulary, recipe, timeout=_FITTING_SECONDS)

    def RenderView(
        self, request: messages.RenderViewRequest, context: grpc.ServicerContext
    ) -> messages.RenderViewResponse:
        return self._interactive.run(jobs.render_view, request)

    def CompareShapes(
        self, request: messages.CompareShapesRequest, context: grpc.ServicerContext
    ) -> messages.CompareShapesResponse:
        return self._bulk.run(jobs.compare_shapes, request)

    def warm_up(self) -> None:
        """Load what a sketch needs, if the library exists and takes sketches."""
        with suppress(LibraryStateError):
            request = messages.EncodeQueryRequest(sketch=practice_sketch())
            self._queries.encode(request, self._channels[self._vocabulary("")])

    def close(self) -> None:
        self._bulk.close()
        self._interactive.close()

    def _vocabulary(self, requested: str) -> str:
        return requested or current_generation(self._indexer).vocabulary

    def _load_channels(self, artifact: bytes) -> Channels:
        return Channels(Vocabulary.from_artifact(artifact), threads=self._bulk.count)
