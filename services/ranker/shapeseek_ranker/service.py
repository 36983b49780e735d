"""The ranker's gRPC servicer."""

from collections.abc import Iterator

import grpc

from shapeseek.rpc.chunks import join_message
from shapeseek.v1 import encoder_pb2_grpc, indexer_pb2_grpc, ranker_pb2_grpc
from shapeseek.v1 import ranker_pb2 as messages
from shapeseek_ranker.search import Searcher


class RankerService(ranker_pb2_grpc.RankerServiceServicer):
    def __init__(
        self,
        encoder: encoder_pb2_grpc.EncoderServiceStub,
        indexer: indexer_pb2_grpc.IndexerServiceStub,
    ) -> None:
        self._encoder = encoder
        self._indexer = indexer
        self._searcher = Searcher(encoder, indexer)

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
        yield messages.StreamSearchResponse(hits=self._searcher.search(request.search), final=True)

    def FindDuplicates(
        self, request: messages.FindDuplicatesRequest, context: grpc.ServicerContext
    ) -> Iterator[messages.FindDuplicatesResponse]:
        from shapeseek_ranker.duplicates import find_duplicates

        yield from find_duplicates(self._indexer, self._encoder)

    def warm_up(self) -> None:
        pass

    def close(self) -> None:
        pass
