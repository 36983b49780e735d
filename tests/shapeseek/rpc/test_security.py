"""Tokens, TLS and the health port."""

import pytest
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthStub
from grpc_reflection.v1alpha.proto_reflection_descriptor_database import (
    ProtoReflectionDescriptorDatabase,
)

from shapeseek.errors import (
    ForbiddenError,
    InvalidInputError,
    ShapeseekError,
    UnauthenticatedError,
    UnavailableError,
)
from shapeseek.rpc.access import Access, Tokens, check_exposure
from shapeseek.rpc.contract import SERVICES, needed_access
from shapeseek.rpc.server import Server, is_local
from shapeseek.rpc.tls import Identity
from shapeseek.v1.ranker_pb2 import Hit, SearchRequest, SearchResponse, TrainResponse
from tests.support.certificates import issue

TOKENS = Tokens(read="reader", write="writer", local="owner")
METHODS = {
    "Search": lambda _, context: SearchResponse(hits=[Hit(score=is_local(context))]),
    "Train": lambda *_: iter([TrainResponse(examples=1)]),
}


def access_of(ranker):
    try:
        is_owner = ranker.Search(SearchRequest()).hits[0].score
        list(ranker.Train(iter([])))
    except UnauthenticatedError:
        return Access.NONE
    except ForbiddenError:
        return Access.READ
    return Access.LOCAL if is_owner else Access.WRITE


@pytest.mark.parametrize(
    ("tokens", "offered", "expected"),
    [
        (TOKENS, None, Access.NONE),
        (TOKENS, "write", Access.NONE),
        (TOKENS, "writer2", Access.NONE),
        (TOKENS, "reader", Access.READ),
        (TOKENS, "writer", Access.WRITE),
        (TOKENS, "owner", Access.LOCAL),
        (Tokens(write="writer"), None, Access.NONE),
        (Tokens(read="reader", write=""), "", Access.NONE),
        (Tokens(read="reader"), "reader", Access.READ),
        (Tokens(local="owner"), None, Access.WRITE),
        (Tokens(local="owner"), "owner", Access.LOCAL),
    ],
)
def test_each_token_allows_what_it_should(tokens, offered, expected, serve, stub):
    server = serve(METHODS, tokens=tokens)
    assert access_of(stub(server.address, token=offered)) == expected


@pytest.mark.parametrize(
    ("offered", "expected"), [(None, Access.NONE), ("reader", Access.READ), ("owner", Access.WRITE)]
)
def test_a_forwarder_lends_nobody_its_own_token(offered, expected, serve, stub, channel):
    peer = channel(serve(METHODS, tokens=TOKENS).address, token="writer")
    forwarder = serve(None, peers={"ranker": peer}, tokens=TOKENS)
    assert access_of(stub(forwarder.address, token=offered)) == expected


def test_the_methods_that_change_a_library_are_writes():
    access = {m.name: needed_access(m) for service in SERVICES.values() for m in service.methods}
    changing = ("Add", "Create", "Rebuild", "Delete", "Update", "Put", "Report", "Set", "Restore")
    writes = [name for name in access if name.startswith((*changing, "Train", "Check"))]
    assert len(writes) >= 12
    assert {access[name] for name in writes} == {Access.WRITE}
    assert access["Search"] == access["ListEntries"] == Access.READ


def test_reflection_needs_a_token_and_health_does_not(serve, channel):
    stranger = channel(serve(METHODS, tokens=TOKENS).address)
    assert HealthStub(stranger).Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
    with pytest.raises(UnauthenticatedError):
        ProtoReflectionDescriptorDatabase(stranger).get_services()


@pytest.mark.parametrize("address", ["0.0.0.0:8471", "[::]:8471", "example.com:8471"])
def test_only_loopback_goes_without_a_token(address):
    with pytest.raises(InvalidInputError, match="needs a token"):
        check_exposure(address, Tokens(local="owner"))
    check_exposure(address, Tokens(read="reader"))


def test_a_token_is_never_shown(channel):
    assert repr(TOKENS) == "Tokens()"
    with pytest.raises(InvalidInputError, match="only ASCII") as refusal:
        channel("127.0.0.1:1", token="hunter2\n")
    assert "hunter2" not in str(refusal.value)


def test_tls_admits_only_clients_that_trust_the_certificate(serve, stub, tmp_path):
    identity, authority = issue(tmp_path / "ours")
    _, other_authority = issue(tmp_path / "other")
    server = serve(METHODS, identity=identity, tokens=TOKENS)
    assert access_of(stub(server.address, token="writer", tls=authority)) == Access.WRITE
    assert access_of(stub(server.loopback_address, token="owner")) == Access.LOCAL
    for tls in False, True, other_authority:
        with pytest.raises(UnavailableError, match="CERTIFICATE_VERIFY_FAILED" if tls else "reach"):
            access_of(stub(server.address, token="writer", tls=tls))


def test_unusable_certificate_files_are_named(channel, tmp_path):
    ours, _ = issue(tmp_path / "ours")
    other, _ = issue(tmp_path / "other")
    with pytest.raises(InvalidInputError, match=r"server\.pem and .* are not a PEM certificate"):
        Server(identity=Identity(ours.certificate, other.key))
    with pytest.raises(InvalidInputError, match=r"server\.key is not a PEM certificate"):
        channel("127.0.0.1:1", tls=ours.key)


def test_the_health_port_is_plain_and_serves_nothing_else(serve, stub, channel, tmp_path):
    identity, _ = issue(tmp_path)
    server = serve(METHODS, identity=identity, tokens=TOKENS, health_address="127.0.0.1:0")
    health = HealthStub(channel(server.health_address))
    assert health.Check(HealthCheckRequest()).status == HealthCheckResponse.SERVING
    with pytest.raises(ShapeseekError, match="Method not found"):
        stub(server.health_address, token="owner").Search(SearchRequest())
