"""Server-mode stores for tests: a real Redis, and Qdrant's local mode unless a server is named."""

import os
import threading
import uuid
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any

from qdrant_client import QdrantClient
from qdrant_client.http.exceptions import ResponseHandlingException

from shapeseek_indexer.stores import Stores, server_stores
from shapeseek_indexer.stores.qdrant import QdrantFeatures, QdrantVectors

QDRANT_URL = os.environ.get("SHAPESEEK_TEST_QDRANT_URL")


class SharedQdrant:
    """A Qdrant client that threads take turns on, as local mode needs, and that can be cut off."""

    def __init__(self) -> None:
        self.is_away = False
        self._client = QdrantClient(QDRANT_URL or ":memory:")
        self._lock = threading.Lock()

    def __getattr__(self, method: str) -> Any:
        def call(*arguments: Any, **options: Any) -> Any:
            if self.is_away:
                raise ResponseHandlingException(ConnectionRefusedError("connection refused"))
            with self._lock, warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Local mode performs exact")
                return getattr(self._client, method)(*arguments, **options)

        return call


class Servers:
    """One library on shared servers. Each call of `stores` connects another indexer to it."""

    def __init__(self, redis_url: str, files: Path) -> None:
        self.prefix = f"test-{uuid.uuid4().hex}"
        self.qdrant: Any = SharedQdrant()
        self._redis_url = redis_url
        self._files = files

    def stores(self) -> Stores:
        # Its own Qdrant client is replaced before it has connected to anything.
        stores = server_stores("http://127.0.0.1", self._redis_url, str(self._files), self.prefix)
        return replace(
            stores,
            features=QdrantFeatures(self.qdrant, self.prefix),
            vectors=QdrantVectors(self.qdrant, self.prefix),
        )

    def close(self) -> None:
        for collection in self.qdrant.get_collections().collections:
            if collection.name.startswith(self.prefix):
                self.qdrant.delete_collection(collection.name)
        self.qdrant.close()
