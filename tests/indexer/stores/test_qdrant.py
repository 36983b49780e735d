from contextlib import closing

import grpc
import pytest

from shapeseek.errors import InvalidInputError, UnavailableError
from shapeseek_indexer.identifiers import new_id
from shapeseek_indexer.stores import qdrant, qdrant_connection
from shapeseek_indexer.stores.qdrant_connection import QdrantConnection
from tests.support.qdrant_server import QdrantServer


def test_an_api_key_is_used_and_never_shown(tmp_path):
    with (
        QdrantServer(tmp_path, api_key="right") as server,
        closing(QdrantConnection(server.url, api_key="right")) as right,
        closing(QdrantConnection(server.url, api_key="hunter2")) as wrong,
    ):
        assert qdrant.QdrantVectors(right, "a").spaces() == set()
        with pytest.raises(UnavailableError, match="API key") as failure:
            qdrant.QdrantVectors(wrong, "a").spaces()
        assert "hunter2" not in str(failure.value)


@pytest.mark.parametrize(
    "url", ["127.0.0.1:6334", "http://", "http://127.0.0.1:port", "http://u:hunter2@127.0.0.1/a"]
)
def test_an_address_that_cannot_be_used_is_refused(url):
    with pytest.raises(InvalidInputError, match="address") as failure:
        QdrantConnection(url)
    assert "hunter2" not in str(failure.value)


def test_more_points_than_fit_in_one_call_are_all_written_read_and_listed(servers, monkeypatch):
    monkeypatch.setattr(qdrant, "_POINTS_AT_ONCE", 3)
    monkeypatch.setattr(qdrant, "_SCROLL_COUNT", 3)
    features, space = servers.stores().features, new_id(0)
    data = {new_id(serial): bytes([serial]) for serial in range(10)}

    features.put(space, {content: {"words": each} for content, each in data.items()})

    assert features.get(space, list(data), "words") == data
    assert features.contents(space) == set(data)


class InactiveReplicasError(grpc.RpcError):
    def code(self):
        return grpc.StatusCode.INTERNAL

    def details(self):
        return "Failed to apply operation to at least one `Active` replica"


def test_a_call_waits_a_little_for_the_replicas_of_a_new_collection(monkeypatch):
    monkeypatch.setattr(qdrant_connection, "_PAUSE_SECONDS", (0, 0))

    def method(refusals, **options):
        if next(refusals, None):
            raise InactiveReplicasError
        return "done"

    with closing(QdrantConnection("http://127.0.0.1")) as connection:
        assert connection.call(method, iter([True] * 2)) == "done"
        with pytest.raises(UnavailableError, match="replica"):
            connection.call(method, iter([True] * 3))
