import itertools
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from redis import Redis

from shapeseek.errors import LibraryStateError, UnavailableError
from shapeseek.v1 import indexer_pb2 as pb
from shapeseek_indexer.stores import embedded_stores, sqlite
from tests.support.kills import run_kills
from tests.support.qdrant_server import QdrantServer
from tests.support.redis_server import RedisServer
from tests.support.stores import Servers
from tests.support.waiting import eventually


class Failing:
    """A store whose writes draw on a shared allowance. The last one happens, yet seems to fail."""

    def __init__(self, store, allowance):
        self._store, self._allowance = store, allowance

    def __getattr__(self, method):
        def write(*arguments):
            result = getattr(self._store, method)(*arguments)
            self._allowance["writes"] -= 1
            if self._allowance["writes"] == 0:
                raise UnavailableError("the connection broke")
            return result

        is_write = method in ("commit", "put", "append", "write")
        return write if is_write else getattr(self._store, method)


def is_ready(indexer):
    with suppress(UnavailableError):
        indexer.service.warm_up()
        return True
    return False


def test_a_replacement_that_fails_after_any_write_is_all_or_nothing(stores, start_indexer):
    allowance = {"writes": -1}
    parts = ("catalogue", "postings", "features", "vectors", "files")
    failing = {part: Failing(getattr(stores, part), allowance) for part in parts}
    indexer = start_indexer(replace(stores, **failing))
    indexer.add("a.stl", "0")

    for writes in itertools.count(1):
        allowance["writes"] = writes
        try:
            indexer.add("a.stl", str(writes))
            break
        except UnavailableError:
            shown = indexer.read("a.stl").decode()
            assert shown in (str(writes - 1), str(writes))
            indexer.assert_whole("a.stl", shown)
        indexer.add("a.stl", str(writes))

    allowance["writes"] = -1
    indexer.sweep()
    assert writes > 8
    assert len(stores.files.paths()) == 4  # a vocabulary, a thumbnail, a preview and a copy
    assert not indexer.check().problems


def test_a_full_disk_loses_nothing(tmp_path, start_indexer, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sqlite, "_SETTINGS", sqlite._SETTINGS + "PRAGMA max_page_count = 24;")
        full = start_indexer(embedded_stores(tmp_path))
        added = []
        with pytest.raises(UnavailableError, match="disk is full"):
            for text in map(str, range(1_000)):
                full.add(f"{text}.stl", text)
                added.append(f"{text}.stl")
        assert full.names() == sorted(added)
        full.assert_whole("0.stl", "0")
        assert list(full.stub.Backup(pb.BackupRequest()))
        full.close()

    indexer = start_indexer(embedded_stores(tmp_path))
    indexer.add(f"{text}.stl", text)

    indexer.assert_whole(f"{text}.stl", text)
    assert not indexer.check().problems


def test_redis_can_be_killed_and_come_back(tmp_path, start_indexer, request):
    with RedisServer(tmp_path / "redis") as redis:
        servers = Servers(redis.url, tmp_path / "files")
        request.addfinalizer(servers.close)
        indexer = start_indexer(servers.stores())
        indexer.add("a.stl", "chair")

        indexer.encoder.on_encode = lambda text: redis.kill()
        with pytest.raises(UnavailableError, match="Redis"):
            indexer.add("b.stl", "table")
        indexer.encoder.on_encode = lambda text: None
        redis.start()

        assert indexer.names() == ["a.stl"]
        indexer.add("b.stl", "table")
        indexer.assert_whole("a.stl", "chair")
        indexer.assert_whole("b.stl", "table")
        assert not indexer.check().problems


def test_a_failover_that_loses_commits_is_noticed(servers, redis_url, start_indexer):
    stale, other = start_indexer(servers.stores()), start_indexer(servers.stores())
    client = Redis.from_url(redis_url)
    stale.add("kept.stl", "kept")
    replica = {key: client.dump(key) for key in client.keys(f"{{{servers.prefix}}}:*")}
    stale.add("lost.stl", "lost")
    assert stale.names() == ["kept.stl", "lost.stl"]

    for key, data in replica.items():
        client.restore(key, 0, data, replace=True)
    other.add("new.stl", "new")

    assert stale.names() == ["kept.stl", "new.stl"]
    assert not stale.check(repair=True).problems
    assert not stale.check().problems
    stale.assert_whole("new.stl", "new")


def test_qdrant_can_be_killed_and_come_back(tmp_path, redis_url, start_indexer):
    with (
        QdrantServer(tmp_path / "qdrant") as qdrant,
        closing(Servers(redis_url, tmp_path / "files", qdrant.url)) as servers,
    ):
        indexer = start_indexer(servers.stores())
        indexer.add("a.stl", "chair")

        qdrant.kill()
        for call in (lambda: indexer.add("a.stl", "table"), lambda: indexer.nearest("chair")):
            with pytest.raises(UnavailableError, match="Qdrant"):
                call()
        qdrant.start()

        eventually(lambda: is_ready(indexer))
        indexer.assert_whole("a.stl", "chair")
        indexer.add("a.stl", "table")
        indexer.assert_whole("a.stl", "table")
        assert not indexer.check().problems


def test_qdrant_coming_back_empty_is_an_error_until_it_is_repaired(servers, start_indexer):
    indexer = start_indexer(servers.stores())
    indexer.add("a.stl", "chair")
    (space,) = indexer.stores.vectors.spaces()
    indexer.stores.vectors.drop(space)
    indexer.stores.features.drop(space)

    with pytest.raises(LibraryStateError, match="info --check"):
        indexer.nearest("chair")
    indexer.check(repair=True)

    indexer.assert_whole("a.stl", "chair")


def test_kills_at_random_moments_lose_nothing(tmp_path):
    outcomes = run_kills(tmp_path, kills=5, seed=0)

    assert {kind for kind, _ in outcomes} == {"add", "replace", "delete", "train", "rebuild"}
