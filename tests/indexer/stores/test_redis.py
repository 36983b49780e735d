from contextlib import closing

import pytest

from shapeseek.errors import UnavailableError
from shapeseek_indexer.stores.redis import RedisCatalogue, RedisConnection, RedisPostings
from tests.support.certificates import issue
from tests.support.redis_server import RedisServer, free_port, redis_cluster


def test_nothing_appended_while_a_list_is_shortened_is_lost(servers):
    postings = servers.stores().postings
    postings.append("space", {1: b"dead live"})

    def keep(data):
        postings.append("space", {1: b" new"})
        return data.removeprefix(b"dead ")

    postings.shorten("space", 1, keep)

    assert postings.read("space", [1]) == [b"live new"]


def test_a_cluster_is_recognised_and_postings_spread_over_its_nodes(tmp_path):
    with redis_cluster(tmp_path) as nodes, closing(RedisConnection(nodes[0].url)) as connection:
        catalogue, postings = RedisCatalogue(connection, "a"), RedisPostings(connection, "a")

        postings.append("space", dict.fromkeys(range(100), b"ab"))
        postings.shorten("space", 1, lambda data: data[1:])

        assert min(node.client().dbsize() for node in nodes) > 20
        assert postings.read("space", range(100)) == [b"ab", b"b", *[b"ab"] * 98]
        postings.drop("space")
        assert postings.spaces() == set()
        assert catalogue.commit("", {"key": b"value"})
        assert catalogue.changes("").records == {"key": b"value"}


def test_asking_for_changes_does_not_fetch_the_last_commit_again(tmp_path):
    with RedisServer(tmp_path) as server, closing(RedisConnection(server.url)) as connection:
        catalogue = RedisCatalogue(connection, "a")
        catalogue.commit("", {"key": bytes(100_000)})
        revision = catalogue.changes("").revision
        sent = server.client().info("stats")["total_net_output_bytes"]

        assert catalogue.changes(revision).records == {}

        assert server.client().info("stats")["total_net_output_bytes"] < sent + 10_000


def test_a_password_is_used_and_never_shown(tmp_path):
    with RedisServer(tmp_path, "--requirepass", "right") as server:
        right = RedisConnection(server.url, password="right")
        wrong = RedisConnection(server.url.replace("//", "//:hunter2@"))

        assert RedisCatalogue(right, "a").commit("", {"key": b"value"})
        with pytest.raises(UnavailableError, match="Redis") as failure:
            RedisCatalogue(wrong, "a").changes("")
        assert "hunter2" not in str(failure.value)


def test_tls_needs_the_servers_authority(tmp_path):
    (identity, ca_file), port = issue(tmp_path), free_port()
    options = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    options += ["--tls-cert-file", str(identity.certificate), "--tls-key-file", str(identity.key)]
    url = f"rediss://127.0.0.1:{port}"

    with RedisServer(tmp_path, *options):
        assert RedisCatalogue(RedisConnection(url, ca_file=ca_file), "a").commit("", {"a": b"1"})
        with pytest.raises(UnavailableError, match="certificate"):
            RedisCatalogue(RedisConnection(url), "a").changes("")
