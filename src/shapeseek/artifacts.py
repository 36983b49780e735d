"""Fetches a generation's artifacts from the indexer. Named by hash, they never go stale."""

import threading
from collections.abc import Callable

from cachetools import LRUCache

from shapeseek.v1 import indexer_pb2, indexer_pb2_grpc, library_pb2


class Artifacts[Loaded]:
    """Keeps what `load` makes of the two latest artifacts: both are in use during a swap."""

    def __init__(
        self, indexer: indexer_pb2_grpc.IndexerServiceStub, load: Callable[[bytes], Loaded]
    ) -> None:
        self._indexer = indexer
        self._load = load
        self._loaded: LRUCache[str, Loaded] = LRUCache(maxsize=2)
        self._lock = threading.Lock()

    def __getitem__(self, artifact_hash: str) -> Loaded:
        with self._lock:
            if artifact_hash not in self._loaded:
                request = indexer_pb2.GetArtifactRequest(hash=artifact_hash)
                self._loaded[artifact_hash] = self._load(
                    self._indexer.GetArtifact(request).artifact
                )
            return self._loaded[artifact_hash]


def current_generation(indexer: indexer_pb2_grpc.IndexerServiceStub) -> library_pb2.Generation:
    return indexer.GetGeneration(indexer_pb2.GetGenerationRequest()).generation
