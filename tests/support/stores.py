"""Server-mode stores for tests: a real Redis, and a Qdrant of their own unless one is named."""

import os
import uuid
from contextlib import ExitStack, closing
from pathlib import Path

from shapeseek_indexer.stores import Stores, server_stores
from tests.support.qdrant_server import QdrantServer

QDRANT_URL = os.environ.get("SHAPESEEK_TEST_QDRANT_URL")
FILES_URL = os.environ.get("SHAPESEEK_TEST_FILES_URL")


class Servers:
    """One library on shared servers. Each call of `stores` connects another indexer to it."""

    def __init__(self, redis_url: str, files: Path, qdrant_url: str | None = QDRANT_URL) -> None:
        self.prefix = f"test-{uuid.uuid4().hex}"
        self._stack = ExitStack()
        self.qdrant_url = qdrant_url or self._start_qdrant(files.with_name("qdrant"))
        self._urls = self.qdrant_url, redis_url, FILES_URL or str(files)

    def stores(self) -> Stores:
        return self._stack.enter_context(closing(server_stores(*self._urls, self.prefix)))

    def close(self) -> None:
        with self._stack:
            stores = self.stores()
            for store in (stores.vectors, stores.features):
                for space in store.spaces():
                    store.drop(space)

    def _start_qdrant(self, folder: Path) -> str:
        return self._stack.enter_context(QdrantServer(folder)).url
