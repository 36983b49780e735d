"""The queue, draining, health and reflection."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)
from grpc_reflection.v1alpha.reflection_pb2 import ServerReflectionRequest
from grpc_reflection.v1alpha.reflection_pb2_grpc import ServerReflectionStub

from shapeseek.errors import DeadlineError, OverloadedError, UnavailableError
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.server import Server
from shapeseek.v1.ranker_pb2 import (
    Hit,
    SearchChunksRequest,
    SearchRequest,
    SearchResponse,
    StreamSearchRequest,
    StreamSearchResponse,
    TrainResponse,
)
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub
from tests.support.waiting import PATIENCE_SECONDS, eventually


class SlowSearch:
    """Answers once it is released, at once if the request has a text."""

    def __init__(self):
        self.started, self.released = threading.Event(), threading.Event()

    def __call__(self, request, _context):
        if not request.text:
            self.started.set()
            self.released.wait(PATIENCE_SECONDS)
        return SearchResponse(hits=[Hit(score=1)])


@pytest.fixture
def slow():
    search = SlowSearch()
    yield search
    search.released.set()


def test_calls_past_the_queue_are_refused_and_the_rest_are_answered(serve, stub, slow):
    ranker = stub(serve({"Search": slow}, running=2, waiting=3).address)
    calls = [ranker.Search.future(SearchRequest()) for _ in range(9)]
    eventually(lambda: sum(call.done() for call in calls) == 4)
    refused = [call for call in calls if call.done()]
    slow.released.set()
    for call in refused:
        with pytest.raises(OverloadedError, match="too many calls"):
            call.result()
    assert [len(call.result().hits) for call in calls if call not in refused] == [1] * 5
    assert ranker.Search(SearchRequest()).hits


def test_a_waiting_call_ends_at_its_deadline(serve, stub, slow):
    ranker = stub(serve({"Search": slow}, running=1).address)
    first = ranker.Search.future(SearchRequest())
    assert slow.started.wait(PATIENCE_SECONDS)
    with pytest.raises(DeadlineError):
        ranker.Search(SearchRequest(text="quick"), timeout=0.05)
    assert not first.done()


def test_reads_and_writes_queue_apart(serve, stub, slow):
    methods = {"Search": slow, "Train": lambda *_: iter([TrainResponse(examples=7)])}
    ranker = stub(serve(methods, running=1, waiting=0).address)
    blocked = ranker.Search.future(SearchRequest())
    assert slow.started.wait(PATIENCE_SECONDS)
    assert [step.examples for step in ranker.Train(iter([]))] == [7]
    assert not blocked.done()


@pytest.mark.parametrize("forwarded", [False, True])
def test_an_unread_stream_blocks_nobody_and_ends_when_cancelled(forwarded, serve, stub, channel):
    ended = threading.Event()

    def stream(_request, context):
        try:
            yield StreamSearchResponse()
            eventually(lambda: not context.is_active())
            yield StreamSearchResponse()
        finally:
            ended.set()

    methods = {"StreamSearch": stream, "Search": lambda *_: SearchResponse(hits=[Hit()])}
    server = serve(methods, running=1, waiting=1)
    if forwarded:
        server = serve(None, peers={"ranker": channel(server.address)}, running=1, waiting=1)
    ranker = stub(server.address)
    responses = ranker.StreamSearch(StreamSearchRequest())
    next(responses)
    assert ranker.Search(SearchRequest(), timeout=PATIENCE_SECONDS).hits
    responses.cancel()
    assert ended.wait(PATIENCE_SECONDS)
    eventually(server.idle_seconds)


def test_a_forwarded_call_queues_where_it_is_answered(serve, stub, channel, slow):
    peer = channel(serve({"Search": slow}, running=3, waiting=0).address)
    forwarder = serve(None, peers={"ranker": peer}, running=1, waiting=0)
    calls = [stub(forwarder.address).Search.future(SearchRequest()) for _ in range(4)]
    (refused,) = eventually(lambda: [call for call in calls if call.done()])
    with pytest.raises(OverloadedError):
        refused.result()
    assert stub(forwarder.address, internal=True).Search(SearchRequest(text="quick")).hits
    slow.released.set()
    assert [len(call.result().hits) for call in calls if call is not refused] == [1] * 3


def test_a_reader_cannot_pass_the_queue_as_a_service(serve, stub, slow):
    server = serve({"Search": slow}, running=1, waiting=0, tokens=Tokens(read="r", write="w"))
    blocked = stub(server.address, token="r").Search.future(SearchRequest())
    assert slow.started.wait(PATIENCE_SECONDS)
    with pytest.raises(OverloadedError):
        stub(server.address, token="r", internal=True).Search(SearchRequest(text="quick"))
    assert stub(server.address, token="w", internal=True).Search(SearchRequest(text="quick")).hits
    assert not blocked.done()


def test_nested_calls_finish_while_the_queue_is_full(serve, stub):
    def search(request, _context):
        if request.top == 0:
            return SearchResponse()
        return SearchResponse(hits=[Hit(), *inner.Search(SearchRequest(top=request.top - 1)).hits])

    server = serve({"Search": search}, running=2, waiting=40)
    inner, ranker = RankerServiceStub(server.direct_channel()), stub(server.address)
    calls = [ranker.Search.future(SearchRequest(top=4)) for _ in range(42)]
    assert [len(call.result(PATIENCE_SECONDS).hits) for call in calls] == [4] * 42


def test_draining_lets_a_call_make_its_nested_calls(serve, stub, channel, slow):
    def search(request, context):
        response = slow(request, context)
        return response if request.text else inner.Search(SearchRequest(text="nested"))

    def is_refusing():
        try:
            stub(server.address).Search(SearchRequest(text="new"))
        except UnavailableError:
            return True

    server = serve({"Search": search})
    inner = RankerServiceStub(server.direct_channel())
    pending = stub(server.address).Search.future(SearchRequest())
    assert slow.started.wait(PATIENCE_SECONDS)
    assert server.idle_seconds() == 0
    with ThreadPoolExecutor() as pool:
        pool.submit(server.stop, PATIENCE_SECONDS)
        eventually(is_refusing)
        slow.released.set()
    assert pending.result().hits[0].score == 1
    assert server.idle_seconds() > 0


@pytest.mark.parametrize("service", ["", "shapeseek.v1.RankerService"])
def test_health_follows_readiness(service, serve, channel, slow):
    server = serve({"Search": slow})
    health, request = HealthStub(channel(server.address)), HealthCheckRequest(service=service)
    assert health.Check(request).status == HealthCheckResponse.SERVING
    server.set_ready(False)
    assert health.Check(request).status == HealthCheckResponse.NOT_SERVING


def test_a_draining_server_is_alive_and_stays_unready(serve, channel, slow):
    server = serve({"Search": slow}, health_address="127.0.0.1:0")
    health = HealthStub(channel(server.health_address))
    server.begin_draining()
    server.set_ready(True)
    assert health.Check(HealthCheckRequest()).status == HealthCheckResponse.NOT_SERVING
    liveness = HealthCheckRequest(service="liveness")
    assert health.Check(liveness).status == HealthCheckResponse.SERVING


def test_reflection_describes_own_and_forwarded_services(serve, channel, slow):
    server = serve({"Search": slow}, peers={"encoder": channel(serve(None).address)})
    database = ProtoReflectionDescriptorDatabase(channel(server.address))
    assert sorted(database.get_services()) == [
        "grpc.health.v1.Health",
        "shapeseek.v1.EncoderService",
        "shapeseek.v1.RankerService",
    ]
    described = database.FindFileContainingSymbol("shapeseek.v1.RankerService")
    assert described.service[0].method[0].name == "Search"


def test_reflection_finds_a_method_as_ghz_asks_for_it(serve, channel, slow):
    reflection = ServerReflectionStub(channel(serve({"Search": slow}).address))
    found, missing = reflection.ServerReflectionInfo(
        ServerReflectionRequest(file_containing_symbol=f"shapeseek.v1.RankerService.{name}")
        for name in ("Search", "Guess")
    )
    assert b"ranker.proto" in found.file_descriptor_response.file_descriptor_proto[0]
    assert missing.HasField("error_response")


def test_a_port_in_use_is_refused(serve):
    address = serve(None).address
    with pytest.raises(UnavailableError, match=f"cannot listen on {address}"):
        Server(address)


def test_an_upload_that_breaks_off_never_looks_whole(serve, stub):
    reading, ends = threading.Semaphore(0), []

    def receive(requests, _context):
        end = "broken"
        try:
            for _ in requests:
                reading.release()
            end = "whole"
        finally:
            ends.append(end)

    def half_an_upload():
        yield SearchChunksRequest()
        assert reading.acquire(timeout=PATIENCE_SECONDS)
        raise OSError("the disk has gone")

    ranker = stub(serve({"SearchChunks": receive}).address)
    for _ in range(200):  # it is a race, which gRPC alone loses now and then
        with pytest.raises(OSError, match="disk"):
            ranker.SearchChunks(half_an_upload())
    eventually(lambda: len(ends) == 200)
    assert set(ends) == {"broken"}
