"""The stores of the two modes. Each adapter is thin: it holds bytes, and no search logic."""

import re
from functools import partial
from pathlib import Path

from shapeseek.errors import InvalidInputError
from shapeseek_indexer.interfaces import FileStore, Stores
from shapeseek_indexer.packing import stored_keys
from shapeseek_indexer.stores.edge import EdgeVectors
from shapeseek_indexer.stores.files import FolderFiles, RemoteFiles, bytes_on_disk, make_folder
from shapeseek_indexer.stores.sqlite import (
    Database,
    SqliteCatalogue,
    SqliteFeatures,
    SqlitePostings,
)

__all__ = ["Stores", "embedded_stores", "server_stores"]


def embedded_stores(folder: Path) -> Stores:
    """Open or create the stores in a library folder. Only one process may have them open."""
    index = folder / "index"
    make_folder(index)
    database = Database(index / "library.sqlite")
    features = SqliteFeatures(database)
    vectors = EdgeVectors(index / "edge", partial(stored_keys, features))

    def close() -> None:
        vectors.close()
        database.close()

    return Stores(
        catalogue=SqliteCatalogue(database),
        postings=SqlitePostings(database),
        features=features,
        vectors=vectors,
        files=FolderFiles(folder / "files"),
        close=close,
        index_bytes=partial(bytes_on_disk, index),
    )


def server_stores(
    qdrant_url: str,
    redis_url: str,
    files_url: str | None,
    prefix: str,
    *,
    qdrant_api_key: str | None = None,
    redis_password: str | None = None,
    ca_file: Path | None = None,
) -> Stores:
    """Use servers that any number of indexers share. Libraries are kept apart by `prefix`.

    `qdrant_url` names Qdrant's gRPC port. `files_url` is a folder or an fsspec URL. `ca_file`
    names a private authority for TLS.
    """
    # These clients take a second to import, which an embedded library should not pay.
    from shapeseek_indexer.stores.qdrant import QdrantFeatures, QdrantVectors
    from shapeseek_indexer.stores.qdrant_connection import QdrantConnection
    from shapeseek_indexer.stores.redis import RedisCatalogue, RedisConnection, RedisPostings

    if not re.fullmatch(r"[A-Za-z0-9_-]{1,64}", prefix):
        raise InvalidInputError(f"the prefix {prefix!r} must be 1 to 64 letters, digits, - or _")
    files = _shared_files(files_url, prefix)
    redis = RedisConnection(redis_url, password=redis_password, ca_file=ca_file)
    qdrant = QdrantConnection(qdrant_url, api_key=qdrant_api_key, ca_file=ca_file)

    def close() -> None:
        qdrant.close()
        redis.close()

    return Stores(
        catalogue=RedisCatalogue(redis, prefix),
        postings=RedisPostings(redis, prefix),
        features=QdrantFeatures(qdrant, prefix),
        vectors=QdrantVectors(qdrant, prefix),
        files=files,
        close=close,
    )


def _shared_files(url: str | None, prefix: str) -> FileStore:
    if not url:
        raise InvalidInputError(
            "server mode needs --files too: a folder or an s3:// URL that every indexer reaches"
        )
    location = url.removeprefix("file://")
    if "://" in location:
        return RemoteFiles(f"{location.rstrip('/')}/{prefix}")
    return FolderFiles(Path(location) / prefix)
