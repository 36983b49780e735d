"""What a caller sees: errors, deadlines and request ids, on every kind of call."""

import threading

import pytest

from shapeseek import errors
from shapeseek.rpc.calls import current_call, current_request_id
from shapeseek.v1.library_pb2 import File
from shapeseek.v1.ranker_pb2 import (
    Hit,
    SearchChunksRequest,
    SearchChunksResponse,
    SearchRequest,
    SearchResponse,
    StreamSearchRequest,
    StreamSearchResponse,
    TrainRequest,
)
from tests.support.waiting import PATIENCE_SECONDS, eventually

CALLS = {
    "unary": lambda ranker: ranker.Search(SearchRequest()),
    "future": lambda ranker: ranker.Search.future(SearchRequest()).result(),
    "upload": lambda ranker: ranker.SearchChunks(iter([SearchChunksRequest()])),
    "download": lambda ranker: list(ranker.StreamSearch(StreamSearchRequest())),
    "both": lambda ranker: list(ranker.Train(iter([TrainRequest()]))),
}


def failing_with(error):
    def fail(_request, _context):
        raise error

    def fail_midway(_request, _context):
        yield StreamSearchResponse()
        raise error

    return {"Search": fail, "SearchChunks": fail, "StreamSearch": fail_midway, "Train": fail}


@pytest.mark.parametrize("kind", errors.ShapeseekError.__subclasses__())
def test_an_error_arrives_as_itself_also_through_a_forwarder(kind, serve, stub, channel):
    server = serve(failing_with(kind("椅子.stl: 100% wrong")))
    forwarder = serve(None, peers={"ranker": channel(server.address)})
    for ranker in stub(server.address), stub(forwarder.address):
        for call in CALLS.values():
            with pytest.raises(kind, match=r"^椅子\.stl: 100% wrong$"):
                call(ranker)


@pytest.mark.parametrize("message", ["椅" * 50_000, "caf\udce9.stl"], ids=["long", "not UTF-8"])
def test_an_awkward_message_keeps_its_status(message, serve, stub):
    server = serve(failing_with(errors.NotFoundError(message)))
    with pytest.raises(errors.NotFoundError, match=f"^{message[:3]}"):
        stub(server.address).Search(SearchRequest())


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_a_bug_is_logged_and_its_details_stay_in_the_server(call, serve, stub, caplog):
    server = serve(failing_with(KeyError("private detail")))
    with pytest.raises(errors.ShapeseekError, match="KeyError in the server") as failure:
        call(stub(server.address))
    assert failure.type is errors.ShapeseekError
    assert "private detail" not in str(failure.value)
    assert "private detail" in caplog.text
    assert str(failure.value).split()[-1] in caplog.text


def test_an_absent_server_is_named(serve, stub):
    server = serve(None)
    server.stop()
    expected = f"^cannot reach the server at {server.address}: [^:]*: Connection refused$"
    with pytest.raises(errors.UnavailableError, match=expected):
        stub(server.address).Search(SearchRequest())


def test_a_failure_while_sending_is_raised_as_itself(serve, stub):
    def requests():
        yield SearchChunksRequest()
        raise PermissionError("locked")

    def read_all(requests, _context):
        list(requests)
        return SearchChunksResponse()

    with pytest.raises(PermissionError, match="locked"):
        stub(serve({"SearchChunks": read_all}).address).SearchChunks(requests())


@pytest.mark.parametrize(
    ("outer", "inner", "expected"),
    [(None, None, None), (1_000, None, 1_000), (1_000, 9_000, 1_000), (9_000, 1_000, 1_000)],
)
def test_the_deadline_and_request_id_pass_downstream(outer, inner, expected, serve, stub):
    seen = []

    def record(_request, _context):
        seen.extend([current_request_id.get(), current_call.get().seconds_left()])
        return SearchResponse()

    downstream = stub(serve({"Search": record}).address)
    server = serve({"Search": lambda request, _: downstream.Search(request, timeout=inner)})
    headers = [("x-request-id", "abc-1")]
    stub(server.address).Search(SearchRequest(), timeout=outer, metadata=headers)
    assert seen == ["abc-1", expected and pytest.approx(expected, rel=0.1)]


def test_no_call_is_made_for_a_caller_who_has_gone(serve, stub):
    outcomes, started = [], threading.Event()
    downstream = stub(serve({"Search": lambda *_: outcomes.append("called")}).address)

    def search(request, context):
        started.set()
        eventually(lambda: not context.is_active())
        try:
            return downstream.Search(request)
        except errors.DeadlineError:
            outcomes.append("refused")
            raise

    pending = stub(serve({"Search": search}).address).Search.future(SearchRequest())
    assert started.wait(PATIENCE_SECONDS)
    pending.cancel()
    assert eventually(lambda: outcomes) == ["refused"]


def test_large_messages_pass_both_ways(serve, stub):
    def echo(request, _context):
        return SearchResponse(hits=[Hit(evidence={request.sketch.data.decode(): 1})] * 2)

    request = SearchRequest(sketch=File(data=b"x" * 40_000_000))
    response = stub(serve({"Search": echo}).address).Search(request)
    assert response.ByteSize() > 80_000_000


def test_loopback_calls_ignore_a_proxy(serve, stub, monkeypatch):
    absent = serve(None)
    absent.stop()
    for name in "grpc_proxy", "https_proxy", "http_proxy":
        monkeypatch.setenv(name, f"http://{absent.address}")
    for name in "no_grpc_proxy", "no_proxy":
        monkeypatch.delenv(name, raising=False)
    server = serve({"Search": lambda *_: SearchResponse(hits=[Hit(score=2)])})
    assert stub(server.address).Search(SearchRequest()).hits[0].score == 2
