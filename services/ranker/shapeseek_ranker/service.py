"""The ranker's gRPC servicer."""

from collections.abc import Iterator

import grpc

from shapeseek.artifacts import current_generation
from shapeseek.rpc.chunks import join_message
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2_grpc, ranker_pb2_grpc
from shapeseek.v1 import ranker_pb2 as messages
from shapeseek_ranker.duplicates import find_duplicates
from shapeseek_ranker.kernels import load_kernels
from shapeseek_ranker.search import Searcher
from shapeseek_ranker.training import train


class RankerService(ranker_pb2_grpc.RankerServiceServicer):
    def __init__(
        self,
        encoder: encoder_pb2_grpc.EncoderServiceStub,
        indexer: indexer_pb2_grpc.IndexerServiceStub,
        *,
        at_once: int | None = None,
    ) -> None:
        self._encoder = encoder
        self._indexer = indexer
        self._searcher = Searcher(encoder, indexer, at_once=at_once)

    def Search(
        self, request: messages.SearchRequest, context: grpc.ServicerContext
    ) -> messages.SearchResponse:
        return messages.SearchResponse(hits=self._searcher.search(request))

    def SearchChunks(
        self, requests: Iterator[messages.SearchChunksRequest], context: grpc.ServicerContext
    ) -> messages.SearchChunksResponse:
        request = join_message(requests, messages.SearchRequest)
        return messages.SearchChunksResponse(result=self.Search(request, context))

    def StreamSearch(
        self, request: messages.StreamSearchRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.StreamSearchResponse]:
        yield from self._searcher.stream(request.search)

    def FindDuplicates(
        self, request: messages.FindDuplicatesRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.FindDuplicatesResponse]:
        yield from find_duplicates(self._indexer, self._encoder)

    def Train(
        self, requests: Iterator[messages.TrainRequest], context: grpc.ServicerContext
    ) -> Iterator[messages.TrainResponse]:
        source = self._searcher.clue_source(current_generation(self._indexer))
        yield from train(requests, source, self._indexer)

    def warm_up(self) -> None:
        load_kernels()

    def close(self) -> None:
        """Release nothing: the ranker has no workers and no stores."""
