"""A call within one process behaves as one over a socket does."""

import threading

import pytest
from prometheus_client import REGISTRY

from shapeseek import errors
from shapeseek.rpc.access import Tokens
from shapeseek.rpc.calls import current_call, current_request_id
from shapeseek.rpc.server import is_local
from shapeseek.v1.ranker_pb2 import (
    Hit,
    SearchChunksRequest,
    SearchChunksResponse,
    SearchRequest,
    SearchResponse,
    StreamSearchRequest,
    StreamSearchResponse,
)
from shapeseek.v1.ranker_pb2_grpc import RankerServiceStub
from tests.shapeseek.rpc.test_channels import CALLS, failing_with
from tests.support.waiting import PATIENCE_SECONDS, eventually


@pytest.fixture(params=["direct", "socket"])
def inner(request, serve, stub):
    """Serve methods, and return the stub by which another service would call them."""

    def start(methods):
        server = serve(methods, tokens=Tokens(write="w", local="owner"))
        if request.param == "direct":
            return RankerServiceStub(server.direct_channel())
        return stub(server.address, token="w", internal=True)

    return start


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_errors_arrive_as_themselves_and_bugs_do_not(call, inner, caplog):
    with pytest.raises(errors.NotFoundError, match=r"^no chair$"):
        call(inner(failing_with(errors.NotFoundError("no chair"))))
    with pytest.raises(errors.ShapeseekError, match="KeyError in the server"):
        call(inner(failing_with(KeyError("detail"))))
    assert "detail" in caplog.text


def test_streams_pass_both_ways_and_a_request_is_the_callees_own(inner):
    def count(requests, _context):
        hits = [Hit(score=len(request.chunk)) for request in requests]
        return SearchChunksResponse(result=SearchResponse(hits=hits))

    def count_down(request, _context):
        while request.search.top:
            request.search.top -= 1
            yield StreamSearchResponse(final=not request.search.top)

    ranker = inner({"SearchChunks": count, "StreamSearch": count_down})
    chunks = (SearchChunksRequest(chunk=chunk) for chunk in (b"a", b"", b"abc"))
    assert [hit.score for hit in ranker.SearchChunks(chunks).result.hits] == [1, 0, 3]
    request = StreamSearchRequest(search=SearchRequest(top=3))
    assert [answer.final for answer in ranker.StreamSearch(request)] == [False, False, True]
    assert request.search.top == 3


def test_the_id_and_deadline_are_inherited_and_the_local_token_is_not(inner, serve, stub):
    seen = []

    def note(context):
        seen.append(
            (current_request_id.get(), current_call.get().seconds_left(), is_local(context))
        )
        return SearchResponse()

    def search(request, context):
        downstream.Search(request, timeout=1_000)
        downstream.Search.future(request).result()
        return note(context)

    downstream = inner({"Search": lambda _, context: note(context)})
    ranker = stub(serve({"Search": search}, tokens=Tokens(local="owner")).address, token="owner")
    ranker.Search(SearchRequest(), timeout=9_000, metadata=[("x-request-id", "abc")])
    assert seen == [
        ("abc", pytest.approx(seconds, rel=0.1), local)
        for seconds, local in [(1_000, False), (9_000, False), (9_000, True)]
    ]


def test_an_answer_after_the_deadline_is_an_error(inner):
    def late(_request, context):
        eventually(lambda: not context.is_active())
        return SearchResponse()

    with pytest.raises(errors.DeadlineError):
        inner({"Search": late}).Search(SearchRequest(), timeout=0.05)


def test_a_direct_call_learns_that_the_first_caller_has_gone(serve, stub):
    started, ended = threading.Event(), threading.Event()

    def search(request, context):
        if not request.text:
            return direct.Search(SearchRequest(text="nested"))
        started.set()
        eventually(lambda: not context.is_active())
        ended.set()
        return SearchResponse()

    server = serve({"Search": search})
    direct = RankerServiceStub(server.direct_channel())
    pending = stub(server.address).Search.future(SearchRequest())
    assert started.wait(PATIENCE_SECONDS)
    pending.cancel()
    assert ended.wait(PATIENCE_SECONDS)


def test_calls_are_counted_by_their_status(inner):
    def counted():
        labels = {"service": "RankerService", "method": "Search", "kind": "internal"}
        labels["code"] = "ABORTED"
        return REGISTRY.get_sample_value("shapeseek_rpc_seconds_count", labels) or 0

    before = counted()
    with pytest.raises(errors.ConflictError):
        inner(failing_with(errors.ConflictError("changed"))).Search(SearchRequest())
    eventually(lambda: counted() == before + 1)
