"""The client's way to the three services."""

import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple, cast

import grpc
from google.protobuf.message import Message

from shapeseek import local
from shapeseek.errors import UnavailableError
from shapeseek.limits import MEBIBYTE
from shapeseek.rpc.channels import open_channel
from shapeseek.rpc.chunks import split
from shapeseek.v1 import indexer_pb2, library_pb2, ranker_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub

# gRPC's default limit, which proxies on the way may still have.
_SINGLE_MESSAGE_BYTES = 4 * MEBIBYTE
_REATTACH_AFTER_SECONDS = 5.0


class _Stubs(NamedTuple):
    encoder: EncoderServiceStub
    indexer: IndexerServiceStub
    ranker: RankerServiceStub


class Services:
    """Stubs on channels from `open_channel`, which may all be one.

    Attributes:
        folder: The library's folder, if its server is on this machine and may read files here.
    """

    folder: Path | None = None

    def __init__(
        self, *, encoder: grpc.Channel, indexer: grpc.Channel, ranker: grpc.Channel
    ) -> None:
        self._closed = False
        self._use(encoder, indexer, ranker)

    @property
    def encoder(self) -> EncoderServiceStub:
        return self._current().encoder

    @property
    def indexer(self) -> IndexerServiceStub:
        return self._current().indexer

    @property
    def ranker(self) -> RankerServiceStub:
        return self._current().ranker

    def add_model(self, request: indexer_pb2.AddModelRequest) -> indexer_pb2.AddModelResponse:
        if fits_one_message(request):
            return self.indexer.AddModel(request)
        chunks = pieces(request, indexer_pb2.AddModelChunksRequest)
        del request  # so that this process does not hold a large file while the server encodes it
        return self.indexer.AddModelChunks(chunks).result

    def search(self, request: ranker_pb2.SearchRequest) -> ranker_pb2.SearchResponse:
        if fits_one_message(request):
            return self.ranker.Search(request)
        return self.ranker.SearchChunks(pieces(request, ranker_pb2.SearchChunksRequest)).result

    def describe(self) -> indexer_pb2.GetLibraryResponse:
        return self.indexer.GetLibrary(indexer_pb2.GetLibraryRequest())

    def all_entries(self, wanted: library_pb2.Filter | None = None) -> Iterator[library_pb2.Entry]:
        request = indexer_pb2.ListEntriesRequest(filter=wanted, page_size=1_000)
        while True:
            page = self.indexer.ListEntries(request)
            yield from page.entries
            if not page.next_page_token:
                return
            request.page_token = page.next_page_token

    def close(self) -> None:
        """Close the channels, which cancels the calls in flight."""
        self._closed = True
        self._close_channels()

    def _use(self, encoder: grpc.Channel, indexer: grpc.Channel, ranker: grpc.Channel) -> None:
        self._channels = (encoder, indexer, ranker)
        self._stubs = _Stubs(
            EncoderServiceStub(encoder), IndexerServiceStub(indexer), RankerServiceStub(ranker)
        )

    def _close_channels(self) -> None:
        for channel in self._channels:
            channel.close()

    def _current(self) -> _Stubs:
        if self._closed:
            raise UnavailableError("the library has been closed")
        return self._stubs


class LocalServices(Services):
    """The process that serves a library folder.

    It may exit or be replaced, so every few seconds a call first finds it or starts it again.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = self._folder = folder
        self._connection = local.attach(folder)
        self._attached_at = time.time()
        self._attaching = threading.Lock()
        channel = self._open_channel()
        super().__init__(encoder=channel, indexer=channel, ranker=channel)

    def _current(self) -> _Stubs:
        with self._attaching:
            if not self._closed and time.time() - self._attached_at > _REATTACH_AFTER_SECONDS:
                self._reattach()
        return super()._current()

    def _reattach(self) -> None:
        connection = local.attach(self._folder)
        self._attached_at = time.time()
        if connection != self._connection:
            self._connection = connection
            self._close_channels()
            channel = self._open_channel()
            self._use(channel, channel, channel)

    def _open_channel(self) -> grpc.Channel:
        return open_channel(self._connection.address, token=self._connection.token)


def fits_one_message(request: Message) -> bool:
    return request.ByteSize() <= _SINGLE_MESSAGE_BYTES


def pieces[Piece](request: Message, piece: Callable[..., Piece]) -> Iterator[Piece]:
    """Cut a request into messages of the type `piece`, for a call that takes it in chunks."""
    return (piece(chunk=chunk) for chunk in split(request.SerializeToString()))


def responses[Piece](call: Iterator[Piece]) -> Iterator[Piece]:
    """Read a streaming call, and cancel it if the reader stops early."""
    try:
        yield from call
    finally:
        cast(grpc.RpcContext, call).cancel()
