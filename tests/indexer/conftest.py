import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from shapeseek_indexer.stores import Stores, embedded_stores
from tests.support.indexer import Indexer
from tests.support.redis_server import RedisServer, redis_cluster
from tests.support.stores import Servers


@pytest.fixture(scope="session")
def redis_url(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    folder = tmp_path_factory.mktemp("redis")
    if size := os.environ.get("SHAPESEEK_TEST_REDIS_NODES"):
        with redis_cluster(folder, int(size)) as nodes:
            yield nodes[0].url
    else:
        with RedisServer(folder) as server:
            yield server.url


@pytest.fixture
def servers(redis_url: str, tmp_path: Path) -> Iterator[Servers]:
    with closing(Servers(redis_url, tmp_path / "shared")) as servers:
        yield servers


@pytest.fixture(params=["embedded", "server"])
def stores(request: pytest.FixtureRequest, tmp_path: Path) -> Iterator[Stores]:
    if request.param == "embedded":
        stores = embedded_stores(tmp_path / "library")
    else:
        stores = request.getfixturevalue("servers").stores()
    with closing(stores):
        yield stores


@pytest.fixture
def start_indexer() -> Iterator[Callable[[Stores], Indexer]]:
    with ExitStack() as stack:
        yield lambda stores: stack.enter_context(closing(Indexer(stores)))


@pytest.fixture
def indexer(stores: Stores, start_indexer: Callable[[Stores], Indexer]) -> Indexer:
    """An indexer in each mode."""
    return start_indexer(stores)


@pytest.fixture
def embedded(tmp_path: Path, start_indexer: Callable[[Stores], Indexer]) -> Indexer:
    """An indexer for behaviour that no store has a say in."""
    return start_indexer(embedded_stores(tmp_path / "library"))
