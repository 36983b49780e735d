import socket
import sqlite3
from contextlib import closing

import pytest

from shapeseek.errors import InvalidInputError, LibraryStateError, UnavailableError
from shapeseek.v1.storage_pb2 import Header
from shapeseek_indexer.records import HEADER_KEY
from shapeseek_indexer.stores import embedded_stores, server_stores
from tests.support.stores import Servers


def test_a_newer_database_is_refused(tmp_path):
    embedded_stores(tmp_path).close()
    with closing(sqlite3.connect(tmp_path / "index/library.sqlite")) as database:
        database.execute("PRAGMA user_version = 2")

    with pytest.raises(LibraryStateError, match=r"format version 2.*upgrade"):
        embedded_stores(tmp_path)


def test_a_newer_catalogue_is_neither_read_nor_written(indexer):
    records = {HEADER_KEY: Header(format_version=2).SerializeToString(), "novelty/": b"?"}
    indexer.stores.catalogue.commit("", records)

    for call in (indexer.info, lambda: indexer.add("a.stl", "chair")):
        with pytest.raises(LibraryStateError, match=r"format version 2.*upgrade"):
            call()


def test_libraries_with_different_prefixes_share_servers(
    servers, redis_url, tmp_path, start_indexer, request
):
    neighbour = Servers(redis_url, tmp_path / "shared", servers.qdrant_url)
    neighbour.prefix = f"{servers.prefix}-2"
    request.addfinalizer(neighbour.close)
    first, second = start_indexer(servers.stores()), start_indexer(neighbour.stores())

    first.add("chair.stl", "chair")
    second.add("table.stl", "table")

    assert (first.names(), second.names()) == (["chair.stl"], ["table.stl"])
    assert not first.check().problems
    assert not second.check().problems


def test_servers_that_do_not_answer_are_unavailable(tmp_path):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{silent.getsockname()[1]}"
        stores = server_stores(f"http://{address}", f"redis://{address}", str(tmp_path), "library")

        with pytest.raises(UnavailableError, match="Qdrant"):
            stores.features.contents("space")
        with pytest.raises(UnavailableError, match="Redis"):
            stores.catalogue.changes("")


@pytest.mark.parametrize("prefix", ["", "../up", "a*", "{a}"])
def test_a_prefix_must_be_plain(prefix, tmp_path):
    with pytest.raises(InvalidInputError, match="prefix"):
        server_stores("http://127.0.0.1", "redis://127.0.0.1", str(tmp_path), prefix)
