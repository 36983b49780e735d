"""The encoder's gRPC servicer."""

from collections.abc import Iterator
from contextlib import suppress

import grpc

from shapeseek.artifacts import Artifacts, current_generation
from shapeseek.checkpoint import is_converted
from shapeseek.errors import LibraryStateError
from shapeseek.machine import usable_cores
from shapeseek.presets import Preset
from shapeseek.rpc.chunks import join_message
from shapeseek.telemetry import stage
from shapeseek.v1 import encoder_pb2 as messages
from shapeseek.v1 import encoder_pb2_grpc, features_pb2, indexer_pb2_grpc
from shapeseek.vocabulary import Vocabulary
from shapeseek_encoder import jobs, practice
from shapeseek_encoder.allocator import keep_freed_memory
from shapeseek_encoder.channels import Channels
from shapeseek_encoder.queries import QueryEncoder
from shapeseek_encoder.semantic.weights import ensure_weights
from shapeseek_encoder.vocabularies import make_vocabulary
from shapeseek_encoder.workers import Parcel, Workers

_FITTING_SECONDS = 3600
_DOWNLOAD_SECONDS = 24 * 3600


class EncoderService(encoder_pb2_grpc.EncoderServiceServicer):
    """Bulk work and the files of searches have separate workers, so neither waits for the other."""

    def __init__(self, indexer: indexer_pb2_grpc.IndexerServiceStub) -> None:
        keep_freed_memory()
        self._indexer = indexer
        self._threads = usable_cores()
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
        return self._encode_model(request)

    def EncodeModelChunks(
        self, requests: Iterator[messages.EncodeModelChunksRequest], context: grpc.ServicerContext
    ) -> messages.EncodeModelChunksResponse:
        result = self._encode_model(join_message(requests, messages.EncodeModelRequest))
        return messages.EncodeModelChunksResponse(result=result)

    def MakeVocabulary(
        self, requests: Iterator[messages.MakeVocabularyRequest], context: grpc.ServicerContext
    ) -> messages.MakeVocabularyResponse:
        recipe = join_message(requests, messages.VocabularyRecipe)
        with stage("encoder.make_vocabulary"):
            return self._bulk.run(make_vocabulary, recipe, timeout=_FITTING_SECONDS)

    def RenderView(
        self, request: messages.RenderViewRequest, context: grpc.ServicerContext
    ) -> messages.RenderViewResponse:
        with stage("encoder.render_view"):
            return self._interactive.run(jobs.render_view, request)

    def CompareShapes(
        self, request: messages.CompareShapesRequest, context: grpc.ServicerContext
    ) -> messages.CompareShapesResponse:
        with stage("encoder.compare_shapes"):
            return self._bulk.run(jobs.compare_shapes, request)

    def warm_up(self) -> None:
        """Load what the first answer to a sketch needs, if the library takes sketches."""
        with suppress(LibraryStateError):
            request = practice.sketch_query(channels=[features_pb2.CHANNEL_CONTOUR])
            self._queries.encode(request, self._channels[self._vocabulary("")])

    def warm_up_fully(self) -> None:
        """Load what every query needs, and keep a worker ready. For a server that stays."""
        try:
            vocabulary = self._vocabulary("")
        except LibraryStateError:
            return
        channels = self._channels[vocabulary]
        self._await_weights(channels.preset)
        self._interactive.kept = 1
        for kind in channels.preset.answers:
            if kind == "mesh":
                self._encode_model(practice.mesh_query())
            else:
                self._queries.encode(practice.QUERIES[kind](), channels)

    def close(self) -> None:
        self._bulk.close()
        self._interactive.close()

    def _encode_model(self, request: messages.EncodeModelRequest) -> messages.EncodeModelResponse:
        vocabulary = self._vocabulary(request.vocabulary)
        artifact = self._artifacts[vocabulary]
        self._await_weights(self._channels[vocabulary].preset)
        is_query, parcel = request.as_query, Parcel(request)
        del request  # so that the service does not hold a large file while a worker reads it
        if is_query:
            # Somebody is waiting for this one, so it gets every core.
            with stage("encoder.model_query"):
                response = self._interactive.run(jobs.encode_model, artifact, parcel, self._threads)
        else:
            with stage("encoder.model"):
                response = self._bulk.run(jobs.encode_model, artifact, parcel)
        response.vocabulary = vocabulary
        return response

    def _await_weights(self, preset: Preset) -> None:
        """Fetch them as a job of their own: a slow download must not count against a file."""
        if preset.semantic and not is_converted(preset.semantic):
            self._bulk.run(ensure_weights, preset.semantic, timeout=_DOWNLOAD_SECONDS)

    def _vocabulary(self, requested: str) -> str:
        return requested or current_generation(self._indexer).vocabulary

    def _load_channels(self, artifact: bytes) -> Channels:
        return Channels(Vocabulary.from_artifact(artifact), threads=self._threads)
