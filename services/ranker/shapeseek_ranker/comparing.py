"""Asks the encoder whether pairs of the library's contents are one shape."""

from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from contextvars import copy_context

from shapeseek.errors import InvalidInputError, NotFoundError
from shapeseek.v1 import encoder_pb2, indexer_pb2, library_pb2
from shapeseek.v1.encoder_pb2_grpc import EncoderServiceStub
from shapeseek.v1.indexer_pb2_grpc import IndexerServiceStub

Match = encoder_pb2.CompareShapesResponse


class Comparer:
    """Has the encoder compare several pairs at once, ahead of when their answers are wanted."""

    def __init__(
        self,
        indexer: IndexerServiceStub,
        encoder: EncoderServiceStub,
        entries: dict[str, list[library_pb2.Entry]],
        *,
        threads: int,
    ) -> None:
        self._indexer = indexer
        self._encoder = encoder
        self._entries = entries
        self._pool = ThreadPoolExecutor(threads, thread_name_prefix="duplicates")
        self._started: dict[tuple[str, str], Future[Match]] = {}

    @property
    def waiting(self) -> int:
        return len(self._started)

    def start(self, one: str, other: str) -> None:
        if (one, other) not in self._started:
            job = self._pool.submit(copy_context().run, self._compare, one, other)
            self._started[one, other] = job

    def result(self, one: str, other: str) -> Match:
        return self._started.pop((one, other)).result()

    def cancel_against(self, other: str) -> None:
        """Drop the comparisons with a content that has found its group."""
        for pair in [pair for pair in self._started if pair[1] == other]:
            self._started.pop(pair).cancel()

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)

    def _compare(self, *contents: str) -> Match:
        # An entry may be removed meanwhile, and one pair that fails should not cost the rest.
        with suppress(NotFoundError, InvalidInputError):
            names = (self._entries[content][0].name for content in contents)
            first, second = (_read_preview(self._indexer, name) for name in names)
            request = encoder_pb2.CompareShapesRequest(first=first, second=second)
            return self._encoder.CompareShapes(request)
        return Match(same=False)


def _read_preview(indexer: IndexerServiceStub, name: str) -> library_pb2.File:
    request = indexer_pb2.ReadFileRequest(name=name, kind=indexer_pb2.FILE_KIND_PREVIEW)
    data = b"".join(piece.chunk for piece in indexer.ReadFile(request))
    return library_pb2.File(name="preview.glb", data=data)
