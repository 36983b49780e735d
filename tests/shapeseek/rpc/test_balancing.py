"""Replicas behind one name, and calls that outlive a replica."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from shapeseek.errors import UnavailableError
from shapeseek.limits import MEBIBYTE
from shapeseek.v1.library_pb2 import File
from shapeseek.v1.ranker_pb2 import Hit, SearchRequest, SearchResponse, TrainRequest
from tests.support.name_server import NameServer
from tests.support.redis_server import free_port
from tests.support.waiting import PATIENCE_SECONDS, eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs 127.0.0.2 and up")


class Replicas:
    def __init__(self, names, serve, stub):
        self._hosts, self._serve, self._port = names.hosts["ranker.test"], serve, free_port()
        self.ranker = stub(names.target("ranker.test", self._port))

    def add(self, number, methods=None, **options):
        """Start a replica whose searches score its number."""
        answer = {"Search": lambda *_: SearchResponse(hits=[Hit(score=number)])}
        host = f"127.0.0.{number}"
        server = self._serve(methods or answer, address=f"{host}:{self._port}", **options)
        self._hosts.append(host)
        return server

    def answering(self, calls):
        return sorted(self.ranker.Search(SearchRequest()).hits[0].score for _ in range(calls))


@pytest.fixture
def replicas(cleanup, serve, stub):
    return Replicas(cleanup.enter_context(NameServer()), serve, stub)


def test_calls_go_round_the_replicas_and_reach_one_added_later(replicas):
    for number in 2, 3:
        replicas.add(number, connection_seconds=0.5)
    eventually(lambda: replicas.answering(20) == [2] * 10 + [3] * 10)
    replicas.add(4)
    eventually(lambda: replicas.answering(30) == [2] * 10 + [3] * 10 + [4] * 10)


def test_a_call_outlasts_its_connections_age(replicas):
    def slow(*_):
        threading.Event().wait(1.5)
        return SearchResponse(hits=[Hit(score=len(attempts))])

    attempts = []
    replicas.add(2, {"Search": lambda *_: attempts.append(1) or slow()}, connection_seconds=0.1)
    assert replicas.answering(1) == [1]


def test_replacing_every_replica_under_load_fails_no_call(replicas):
    old = [replicas.add(number) for number in (2, 3)]
    answered, done = set(), threading.Event()

    def search():
        while not done.is_set():
            answered.update(replicas.answering(1))

    with ThreadPoolExecutor() as pool:
        callers = [pool.submit(search) for _ in range(4)]
        try:
            for number, server in enumerate(old, start=4):
                eventually(lambda: answered)
                replicas.add(number)
                server.stop(PATIENCE_SECONDS)
                eventually(lambda n=number: n in answered or any(c.done() for c in callers))
        finally:
            done.set()
    assert [caller.exception() for caller in callers] == [None] * 4
    assert answered >= {4, 5}


def test_a_large_search_is_repeated_when_its_replica_dies_and_training_is_not(replicas):
    arrived, released = threading.Semaphore(0), threading.Event()

    def hang(*_):
        arrived.release()
        released.wait(PATIENCE_SECONDS)
        return iter([])

    dying = replicas.add(2, {"Search": hang, "Train": hang})
    search = replicas.ranker.Search.future(SearchRequest(sketch=File(data=bytes(3 * MEBIBYTE))))
    training = replicas.ranker.Train(iter([TrainRequest()]))
    assert all(arrived.acquire(timeout=PATIENCE_SECONDS) for _ in range(2))
    replicas.add(3)
    dying.stop()
    released.set()
    assert search.result().hits[0].score == 3
    with pytest.raises(UnavailableError):
        list(training)


def test_a_services_own_verdict_is_not_repeated(replicas):
    def fail(*_):
        attempts.append(1)
        raise UnavailableError("Redis is down")

    attempts = []
    replicas.add(2, {"Search": fail})
    with pytest.raises(UnavailableError, match="Redis"):
        replicas.answering(1)
    assert attempts == [1]
